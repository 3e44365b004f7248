"""Comments on different files are fixed side by side, by a swarm, and come back as uncommitted changes."""

from collections.abc import Iterator, Sequence

from learnt.agents.headless.batch import OnProgress
from learnt.base import git, snapshots
from learnt.base.errors import LearntError
from learnt.lessons.memory import Memory
from learnt.review import diff, fixing, weakening
from learnt.review.diff import FileChange
from learnt.store.reviews import Finding
from learnt.swarm import running
from learnt.swarm.engine import Orders
from learnt.workshop import committing, plan

Outcome = tuple[str, Sequence[FileChange]]  # why it was not kept, or its changes


def are_independent(findings: Sequence[Finding]) -> bool:
    return len({finding.path for finding in findings}) > 1


def fix(memory: Memory, findings: Sequence[Finding], on_progress: OnProgress) -> list[Outcome]:
    root, settings = memory.project.root, memory.settings
    if obstacle := fixing.obstacle(memory, root, on_progress):
        return [(f"not tried: {obstacle}", ())] * len(findings)
    named = {f"comment {number}": finding for number, finding in enumerate(findings, 1)}
    orders = Orders(
        plan.for_material("Fix review comments", {name: [each.path] for name, each in named.items()}),
        settings.review.max_cost,
        settings.swarm.timeout,
        settings.swarm.parallel,
        material={name: fixing.described(finding) for name, finding in named.items()},
        veto=weakening.find,
    )
    try:
        committing.require_identity(root)
        start = git.output(root, "commit-tree", "-p", "HEAD", "-m", "Uncommitted work", snapshots.tree(root))
        swarm = running.run(memory.project, orders, on_progress, start=start.decode().strip())
    except LearntError as error:  # the verdicts and the replies are still of use
        return [(str(error), ())] * len(findings)
    try:
        if patch := git.output(root, "diff-tree", "--patch", "--binary", swarm.base, swarm.branch, "--"):
            git.output(root, "apply", "--whitespace=nowarn", given=patch)
    except LearntError:
        return [(f"your files changed meanwhile; the fixes are on {swarm.branch}", ())] * len(findings)
    git.run(root, "update-ref", "-d", f"refs/heads/{swarm.branch}")

    def outcomes() -> Iterator[Outcome]:
        for stream, finding in zip(swarm.streams, findings, strict=True):
            if stream.state == "merged":
                fixing.record(memory, root, finding)
                yield "", diff.between(root, stream.before, stream.after)
            else:
                yield stream.error, ()

    return list(outcomes())
