PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick lint bench reference

demo: .venv/ready
	@$(BIN)/python -m examples.demo

test: .venv/ready
	$(BIN)/pytest -n auto

quick: .venv/ready
	$(BIN)/pytest -n auto -m "not real_agent and not slow"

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
	@touch $@
