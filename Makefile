PYTHON ?= python3
BIN := .venv/bin

.PHONY: example test test-firefox lint benchmark model

example: .venv/plain.installed
	$(BIN)/whichk src/whichk/examples/penguins.csv

test: .venv/test.installed
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

test-firefox: .venv/test.installed
	$(BIN)/python -m pytest -m browser --browser firefox

lint: .venv/test.installed .venv/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/bench.installed
	$(BIN)/python benchmarks/speed.py

model: .venv/train.installed
	$(BIN)/python training/train.py $(REAL)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter plain,$*),,[$*])"
	touch $@
