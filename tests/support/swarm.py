"""Plans, and scripts for their builders."""

from tests.rig.model import answers, calls

ALLOWED = {"LEARNT_AUTOSHIP_COMMANDS": "sh"}  # for the environment of whatever builds


def plan(**streams):
    """Each workstream with the lines under its heading."""
    sections = (f"## Workstream: {name}\n{fields}\n- [ ] Write {name}\n" for name, fields in streams.items())
    return "# A plan\n\n" + "\n".join(sections)


def building(name):
    return f'Build the workstream "{name}"'


def mending(name):
    return f'Mend the workstream "{name}"'


def runs(line, subject="Build it", *, codex=False):
    """A builder's whole turn. Through the shell, since the path of its worktree is not known beforehand."""
    call = calls("exec_command", cmd=line) if codex else calls("Bash", command=f"sh -c '{line}'")
    return [call, answers(subject=subject, summary=f"Ran {line}")]
