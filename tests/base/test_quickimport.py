import subprocess
import sys

DESCRIBE = """
import sys
from learnt.base import quickimport
if sys.argv[1:]:
    quickimport.install()
import learnt.agents.claude.wire
for name in ("learnt.agents.claude", "learnt.agents.claude.wire"):
    module = sys.modules[name]
    print(module.__file__, module.__spec__.cached, module.__package__, getattr(module, "__path__", None))
try:
    import learnt.agents.nobody
except ModuleNotFoundError as error:
    print(error)
"""


def described(*arguments):
    return subprocess.check_output([sys.executable, "-c", DESCRIBE, *arguments], text=True)


def test_modules_are_as_python_would_have_found_them():
    assert described("quickly") == described()
    assert "No module named 'learnt.agents.nobody'" in described("quickly")


def test_no_folder_below_the_package_is_listed():
    program = (
        "import sys; from learnt.base import quickimport; quickimport.install(); import learnt.reflex.card;"
        "print([folder for folder in sys.path_importer_cache if folder.endswith('reflex')])"
    )

    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
