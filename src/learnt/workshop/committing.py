"""learnt's commits in a worktree of its own. Each names its step, so that a retry knows what is done."""

from pathlib import Path

from learnt.base import git, snapshots
from learnt.base.errors import LearntError
from learnt.base.files import write_atomically
from learnt.continuity.health.changes import is_cache
from learnt.lessons.memory import Memory
from learnt.reflex.delivery import one_line
from learnt.review.check import everything
from learnt.safety.excerpt import sanitise
from learnt.safety.redaction import redact

_TRAILER = "Learnt-Step"
_LONGEST_SUBJECT = 72
_LONGEST_OUTPUT = 3000


def committed_tree(root: Path) -> str:
    return git.ask(root, "rev-parse", "HEAD^{tree}")


def has_commit_for(root: Path, base: str, step: str) -> bool:
    return f"{_TRAILER}: {step}" in git.ask(root, "log", "--format=%B", f"{base}..HEAD").splitlines()


def require_identity(root: Path) -> None:
    if git.run(root, "var", "GIT_COMMITTER_IDENT").returncode:
        raise LearntError("git does not know who you are", "Set user.name and user.email with `git config`.")


def commit(memory: Memory, base: str, subject: str, step: str) -> list[str]:
    """All that has changed, if `learnt check` and the project's git hooks agree; else their objections."""
    root = memory.project.root
    _remove_caches(root)
    if violations := everything.check(memory, base).violations:
        return [
            f"{each.path}{f':{each.line}' if each.line else ''} breaks a rule: {each.text}"
            for each in violations
        ]
    if not git.uncommitted_files(root) and not git.has_commit(root, "MERGE_HEAD"):
        return []
    git.output(root, "add", "--all")
    message = f"{one_line(redact(subject), _LONGEST_SUBJECT) or 'Carry out the plan'}\n\n{_TRAILER}: {step}"
    done = git.run(root, "commit", "--quiet", "--cleanup=whitespace", f"--message={message}")
    return (
        [f"git refused the commit: {sanitise(done.stdout + done.stderr, _LONGEST_OUTPUT)}"]
        if done.returncode
        else []
    )


def clear(root: Path, keep_in: Path | None = None) -> None:
    """Take back what is uncommitted, as after checks have run. `keep_in` gets it as a patch."""
    _remove_caches(root)
    if not git.uncommitted_files(root):
        return
    if keep_in:
        write_atomically(
            keep_in, git.output(root, "diff-tree", "--patch", "--binary", "HEAD", snapshots.tree(root))
        )
    git.output(root, "reset", "--quiet", "--hard")
    git.output(root, "clean", "--quiet", "--force", "-d")


def _remove_caches(root: Path) -> None:
    """Running the tests leaves them, and not every project ignores them."""
    for name in git.ask(root, "ls-files", "-z", "--others", "--exclude-standard").split("\0"):
        if is_cache(name) and not name.endswith("/"):
            (root / name).unlink(missing_ok=True)
