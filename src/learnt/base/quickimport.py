"""Tells Python where learnt's own modules are. A hook needs forty, and searching is a fifth of their cost."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec, SourceFileLoader
else:  # importing `importlib` would cost what this saves
    ModuleSpec, SourceFileLoader = type(__spec__), type(__loader__)


def install() -> None:
    if SourceFileLoader.__name__ == "SourceFileLoader":  # and not, say, the loader of a zip file
        sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, folders: "Sequence[str] | None", target: object = None
    ) -> "ModuleSpec | None":
        last = name.rpartition(".")[2]
        if not (folders and name.startswith("learnt.") and last.isidentifier()):
            return None
        stem = folders[0] + os.sep + last
        for source, below in ((f"{stem}.py", None), (f"{stem}{os.sep}__init__.py", [stem])):
            if os.access(source, os.F_OK):
                spec = ModuleSpec(name, SourceFileLoader(name, source), origin=source)
                spec.has_location, spec.submodule_search_locations = True, below
                return spec
        return None
