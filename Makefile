PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test lint migration

# make run ARGS="--port 9000"
run: .venv/has-app
	$(BIN)/lesionwise serve $(ARGS)

# make test ARGS="tests/app/cases -x"
test: .venv/has-dev
	$(BIN)/pytest $(ARGS)

lint: .venv/has-train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# make migration NAME=add_recalls
migration: .venv/has-dev
	$(BIN)/python -m migrations.draft $(or $(NAME),$(error Give a NAME))
	$(BIN)/ruff format --quiet migrations

# Not $(BIN)/python, which a failed `venv` leaves behind on Debian without python3-venv.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or newer: set PYTHON.")'
	$(PYTHON) -m venv .venv

.venv/has-app: pyproject.toml | $(BIN)/pip
	@echo "Installing Lesionwise in .venv"
	$(PIP) --editable .
	@touch $@

.venv/has-dev: pyproject.toml | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	@touch $@ .venv/has-app

.venv/has-train: pyproject.toml | $(BIN)/pip
	$(PIP) --editable '.[dev,train]' $(PINS)
	@touch $@ .venv/has-dev .venv/has-app
