PYTHON ?= $(shell for name in python3.11 python3.10 python3; do \
	$$name -c 'import sys; sys.exit(sys.version_info[:2] not in ((3, 10), (3, 11)))' 2>/dev/null \
	&& echo $$name && break; done)
BIN := .venv/bin

# Compiling only the modules that get imported, once, is far quicker than compiling all of them.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test lint pytest

setup: .venv/imported

.venv/installed: pyproject.toml setup.py
	@test -n "$(PYTHON)" || { echo "SEPose needs Python 3.10 or 3.11. Install one, or name it:" \
		"make PYTHON=/path/to/python3.11" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --editable '.[dev]'
	touch $@

.venv/imported: .venv/installed
	$(BIN)/python -c 'import sepose.models'
	touch $@

demo: setup
	$(BIN)/sepose demo

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

test: setup
	$(MAKE) --jobs 2 lint pytest
