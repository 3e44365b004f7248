"""What the mock GitHub holds, shaped as the API gives it, with builders for tests."""

import itertools
import shlex
from datetime import UTC, datetime, timedelta

from tests.support.repositories import git

REPOSITORY = "acme/app"
VIEWER = "dev"
BOT = "greptile-apps[bot]"
_ids = itertools.count(3_000_000_000)  # past 32 bits, like real ones
_START = datetime.now(UTC) - timedelta(days=1)


def stamp(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


class Pull:
    def __init__(
        self,
        github,
        branch,
        head=None,
        *,
        title="A change",
        body="",
        base="main",
        state="OPEN",
        author=VIEWER,
        fork="",
        draft=False,
        ci=None,
        review=None,
        mergeable="MERGEABLE",
        idle_days=0,
    ):
        self.github, self.branch, self._head, self.base = github, branch, head, base
        self.title, self.body, self.state, self.author, self.fork = title, body, state, author, fork
        self.draft, self.ci, self.review, self.mergeable = draft, ci, review, mergeable
        self.updated = datetime.now(UTC) - timedelta(days=idle_days)
        self.number = len(github.pulls) + 1
        self.url = f"https://github.com/{REPOSITORY}/pull/{self.number}"
        self.comments, self.top_level, self.reviews, self.files = [], [], [], []
        self.threads = {}  # by the id of the first comment

    @property
    def head(self):
        return self._head or self.github.tip(self.branch)

    @head.setter
    def head(self, commit):
        self._head = commit

    def add_comment(
        self,
        body,
        author=BOT,
        *,
        path="app.py",
        line=1,
        commit=None,
        reply_to=None,
        outdated=False,
        resolved=False,
    ):
        """`reply_to` is a comment or its id. With `line=None` it is about the whole file."""
        row = self._row(body, author, "discussion_r")
        if reply_to:
            wanted = reply_to["id"] if isinstance(reply_to, dict) else reply_to
            parent = next(each for each in self.comments if each["id"] == wanted)
            row = parent | row | {"in_reply_to_id": parent.get("in_reply_to_id", wanted)}
        else:
            row |= {
                "path": path,
                "line": None if outdated else line,
                "original_line": line,
                "position": 1,
                "subject_type": "line" if line else "file",
                "commit_id": self.head,
                "original_commit_id": commit or self.head,
            }
            self.threads[row["id"]] = {
                "id": f"PRRT_{row['id']}",
                "isOutdated": outdated,
                "isResolved": resolved,
            }
        self.comments.append(row)
        return row

    def add_top_level(self, body, author=BOT):
        self.top_level.append(self._row(body, author, "issuecomment-"))
        return self.top_level[-1]

    def add_review(self, body, author=BOT, *, state="COMMENTED", commit=None):
        row = self._row(body, author, "pullrequestreview-") | {
            "state": state,
            "commit_id": commit or self.head,
        }
        moment = row.pop("created_at")
        self.reviews.append(row if state == "PENDING" else row | {"submitted_at": moment})
        return self.reviews[-1]

    def add_file(self, path, added=("x = 1",), status="modified", patch=True):
        row = {
            "filename": path,
            "status": status,
            "additions": len(added),
            "deletions": 0,
            "changes": len(added),
        }
        text = f"@@ -0,0 +1,{len(added)} @@\n" + "\n".join(f"+{line}" for line in added)
        self.files.append(row | ({"patch": text} if patch else {}))

    def replies(self):
        """What the signed-in account has written, oldest first."""
        rows = [row for row in self.comments + self.top_level if (row["user"] or {}).get("login") == VIEWER]
        return sorted(rows, key=lambda row: row["id"])

    def is_resolved(self, comment):
        return self.threads[comment.get("in_reply_to_id", comment["id"])]["isResolved"]

    def node(self):
        """As GraphQL gives it."""
        return {
            "id": f"PR_{self.number}",
            "number": self.number,
            "url": self.url,
            "title": self.title,
            "body": self.body,
            "state": self.state,
            "author": {"login": self.author, "id": "U_1"},
            "headRefName": self.branch,
            "headRefOid": self.head,
            "baseRefName": self.base,
            "baseRefOid": self.github.tip(self.base),
            "isCrossRepository": bool(self.fork),
            "headRepositoryOwner": {"login": self.fork or "acme"},
            "isDraft": self.draft,
            "updatedAt": stamp(self.updated),
            "mergeable": self.mergeable,
            "reviewDecision": self.review,
            "changedFiles": len(self.files),
            "commits": {"nodes": [{"commit": {"statusCheckRollup": self.ci and {"state": self.ci}}}]},
        }

    def _row(self, body, author, anchor):
        number = next(_ids)
        is_bot = author and (author.endswith("[bot]") or author == "Copilot")
        return {
            "id": number,
            "body": body,
            "user": author and {"login": author, "type": "Bot" if is_bot else "User"},
            "html_url": f"{self.url}#{anchor}{number}",
            "created_at": stamp(_START + timedelta(seconds=next(self.github.seconds))),
        }


class State:
    def __init__(self):
        self.pulls = []
        self.bare = None
        self.seconds = itertools.count()

    def add_pull(self, branch, head=None, **details):
        self.pulls.append(Pull(self, branch, head, **details))
        return self.pulls[-1]

    def pull(self, number):
        return next((pull for pull in self.pulls if pull.number == int(number)), None)

    def back(self, repo):
        """Give `repo` an origin to push to. A pull request's head is then its branch's tip there."""
        self.bare = repo.parent / "origin.git"
        git(repo, "clone", "--quiet", "--bare", repo, self.bare)
        git(repo, "remote", "add", "origin", f"https://github.com/{REPOSITORY}.git")
        # gh must see GitHub's address, which `insteadOf` would hide. A helper changes only the transport.
        command = shlex.quote("git %s " + str(self.bare).replace("%", "%%").replace(" ", "% "))
        git(repo, "config", "alias.remote-mock", f"!git remote-ext origin {command} #")
        git(repo, "config", "remote.origin.vcs", "mock")
        git(repo, "fetch", "--quiet", "origin")
        return self.bare

    def tip(self, branch):
        found = self.bare and git(self.bare, "for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}")
        return found or "f" * 40
