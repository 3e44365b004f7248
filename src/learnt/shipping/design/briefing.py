"""What the editing agent is told, and the pictures it may look at."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from learnt.base import templates
from learnt.lessons import consulting
from learnt.lessons.memory import Memory
from learnt.safety.untrusted import Untrusted
from learnt.shipping.design.comparing import Region
from learnt.shipping.design.report import Round
from learnt.shipping.design.shooting import Shot
from learnt.shipping.design.sources import Design, Part

_MOST_REGIONS = 12
_MOST_PARTS = 4
_PREFIX = ".learnt-design-"


@contextmanager
def lent(root: Path, files: dict[str, Path]) -> Iterator[str]:
    """An agent reads only inside the work tree, so it gets copies there, hidden from git, for one turn."""
    for stale in root.glob(f"{_PREFIX}*"):  # of a run that was killed
        shutil.rmtree(stale, ignore_errors=True)
    with TemporaryDirectory(prefix=_PREFIX, dir=root) as name:
        Path(name, ".gitignore").write_text("*\n", "utf-8")
        for target, source in files.items():
            shutil.copy(source, Path(name, target))
        yield Path(name).name


def prompt(
    memory: Memory,
    design: Design,
    shot: Shot,
    regions: Sequence[Region],
    *,
    path: str,
    folder: str,
    rounds: Sequence[Round],
) -> str:
    described = [line for each in regions[:_MOST_REGIONS] for line in _described(each, design, shot)]
    failures = [
        f"Round {each.number}: {each.reason}. It had tried: {each.summary}"
        for each in rounds
        if not each.kept
    ]
    edited = {name for each in rounds for name in each.files}
    return templates.render(
        "learnt.shipping.design",
        "edit.md.jinja",
        path=path,
        size=f"{design.picture.shape[1]}x{design.picture.shape[0]}",
        folder=folder,
        regions=_enveloped(described, "regions"),
        left_out=max(0, len(regions) - _MOST_REGIONS),
        failures=_enveloped(failures, "earlier rounds") if failures else "",
        lessons=consulting.for_work(memory, "design CSS styles layout colours fonts page", sorted(edited), 5),
    )


def _described(region: Region, design: Design, shot: Shot) -> Iterator[str]:
    yield f"Region {region.place()}: expected {region.expected}, actual {region.actual}"
    yield from _under(region, shot.elements, "page element")
    yield from _under(region, design.layers, "design layer")


def _under(region: Region, parts: Sequence[Part], label: str) -> Iterator[str]:
    for part in sorted(parts, key=lambda part: -region.overlap(part.box))[:_MOST_PARTS]:
        if region.overlap(part.box):
            yield f"  {label} {part.box.place()}: {' '.join(part.words.split())}"


def _enveloped(lines: list[str], source: str) -> str:
    return Untrusted("\n".join(lines), source, kind="REVIEW DATA").enveloped()
