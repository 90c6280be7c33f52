PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install demo test lint packages lowest lock

install: $(READY)

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

demo: $(READY)
	$(BIN)/kglink demo

# Three workers keep two cores busy, since tests wait for servers and the disk. More threads would only wait for each other.
# The tests start many processes, which may not be allowed to keep the bytecode themselves.
test: $(READY)
	$(BIN)/python -m compileall -q kglink
	POLARS_MAX_THREADS=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 3 --dist loadfile --no-loadscope-reorder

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

# The tests, with each dependency at its lower bound. The rest, and any named in EXCEPT, are borrowed from .venv.
lowest: $(READY)
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	site='import site; print(site.getsitepackages()[0])'; \
	$(BIN)/python -m venv "$$scratch"; \
	echo "import site; site.addsitedir('$$($(BIN)/python -c "$$site")')" > "$$("$$scratch/bin/python" -c "$$site")/borrowed.pth"; \
	sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\(.*\)",$$/\1==\2/p' pyproject.toml \
		| grep -v -e '^$$' $(EXCEPT:%=-e '^%==') > "$$scratch/lowest.txt"; \
	"$$scratch/bin/pip" install --quiet --only-binary :all: --requirement "$$scratch/lowest.txt"; \
	PATH="$(abspath $(BIN)):$$PATH" "$$scratch/bin/python" -m pytest -q $(TESTS)

# Pins what .venv holds. A build tag such as +cpu is dropped, since it differs between machines.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > requirements.lock
