# Each target sets up what it needs in .venv. To use an environment of your own: make VENV=PATH.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
HOOK_TESTS ?= tests/session tests/gate tests/hosts

.PHONY: demo test test-full test-no-server test-hosts lint benchmarks

demo: $(VENV)/.installed
	$(BIN)/guards demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --dist worksteal -m "not hosts"

test-full: $(VENV)/.installed-dev
	GUARDS_TEST_FULL=1 $(BIN)/pytest -n auto --dist worksteal -m "not hosts"

test-no-server: $(VENV)/.installed-dev
	GUARDS_TEST_RESIDENT=0 $(BIN)/pytest -n auto --dist worksteal -m "not hosts" $(HOOK_TESTS)

test-hosts: $(VENV)/.installed-dev
	sh .ci/install-hosts
	$(BIN)/pytest -n auto --dist worksteal -m hosts

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: $(VENV)/.installed-dev
	for name in hook growth turns ranges readers shell swarm preview scenes; do $(BIN)/python -m benchmarks.$$name || exit; done

$(VENV)/.installed: pyproject.toml hooks/client.c | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml hooks/client.c | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
