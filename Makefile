PYTHON ?= python3
OLDEST_PYTHON ?= python3.11
NEWEST_PYTHON ?= python3.14
BIN := .venv/bin
INSTALLED := .venv/installed
DEVELOPING := .venv/installed-dev

.PHONY: install demo test test-slow test-all lint bench wasm reference docs test-pythons

install: $(DEVELOPING)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) tools/install.py
	touch $@

$(DEVELOPING): pyproject.toml constraints.txt
	$(PYTHON) tools/install.py --extras dev
	touch $(INSTALLED) $@

node_modules: package.json package-lock.json
	npm ci --silent
	touch $@

demo: $(INSTALLED)
	run=runs/demo-$$(date +%Y%m%d-%H%M%S) && \
	$(BIN)/okgin train --minutes 1 --out $$run && \
	$(BIN)/okgin evaluate $$run expert --matches 4000

lint: $(DEVELOPING)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	@if command -v npm >/dev/null || [ -n "$$CI" ]; then $(MAKE) --silent node_modules && npm run --silent check; \
	else echo "Skipped the JavaScript checks: they need npm on the PATH."; fi

test: $(DEVELOPING)
	@# While the checks take one core, compile the kernels on the other, or each test process would do it for itself.
	$(BIN)/okgin evaluate search:2:champion champion-1 expert --hands 4 >/dev/null & $(MAKE) lint && wait $$!
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m "not slow"

test-slow: $(DEVELOPING)
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m slow

test-all: test
	$(MAKE) test-slow

bench: $(DEVELOPING)
	$(BIN)/python -m benchmarks.speed

wasm: $(INSTALLED)
	$(BIN)/python -m tools.build_wasm

reference: $(INSTALLED)
	$(BIN)/python -m tools.write_reference

docs: $(DEVELOPING) reference
	$(BIN)/mkdocs build --strict

test-pythons:
	$(OLDEST_PYTHON) tools/install.py .venv-oldest --lowest --extras ray
	.venv-oldest/bin/python -m tools.smoke
	$(NEWEST_PYTHON) tools/install.py .venv-newest
	.venv-newest/bin/python -m tools.smoke
