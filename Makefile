PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	run=runs/demo-$$(date +%Y%m%d-%H%M%S) && \
	$(BIN)/okgin train --minutes 1 --out $$run && \
	$(BIN)/okgin evaluate $$run greedy --matches 4000

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# While mypy takes one core, compile the kernels on the other, or each test process would do it for itself.
	$(BIN)/okgin evaluate champion expert --hands 4 >/dev/null & $(BIN)/mypy && wait $$!
	$(BIN)/pytest --numprocesses 2 --dist worksteal

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.speed
