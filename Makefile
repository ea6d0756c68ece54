PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
BENCHMARKS := presets game_speed solvers search_speed buffers driver_throughput soak alphazero report scaling
PEERS := .venv-peers

.PHONY: train test test-faults test-slow lint bench bench-all install

train: install  ## train the default league; ARGS="leduc-nfsp seed=1" trains another
	$(BIN)/selfplay train $(ARGS)

install: $(VENV)/installed

test: $(VENV)/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

test-faults: $(VENV)/installed-dev  ## three of the slow tests: a lost node, a killed driver and an S3 resume
	$(BIN)/pytest -m fault

test-slow: $(VENV)/installed-dev  ## long fault and learning checks
	$(BIN)/pytest -m slow

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed $(PEERS)/installed  ## us beside the peers, on a quiet machine; ARGS="ppo --quick"
	$(BIN)/python -m benchmarks.peers $(ARGS)

bench-all: bench $(VENV)/installed-dev  ## and every other figure in docs/performance.md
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

$(PEERS)/installed: benchmarks/peers/requirements.txt
	@echo 'Installing the peers into $(PEERS); LiteEFG needs a C++ compiler, and a few minutes'
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --no-deps --requirement $<
	touch $@
