PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
BENCHMARKS := presets game_speed check_speed solvers factored search_speed move_latency serving buffers driver_throughput soak alphazero report scaling table_coverage \
	pettingzoo_cost busy.shards busy.costly busy.light
PEERS := .venv-peers
OLDEST_RAY := $(shell sed -n 's/.*"ray\[default\]>=\([0-9.]*\).*/\1/p' pyproject.toml)
RAY_DIR := .venv-ray-$(OLDEST_RAY)

.PHONY: train test test-faults test-oldest-ray test-slow lint bench bench-all install

train: install  ## train the default league; ARGS="leduc-nfsp seed=1" trains another
	$(BIN)/selfplay train $(ARGS)

install: $(VENV)/installed

test: $(VENV)/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

test-faults: $(VENV)/installed-dev  ## the slow tests of lost nodes, actors, learners and drivers, and an S3 resume
	$(BIN)/pytest -m fault

test-oldest-ray: export PYTHONPATH := $(CURDIR)/$(RAY_DIR)
test-oldest-ray: $(VENV)/installed-dev $(RAY_DIR)/installed  ## embedded, joined and submitted runs on the oldest Ray
	$(BIN)/python -c 'import ray; assert ray.__version__.startswith("$(OLDEST_RAY)"), ray.__file__'
	$(BIN)/pytest -m oldest_ray tests/cluster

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

$(RAY_DIR)/installed: | $(BIN)/pip
	$(BIN)/pip install --quiet --no-deps --upgrade --target $(RAY_DIR) ray==$(OLDEST_RAY)
	touch $@

$(PEERS)/installed: benchmarks/peers/requirements.txt
	@echo 'Installing the peers into $(PEERS); LiteEFG needs a C++ compiler, and a few minutes'
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --no-deps --requirement $<
	touch $@
