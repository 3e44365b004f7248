"""The tools that are run directly when a project has no task for them. A new tool is one row."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from learnt.continuity.health.packages import Package
from learnt.store.health import Category


@dataclass(frozen=True)
class Tool:
    language: str
    category: Category
    command: str
    is_used: Callable[[Package], bool]


def _with_file(*patterns: str) -> Callable[[Package], bool]:
    return lambda package: package.has(*patterns)


def _in_node(dependency: str, *patterns: str) -> Callable[[Package], bool]:
    return lambda package: dependency in package.dependencies or package.has(*patterns)


def _in_python(name: str, *patterns: str) -> Callable[[Package], bool]:
    files = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
    return lambda package: package.has(*patterns) or _mentions(package, rf"\b{name}\b", *files)


def _mentions(package: Package, pattern: str, *files: str) -> bool:
    return any(re.search(rf"^[^#\n]*{pattern}", package.text(file), re.MULTILINE) for file in files)


def _has_mypy_files(package: Package) -> bool:
    texts = map(package.text, ("pyproject.toml", "mypy.ini", ".mypy.ini", "setup.cfg"))
    return any(
        re.search(r"^\[(?:tool\.)?mypy\]\n(?:(?!\[).*\n)*(?:files|packages) *=", text, re.M) for text in texts
    )


def _has_references(package: Package) -> bool:
    return '"references"' in package.text("tsconfig.json")


def _has_vulture_paths(package: Package) -> bool:
    return bool(
        re.search(r"^\[tool\.vulture\]\n(?:(?!\[).*\n)*paths *=", package.text("pyproject.toml"), re.M)
    )


_PYTEST_FILES = (
    "pytest.ini",
    "conftest.py",
    "test_*.py",
    "test*/test_*.py",
    "test*/*/test_*.py",
    "test*/*_test.py",
)

# Of one language's rows for a category, the first that fits is run.
TOOLS = (
    Tool("python", "test", "pytest", _in_python("pytest", *_PYTEST_FILES)),
    Tool("python", "typecheck", "mypy", _has_mypy_files),
    Tool("python", "typecheck", "mypy .", _in_python("mypy", "mypy.ini", ".mypy.ini")),
    Tool("python", "typecheck", "pyright", _in_python("pyright", "pyrightconfig.json")),
    Tool("python", "lint", "ruff check --no-fix .", _in_python("ruff", "ruff.toml", ".ruff.toml")),
    Tool("python", "lint", "flake8 --extend-exclude .venv,venv", _in_python("flake8", ".flake8")),
    Tool("python", "deadcode", "vulture", _has_vulture_paths),
    Tool(
        "python",
        "deadcode",
        "vulture . --exclude '*/.venv/*,*/venv/*,*/node_modules/*'",
        _in_python("vulture"),
    ),
    Tool("node", "test", "vitest run", _in_node("vitest", "vitest.config.*")),
    Tool("node", "test", "jest --ci", _in_node("jest", "jest.config.*")),
    # Without --build, tsc checks none of the projects that are referred to.
    Tool("node", "typecheck", "tsc --build", _has_references),
    Tool("node", "typecheck", "tsc --noEmit", _with_file("tsconfig.json")),
    Tool("node", "lint", "biome lint --max-diagnostics=none .", _in_node("@biomejs/biome", "biome.json*")),
    Tool("node", "lint", "eslint .", _with_file("eslint.config.*", ".eslintrc*")),
    Tool("node", "deadcode", "knip", _in_node("knip", "knip.*", ".knip.json*")),
    Tool("go", "test", "go test -v ./...", _with_file("go.mod")),
    Tool("go", "typecheck", "go build -o /dev/null ./...", _with_file("go.mod")),
    Tool("go", "lint", "golangci-lint run", _with_file(".golangci.*")),
    Tool("go", "lint", "go vet ./...", _with_file("go.mod")),
    Tool("rust", "test", "cargo test --workspace --no-fail-fast", _with_file("Cargo.toml")),
    Tool("rust", "typecheck", "cargo check --workspace", _with_file("Cargo.toml")),
    Tool("rust", "lint", "cargo clippy --workspace", _with_file("Cargo.toml")),
    Tool("ruby", "test", "rspec", _with_file(".rspec", "spec/*_spec.rb", "spec/*/*_spec.rb")),
    Tool("ruby", "lint", "rubocop", _with_file(".rubocop.yml")),
)
