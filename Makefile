PYTHON ?= python3
BIN := .venv/bin
EVAL_CACHE ?= $(HOME)/.cache/bob-tui-eval
# Without bytecode files, each worker would compile every test anew.
PYTEST_ON_ALL_CORES := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n auto --dist worksteal

.PHONY: run test test-slow test-services test-install docs snapshots eval bench constraints

run: .venv/.run
	@$(BIN)/bob $(ARGS)

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PYTEST_ON_ALL_CORES) -m "not slow"

test-slow: .venv/.dev
	$(PYTEST_ON_ALL_CORES) -m slow

test-services: .venv/.dev
	tests/services/run.sh $(BIN)/pytest -q tests/services

test-install: .venv/.dev
	tests/install/run.sh $(PYTHON) $(BIN)/pytest -q tests/install

docs: .venv/.dev
	$(BIN)/python -m docs.generate

snapshots: .venv/.dev
	$(BIN)/pytest -q $$(grep -rl --include='*.py' snap_compare tests) --snapshot-update

eval: .venv/.dev
ifdef PROFILE
	$(BIN)/python -m benchmarks.eval.score "$(EVAL_CACHE)" --profile "$(PROFILE)" $(ARGS)
else
	benchmarks/eval/prepare-model.sh "$(EVAL_CACHE)"
	$(BIN)/python -m benchmarks.eval.score "$(EVAL_CACHE)" $(ARGS)
	$(BIN)/python -m benchmarks.eval.main_job "$(EVAL_CACHE)"
	$(BIN)/python -m benchmarks.eval.protocols "$(EVAL_CACHE)"
	$(BIN)/python -m benchmarks.eval.embedded "$(EVAL_CACHE)"
	$(BIN)/python -m benchmarks.eval.reviews "$(EVAL_CACHE)"
endif

bench: .venv/.dev
	$(BIN)/python -m benchmarks.start
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.large_review
	$(BIN)/python -m benchmarks.many_findings

constraints: | $(BIN)/pip
	$(BIN)/pip install -q --upgrade --upgrade-strategy eager -e '.[dev]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("BOB needs Python 3.11 or newer. Name one: make PYTHON=python3.11 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing BOB into .venv ..."
	@$(BIN)/pip install -q -c constraints.txt -e .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	@touch $@ .venv/.run
