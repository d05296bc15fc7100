PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# PyTorch's idle threads spin, which would starve the other backend's tests.
# TensorFlow gets the kernels of `keras-action train`; the README's test runs without them.
# JAX would spend far longer optimising these small models than running them.
PYTEST := OMP_NUM_THREADS=1 TF_ENABLE_ONEDNN_OPTS=1 XLA_FLAGS=--xla_backend_optimization_level=0 \
	$(BIN)/pytest -q -p no:cacheprovider

.PHONY: demo test test-tensorflow test-jax test-torch test-any-backend lint

demo: $(VENV)/.installed
	@$(BIN)/keras-action demo

# Two jobs at a time, because tracing keeps each on one core. The longest go first.
test: $(VENV)/.installed-dev
	@$(MAKE) --no-print-directory --keep-going --jobs=2 test-jax test-tensorflow test-any-backend test-torch

test-tensorflow test-jax test-torch: test-%: $(VENV)/.installed-dev
	KERAS_BACKEND=$* $(PYTEST) -m "not any_backend"

test-any-backend: $(VENV)/.installed-dev
	KERAS_BACKEND=torch $(PYTEST) -m any_backend

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	@touch $@ $(VENV)/.installed
