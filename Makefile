PYTHON ?= python3
BIN := .venv/bin
DEPENDENCY_FILES := pyproject.toml requirements.txt

# These reach the recipe through the environment, so that neither make nor the shell reads
# the & ? $ and quotes in a URL or a file name.
unexport SEEDS OUT ARGS
crawl: export CRAWL_SEEDS := $(value SEEDS)
crawl: export CRAWL_OUT := $(value OUT)

.PHONY: help crawl test install lint faults versions fuzz

help:
	@echo 'make crawl SEEDS=... [OUT=...] [ARGS=...]  start or resume a crawl'
	@echo 'make test     run the tests'
	@echo 'make install  make .venv, with the development tools'
	@echo 'make lint     check style, types and imports'
	@echo 'make faults   run the long fault tests'
	@echo 'make versions test the oldest and the newest Python and dependencies'
	@echo 'make fuzz     fuzz the parsers'

crawl: .venv/.runtime
	@exec $(BIN)/webcrawl crawl $${CRAWL_SEEDS:+"$$CRAWL_SEEDS"} $${CRAWL_OUT:+--out "$$CRAWL_OUT"} $(value ARGS)

# More processes than a small machine has cores, since most tests wait for a polite crawl.
test: .venv/.test
	$(BIN)/pytest -n 5 --dist worksteal -rsfE $(value ARGS)

install: .venv/.dev

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

faults: .venv/.test
	$(BIN)/pytest -m slow $(value ARGS)

versions: .venv/.test
	$(BIN)/pytest -m slow tests/deploy/test_versions.py $(value ARGS)

fuzz: .venv/.test
	$(BIN)/python -m tests.fuzz $(value ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("webcrawl needs Python 3.11 or later: add PYTHON=python3.11 to the make command")'
	$(PYTHON) -m venv .venv

# Each stamp file records an install. A larger install also counts as the smaller ones.
.venv/.runtime: $(DEPENDENCY_FILES) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.test: $(DEPENDENCY_FILES) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[test,render]'
	@touch $@ .venv/.runtime

.venv/.dev: $(DEPENDENCY_FILES) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[test,render,dev]'
	@touch $@ .venv/.test .venv/.runtime
