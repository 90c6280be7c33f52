PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install demo test lint packages lock

install: $(READY)

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

demo: $(READY)
	$(BIN)/kglink demo

test: $(READY)
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# A wheel and an install from the git URL must each run the demo outside the checkout. Both borrow .venv's libraries.
packages: $(READY)
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir "$$scratch" .; \
	for package in "$$scratch"/*.whl "git+file://$(CURDIR)"; do \
		$(BIN)/pip install --quiet --no-deps --upgrade --target "$$scratch/site" "$$package"; \
		(cd "$$scratch" && PYTHONPATH=site site/bin/kglink demo | grep Dracula); \
	done

# Pins what .venv holds. A build tag such as +cpu is dropped, since it differs between machines.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > requirements.lock
