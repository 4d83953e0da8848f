PYTHON ?= python3
BIN := .venv/bin

.PHONY: install dev demo test lint translations

install: .venv/.installed

dev: .venv/.installed-dev

demo: install
	MANYVOICES_HOME="$${MANYVOICES_HOME:-.demo}" $(BIN)/manyvoices serve --demo --port $(or $(PORT),8000)

test: dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist worksteal $(if $(ALL),,-m 'not slow') $(ARGS)

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DATABASE_URL= MANYVOICES_HOME=.venv $(BIN)/manyvoices makemigrations --check --dry-run

# Compiles every gettext catalogue. The .mo files are committed, so installing needs no build step.
translations: dev
	$(BIN)/python -c 'import sys, polib; [polib.pofile(po).save_as_mofile(po[:-2] + "mo") for po in sys.argv[1:]]' \
		$(wildcard annotation/locale/*/*/*.po methods/*/locale/*/*/*.po)

.venv/.installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Manyvoices needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable .
	@# Compiles the modules that are used. Compiling all of them would take 100 MB more.
	PYTHONDONTWRITEBYTECODE= $(BIN)/manyvoices --help >/dev/null
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -c 'import manyvoices_site.wsgi, manyvoices_site.urls, matplotlib.figure, scipy.stats'
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet $(PIP_OPTIONS) --requirement requirements-dev.txt
	touch $@
