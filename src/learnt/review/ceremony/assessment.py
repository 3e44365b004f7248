"""What a change is, before trust has a say."""

from collections import Counter

from msgspec import Struct

from learnt.review.ceremony import classifying, generated
from learnt.review.diff import Diff
from learnt.review.trust.policy import ALWAYS_FULL
from learnt.store.reviews import CLASSES, ChangeClass, Size

CODE: frozenset[ChangeClass] = frozenset({"frontend", "backend"})
FEATURE_LINES = 50  # in new source files

_MOST: tuple[tuple[Size, int, int], ...] = (("tiny", 10, 2), ("small", 100, 5), ("medium", 500, 20))
_LIGHT: frozenset[ChangeClass] = frozenset({"docs", "tests"})  # their lines weigh half


class Assessment(Struct, kw_only=True, frozen=True):
    scope: Size
    classes: tuple[ChangeClass, ...]
    files: int = 0  # counted ones, like the lines
    lines: int = 0
    lines_by_class: dict[ChangeClass, int] = {}
    examples: dict[ChangeClass, str] = {}  # a file of each class
    endpoints: tuple[str, ...] = ()  # the files that add one
    policy_files: tuple[str, ...] = ()
    touches_api: bool = False
    is_feature: bool = False
    adds_tests: bool = False
    has_binary_code: bool = False
    uncounted: tuple[str, ...] = ()


def assess(diff: Diff) -> Assessment:
    classes = {file.path: classifying.classes_of(file) for file in diff.files}
    policy = [
        path for file in diff.files for path in {file.old_path, file.path} if classifying.is_policy(path)
    ]
    endpoints = [file.path for file in diff.files if classifying.adds_endpoint(file)]
    sensitive = {*policy, *endpoints, *(path for path in classes if classes[path] & ALWAYS_FULL)}
    uncounted = generated.find(diff) - sensitive
    counted = [file for file in diff.files if file.path not in uncounted]
    sizes = {file.path: len(file.added) + len(file.removed) for file in counted}
    by_class: Counter[ChangeClass] = Counter()
    examples: dict[ChangeClass, str] = {}
    for path, names in classes.items():
        for name in names:
            by_class[name] += sizes.get(path, 0)
            examples.setdefault(name, path)
    weight = sum(size / 2 if classes[path] <= _LIGHT else size for path, size in sizes.items())
    new_code = sum(sizes[file.path] for file in counted if file.status == "A" and classes[file.path] & CODE)
    return Assessment(
        scope=next(
            (size for size, lines, files in _MOST if weight <= lines and len(counted) <= files), "large"
        ),
        classes=tuple(name for name in CLASSES if name in by_class),
        files=len(counted),
        lines=sum(sizes.values()),
        lines_by_class={name: by_class[name] for name in CLASSES if name in by_class},
        examples=examples,
        endpoints=tuple(endpoints),
        policy_files=tuple(sorted(policy)),
        touches_api=bool(endpoints) or any(map(classifying.is_api, diff.files)),
        is_feature=new_code >= FEATURE_LINES,
        adds_tests=any(file.added and "tests" in classes[file.path] for file in counted),
        has_binary_code=any(file.is_binary and "backend" in classes[file.path] for file in counted),
        uncounted=tuple(sorted(uncounted)),
    )
