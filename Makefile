PYTHON ?= python3
PORT ?= 8000
unexport PYTHONDONTWRITEBYTECODE
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: install demo test test-quick test-models programs check format requirements translations

install: .venv/installed

demo: install
	$(BIN)/twinread demo --port $(PORT)

test: .venv/installed-dev
	@if [ "$$(id -u)" = 0 ] && [ -f /etc/debian_version ]; then $(MAKE) -s programs; fi
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal
	$(BIN)/pytest -q -n auto --maxprocesses 4 --postgresql -m postgresql

test-quick: .venv/installed-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 $(addprefix tests/,twinread annotation adjudication)

test-models: .venv/installed-models
	$(BIN)/pytest -q tests/real_models

programs:
	@sh tests/support/install-programs.sh

check: .venv/installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

requirements: .venv/installed-dev
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-annotate \
		--custom-compile-command "make requirements" pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-annotate --extra dev \
		--custom-compile-command "make requirements" pyproject.toml -o requirements-dev.txt \
		-c requirements.txt

translations: install
	$(BIN)/python manage.py translations

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Twinread needs Python 3.11 or later: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) --no-deps -r requirements.txt -e .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(PIP) --no-deps --no-compile -r requirements-dev.txt
	@touch $@

# The test model needs no torchvision, so this is lighter than the "local" extra.
.venv/installed-models: .venv/installed-dev
	$(BIN)/python -m pip show -q torch 2>/dev/null || $(PIP) --no-compile torch==2.13.0
	$(BIN)/uv pip install -q -p .venv -c requirements-dev.txt \
		"transformers[serving]==5.27.1" "rapidocr==3.10.*" onnxruntime "trl==1.20.*" "peft==0.22.*"
	@touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --silent
