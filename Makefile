PYTHON ?= python3
BIN := .venv/bin

.PHONY: example test lint benchmark model clean

example: .venv/plain.installed
	$(BIN)/whichk src/whichk/examples/penguins.csv

test: .venv/test.installed
	$(BIN)/python -m pytest

lint: .venv/test.installed .venv/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/bench.installed
	$(BIN)/python benchmarks/speed.py

model: .venv/plain.installed
	$(BIN)/python training/train.py

# Numba's cache does not notice an edit to a helper in another file.
clean:
	rm -rf src/whichk/kernels/__pycache__

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter plain,$*),,[$*])"
	touch $@
