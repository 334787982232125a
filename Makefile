# The first of the Pythons named in $(2) that works, and whose minor version is from 10 to $(1).
find_python = $(shell for name in $(2) python3; do \
	$$name -c 'import sys; sys.exit(not 10 <= sys.version_info[1] <= $(1))' 2>/dev/null \
	&& echo $$name && break; done)
PYTHON ?= $(call find_python,12,python3.11 python3.10 python3.12)
LIGHT_PYTHON ?= $(call find_python,99,python3.13 python3.12 python3.11 python3.10)
BIN := .venv/bin
LIGHT := .venv-light
PEERS := .venv-peers
LIGHT_TESTS := tests/sepose/motion

# Compiling only the modules that get imported, once, is far quicker than compiling all of them.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test lint test-plugin test-light test-peers

setup: .venv/imported

.venv/installed: pyproject.toml setup.py
	@test -n "$(PYTHON)" || { echo "MMPose needs Python 3.10, 3.11 or 3.12. Install one, or name" \
		"it: make PYTHON=/path/to/python3.11" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	@# From Python 3.12, xtcocotools has no wheel, and it does not say what it needs to be built.
	if $(BIN)/python -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then \
		$(BIN)/pip install --no-compile numpy cython 'setuptools<81' && \
		$(BIN)/pip install --no-deps --no-build-isolation xtcocotools; fi
	$(BIN)/pip install --no-compile --editable '.[dev]'
	touch $@

.venv/imported: .venv/installed
	$(BIN)/python -c 'import sepose.models'
	touch $@

$(LIGHT)/installed: pyproject.toml setup.py
	$(LIGHT_PYTHON) -m venv $(LIGHT)
	$(LIGHT)/bin/pip install --no-compile --editable '.[test]'
	touch $@

# The tools' own dependencies are gigabytes of displays and models, which their readers never use.
$(PEERS)/installed: pyproject.toml tests/peers/tools.txt tests/peers/requirements.txt
	$(LIGHT_PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --no-compile --editable . -r tests/peers/requirements.txt
	$(PEERS)/bin/pip install --no-compile --no-deps -r tests/peers/tools.txt
	touch $@

demo: setup
	$(BIN)/sepose demo

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-plugin: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal --ignore $(LIGHT_TESTS)

test-light: $(LIGHT)/installed
	OMP_NUM_THREADS=1 $(LIGHT)/bin/pytest $(LIGHT_TESTS)

test-peers: $(PEERS)/installed
	OMP_NUM_THREADS=1 $(PEERS)/bin/pytest tests/peers

test: setup
	$(MAKE) --jobs 2 lint test-light test-plugin
