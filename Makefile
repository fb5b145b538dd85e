# make demo   sets everything up and scans the bundled sample sites
# make test   sets everything up and runs the tests; ARGS="tests/rules -x" goes to pytest
# make lint   checks style, types and the direction of imports

PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --quiet --disable-pip-version-check --editable

.PHONY: demo test lint style types imports

demo: .venv/installed
	@$(BIN)/webmcp-crawl setup
	$(BIN)/webmcp-crawl demo

test: .venv/installed-dev
	@$(BIN)/webmcp-crawl setup --both-builds
	$(BIN)/python -m pytest --numprocesses 2 --dist loadgroup $(ARGS)

lint: style types imports

style: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: .venv/installed-dev
	$(BIN)/mypy --strict --explicit-package-bases webmcp_crawl pipelines action benchmarks scripts training

imports: .venv/installed-dev
	$(BIN)/python scripts/check_imports.py

# pip comes last into a new environment, so one that was left half made is made again.
$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or later is needed. Name it with: make PYTHON=/path/to/python" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml $(BIN)/pip
	@echo "Installing webmcp-crawl into .venv. The first time takes a minute or two."
	@$(INSTALL) .
	@touch $@

.venv/installed-dev: pyproject.toml $(BIN)/pip
	@echo "Installing webmcp-crawl and its development tools into .venv. The first time takes a minute or two."
	@$(INSTALL) '.[dev]'
	@touch .venv/installed $@
