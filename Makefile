# Each task is a function in tools/tasks.py, which also runs without make.
PYTHON ?= python3
TASKS := install demo lint test test-slow test-all test-system test-windows test-windows-short test-arm test-versions \
	bench wasm reference docs

.PHONY: $(TASKS)
.NOTPARALLEL:

$(TASKS):
	$(PYTHON) tools/tasks.py $@
