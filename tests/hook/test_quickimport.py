"""On a small stand-in for the package, so that its sources and bytecode can be changed."""

import shutil
import subprocess
import sys

import pytest

from learnt.hook import quickimport

SOURCES = {
    "__init__.py": "",
    "hook/__init__.py": "",
    "shop/__init__.py": "from learnt.shop import tax",
    "shop/tax.py": "import sys; sys.runs = getattr(sys, 'runs', 0) + 1",
    "shop/cart.py": "TOTAL = 1",
    "shop/broken.py": "raise KeyError('at import')",
}
ATTEMPT = """
for _ in range(2):
    try:
        {}
    except Exception as error:
        print(type(error).__name__, error)
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "site" / "learnt"
    for name, source in SOURCES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(source, encoding="utf-8")
    shutil.copy(quickimport.__file__, folder / "hook")
    subprocess.run([sys.executable, "-S", "-m", "compileall", "-q", folder], check=True)
    return folder


def printed(package, program, *, quickly=True):
    opening = "import sys; from learnt.hook import quickimport" + "; quickimport.install()" * quickly
    command = [sys.executable, "-S", "-c", f"{opening}\n{program}"]
    return subprocess.check_output(command, cwd=package.parent, encoding="utf-8").strip()


@pytest.mark.parametrize(
    "statement",
    [
        "import learnt.shop.cart; print(learnt.shop.cart.TOTAL, learnt.shop.cart.__file__)",
        "from learnt.shop import cart; print(cart.__package__, cart.__spec__.name)",
        "from learnt import shop; print(shop.__path__, shop.__package__)",
        "import learnt.shop.tax; print(sys.runs)",
        "import learnt.shop, importlib.resources as r; print(r.files('learnt.shop') / 'cart.py')",
        "from learnt.shop.cart import NOTHING",
        "from learnt.shop import nothing",
        "import learnt.shop.cart.below",
        "import learnt.shop.broken",
        "__import__('learnt.shop..cart')",
    ],
)
def test_it_does_what_python_would(package, statement):
    program = ATTEMPT.format(statement)

    assert printed(package, program) == printed(package, program, quickly=False) != ""


def test_current_bytecode_is_loaded_without_a_search(package):
    program = "import learnt.shop.cart; print(any(name.endswith('shop') for name in sys.path_importer_cache))"

    assert (printed(package, program), printed(package, program, quickly=False)) == ("False", "True")


@pytest.mark.parametrize("is_cached", [True, False])
def test_a_changed_source_is_compiled_again(package, is_cached):
    (package / "shop/cart.py").write_text("TOTAL = 22", encoding="utf-8")
    if not is_cached:
        shutil.rmtree(package / "shop/__pycache__")

    assert printed(package, "from learnt.shop.cart import TOTAL; print(TOTAL)") == "22"
