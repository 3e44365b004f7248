"""The mock GitHub's REST and GraphQL routes. Each gives a status, a body and headers."""

import re

from tests.rig.github_state import REPOSITORY, VIEWER

NOT_FOUND = (404, {"message": "Not Found"}, {})
INVALID = (422, {"message": "Validation Failed"}, {})
_LONGEST_BODY = 65536
_REPOSITORY = {
    "id": "R_1",
    "name": "app",
    "owner": {"login": "acme"},
    "viewerPermission": "WRITE",
    "defaultBranchRef": {"name": "main"},
}


class GraphqlError(Exception):
    """GraphQL reports it with status 200."""


def rest(state, method, path, query, body):
    if (method, path) == ("GET", "/user"):
        return 200, {"login": VIEWER}, {}
    found = re.fullmatch(rf"/repos/{REPOSITORY}/(pulls|issues)/(\d+)(.*)", path)
    if not (pull := found and state.pull(found[2])):
        return NOT_FOUND
    if method == "POST" and not 0 < len(body.get("body", "")) <= _LONGEST_BODY:
        return INVALID
    match method, found[1], *found[3].split("/")[1:]:
        case "GET", "pulls", "comments" | "reviews" | "files" as name:
            return _page(getattr(pull, name), path, query)
        case "GET", "issues", "comments":
            return _page(pull.top_level, path, query)
        case "POST", "issues", "comments":
            return 201, pull.add_top_level(body["body"], VIEWER), {}
        case "POST", "pulls", "comments", target, "replies":
            if int(target) not in pull.threads:
                return INVALID if any(row["id"] == int(target) for row in pull.comments) else NOT_FOUND
            return 201, pull.add_comment(body["body"], VIEWER, reply_to=int(target)), {}
        case "GET" | "PATCH", "pulls":
            pull.title, pull.body = body.get("title", pull.title), body.get("body", pull.body)
            return 200, {"number": pull.number, "title": pull.title, "body": pull.body or None}, {}
    return NOT_FOUND


def _page(rows, path, query):
    size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
    last = -(-len(rows) // size)
    links = ({"prev": page - 1} if page > 1 else {}) | (
        {"next": page + 1, "last": last} if page < last else {}
    )
    header = ", ".join(
        f'<https://api.github.com{path}?per_page={size}&page={to}>; rel="{name}"'
        for name, to in links.items()
    )
    return 200, rows[(page - 1) * size : page * size], {"Link": header} if header else {}


def operation(body):
    return re.search(r"(?:query|mutation)\s*(\w*)", body["query"])[1]


def graphql(state, body):
    try:
        return 200, {"data": _data(state, operation(body), body.get("variables") or {})}, {}
    except GraphqlError as refusal:
        return 200, {"data": None, "errors": [{"message": str(refusal)}]}, {}


def _data(state, name, given):
    match name:
        case "UserCurrent":
            return {"viewer": {"login": VIEWER}}
        case "RepositoryInfo":
            return {"repository": _REPOSITORY}
        case "RepositoryNetwork":
            return {"viewer": {"login": VIEWER}, "repo_000": _REPOSITORY}
        case "PullRequestByNumber" | "Readiness":
            return {"repository": {"pullRequest": _pull(state, given).node()}}
        case "PullRequestForBranch" | "PullRequestList":
            return {"repository": _REPOSITORY | {"pullRequests": _listed(state, given)}}
        case "PullRequestCreate":
            return {"createPullRequest": {"pullRequest": _created(state, given["input"]).node()}}
        case "ReviewThreads":
            pull = _pull(state, given)
            page = _connection(list(pull.threads), given.get("after"))
            page["nodes"] = [pull.threads[first] | _comments(pull, first) for first in page["nodes"]]
            return {"viewer": {"login": VIEWER}, "repository": {"pullRequest": {"reviewThreads": page}}}
        case "ThreadComments":
            return {"node": _comments(*_thread(state, given), given.get("after"))}
        case "ResolveThread":
            pull, first = _thread(state, given)
            pull.threads[first]["isResolved"] = True
            return {"resolveReviewThread": {"thread": {"isResolved": True}}}
    raise GraphqlError(f"the mock does not know {name}")


def _pull(state, given):
    number = given.get("number") or given["pr_number"]
    if not (pull := state.pull(number)):
        raise GraphqlError(f"Could not resolve to a PullRequest with the number of {number}.")
    return pull


def _thread(state, given):
    for pull in state.pulls:
        for first, thread in pull.threads.items():
            if thread["id"] == given["thread"]:
                return pull, first
    raise GraphqlError("Could not resolve to a node with that global id.")


def _comments(pull, first, after=None):
    ids = [row["id"] for row in pull.comments if row.get("in_reply_to_id", row["id"]) == first]
    return {"comments": _connection([{"fullDatabaseId": str(each)} for each in ids], after)}


def _listed(state, given):
    branch = given.get("headRefName") or given.get("headBranch")
    states = given.get("states") or given.get("state")
    nodes = [
        pull.node()
        for pull in reversed(state.pulls)
        if branch in (None, pull.branch) and (not states or pull.state in states)
    ]
    return _connection(nodes, given.get("endCursor"), given.get("limit", 30))


def _created(state, given):
    owner, _, branch = given["headRefName"].rpartition(":")
    fork, base = "" if owner == "acme" else owner, given["baseRefName"]
    if any(
        (pull.fork, pull.branch, pull.base, pull.state) == (fork, branch, base, "OPEN")
        for pull in state.pulls
    ):
        raise GraphqlError(f"A pull request already exists for {fork or 'acme'}:{branch}.")
    if state.bare and not fork and state.tip(branch) in ("f" * 40, state.tip(base)):
        raise GraphqlError(f"No commits between {base} and {branch}")
    return state.add_pull(branch, title=given["title"], body=given.get("body", ""), base=base, fork=fork)


def _connection(nodes, after, size=100):
    start = int(after or 0)
    end = start + min(size, 100)
    more = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
    return {"totalCount": len(nodes), "nodes": nodes[start:end], "pageInfo": more}
