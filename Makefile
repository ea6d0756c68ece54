PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
BENCHMARKS := presets game_speed solvers search_speed memories driver_throughput soak

.PHONY: train test test-slow lint bench install

train: install  ## train the default league; ARGS="leduc-nfsp seed=1" trains another
	$(BIN)/selfplay train $(ARGS)

install: $(VENV)/installed

test: $(VENV)/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

test-slow: $(VENV)/installed-dev  ## long fault and learning checks
	$(BIN)/pytest -m slow

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-dev  ## the figures in docs/performance.md; run it on a quiet machine
	for script in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$script || exit; done

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo 'Installing into $(VENV), which takes a few minutes the first time'
	$(INSTALL) '.[connect-four]'
	touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	touch $(VENV)/installed $@
