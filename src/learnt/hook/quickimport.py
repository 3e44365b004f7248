"""Runs learnt's modules straight from their bytecode.

A hook needs forty small ones, and Python's searching and locking costs twice as much as they do. Whatever
is out of the ordinary, such as bytecode that is missing or older than its source, is left to Python.
There are no locks, so this is for hooks alone.
"""

import builtins
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec, SourceFileLoader
    from types import CodeType, ModuleType
    from typing import Any
else:  # importing these would cost what is saved
    ModuleSpec, SourceFileLoader, ModuleType = type(__spec__), type(__loader__), type(sys)

_standard_import = builtins.__import__
_READ_BYTES = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def install() -> None:
    own_cache = _cache_of(__file__)
    if __spec__.cached == own_cache and os.path.exists(own_cache):
        builtins.__import__ = _Importer(magic=_read(own_cache)[:4]).import_


class _Importer:
    def __init__(self, magic: bytes) -> None:
        self._magic = magic  # by which Python knows bytecode of its own version

    def import_(
        self, name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: int = 0
    ) -> "ModuleType":
        if name.startswith("learnt.") and (module := self._module(name)):
            for member in fromlist or ():
                if member not in module.__dict__:
                    self._module(f"{name}.{member}")
        return _standard_import(name, globals, locals, fromlist, level)

    def _module(self, name: str) -> "ModuleType | None":
        if name in sys.modules:
            return sys.modules[name]
        above, _, last = name.rpartition(".")
        package = self._module(above) if last.isidentifier() else None
        if not package or not hasattr(package, "__path__"):
            return None
        stem = package.__path__[0] + os.sep + last
        is_package = not os.access(f"{stem}.py", os.F_OK)
        source = f"{stem}{os.sep}__init__.py" if is_package else f"{stem}.py"
        if name in sys.modules or not (code := self._code(source)):  # its package may have imported it
            return sys.modules.get(name)
        module = sys.modules[name] = _blank_module(name, source, [stem] if is_package else None)
        try:
            exec(code, module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
        setattr(package, last, module)
        return module

    def _code(self, source: str) -> "CodeType | None":
        try:
            status, bytecode = os.stat(source), _read(_cache_of(source))
            stamp = int(status.st_mtime) % 2**32 + (status.st_size << 32)
            header = self._magic + bytes(4) + stamp.to_bytes(8, "little")  # see PEP 552
            return marshal.loads(bytecode[len(header) :]) if bytecode.startswith(header) else None
        except (OSError, EOFError, ValueError):
            return None


def _blank_module(name: str, source: str, folders: list[str] | None) -> "ModuleType":
    module = ModuleType(name)
    module.__spec__ = spec = ModuleSpec(name, SourceFileLoader(name, source), origin=source)
    spec.submodule_search_locations = folders
    module.__file__, module.__loader__, module.__package__ = source, spec.loader, spec.parent
    if folders:
        module.__path__ = folders
    return module


def _cache_of(source: str) -> str:
    folder, _, name = source.removesuffix(".py").rpartition(os.sep)
    return f"{folder}{os.sep}__pycache__{os.sep}{name}.{sys.implementation.cache_tag}.pyc"


def _read(path: str) -> bytes:
    descriptor = os.open(path, _READ_BYTES)
    try:
        return os.read(descriptor, os.fstat(descriptor).st_size)
    finally:
        os.close(descriptor)
