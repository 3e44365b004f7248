PYTHON ?= python3
BIN := .venv/bin
# A few tests at a time, so that no worker is left alone with a queue of long ones.
SPREAD := -n auto --maxschedchunk 4

.PHONY: demo test quick lint bench reference

demo: .venv/ready
	@$(BIN)/python -m examples.demo

test: .venv/ready
	$(BIN)/pytest $(SPREAD)

quick: .venv/ready
	$(BIN)/pytest $(SPREAD) -m "not real_agent and not slow"

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/ready
	$(BIN)/python -m benchmarks

reference: .venv/ready
	$(BIN)/python -m tests.support.reference

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --upgrade pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	@# Python 3.11 adds it, and it slows every start, which no installation by uv or pipx has to bear.
	@$(BIN)/pip uninstall --quiet --quiet --yes setuptools
	@touch $@
