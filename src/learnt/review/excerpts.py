"""A change as reviewers read it: numbered, redacted, and in parts that fit a model's context."""

from collections.abc import Iterable, Iterator

from learnt.review.diff import FileChange
from learnt.safety.redaction import redact_lines
from learnt.safety.untrusted import Untrusted

PART = 120_000  # characters, about 35,000 tokens
_STATUSES = {"A": "new", "D": "deleted", "T": "changed its type"}


def parts(files: Iterable[FileChange], size: int = PART) -> list[Untrusted]:
    """Everything is in one part or another. A file is split only if it fills a part by itself."""
    texts: list[str] = []
    for piece in (piece for file in files for piece in _pieces(file, size)):
        if texts and len(texts[-1]) + len(piece) <= size:
            texts[-1] += piece
        else:
            texts.append(piece)
    return [Untrusted(text, "diff", "REVIEW DATA") for text in texts]


def _pieces(file: FileChange, size: int) -> Iterator[str]:
    heading = _heading(file)
    room = max(size - len(heading), size // 2)
    rows: list[str] = []
    length = 0
    for row in _rows(file, room // 2):
        if length + len(row) > room:
            yield heading + "".join(rows)
            rows, length = [], 0
        rows.append(row)
        length += len(row)
    yield heading + "".join(rows)


def _heading(file: FileChange) -> str:
    facts = [
        f"renamed from {file.old_path!r}" if file.old_path != file.path else _STATUSES.get(file.status, ""),
        "binary" if file.is_binary else "",
        "submodule" if file.is_submodule else "",
    ]
    name = file.path if file.path.isprintable() else repr(file.path)
    return "\n" + " · ".join([f"FILE {name}", *filter(None, facts)]) + "\n"


def _rows(file: FileChange, longest: int) -> Iterator[str]:
    for hunk in file.hunks:
        yield "...\n"
        # Without the margin, which would hide a secret that spans lines.
        for line, text in zip(hunk, redact_lines([line.text for line in hunk]), strict=True):
            margin = f"{'' if line.sign == '-' else line.number:>5} {line.sign} "
            yield from (f"{margin}{text[at : at + longest]}\n" for at in range(0, len(text) or 1, longest))
