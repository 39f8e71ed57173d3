PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock $(PIP_ARGS)
# Tests start many processes, each of which would otherwise compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint lock migration

# make run ARGS="--port 9000"
run: .venv/has-app
	$(BIN)/lesionwise serve $(ARGS)

# make test ARGS="tests/app/fhir -x"; add --numprocesses 0 to stay in one process
test: .venv/has-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal $(ARGS)

lint: .venv/has-train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# Keeps every pin that still fits pyproject.toml. make lock ARGS="--upgrade-package pillow", or ARGS=--upgrade
lock: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --extra train --universal --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command "make lock" --output-file requirements.lock $(ARGS)

# make migration NAME=add_recalls
migration: .venv/has-dev
	$(BIN)/python -m migrations.draft $(or $(NAME),$(error Give a NAME))
	$(BIN)/ruff format --quiet migrations

# Not $(BIN)/python, which a failed `venv` leaves behind on Debian without python3-venv.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or newer: set PYTHON.")'
	$(PYTHON) -m venv .venv

.venv/has-app: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing Lesionwise in .venv"
	$(PIP) --editable .
	@touch $@

.venv/has-dev: pyproject.toml requirements.lock | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	@touch $@ .venv/has-app

.venv/has-train: pyproject.toml requirements.lock | $(BIN)/pip
	$(PIP) --editable '.[dev,train]'
	@touch $@ .venv/has-dev .venv/has-app
