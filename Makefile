# Every target sets up what it needs inside this folder; only Python 3.11 to 3.13 is assumed.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
READY := .venv/.ready
SOAK := $(BIN)/pytest -m soak -s --durations=0 --durations-min=30

.PHONY: demo test lint soak soak-endurance soak-faults soak-others setup peers clean

demo: $(READY)
	@exec $(BIN)/tandem demo

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Endurance mostly waits. The other two take turns beside it, or each would spoil the other's times.
soak: $(READY)
	@$(MAKE) --jobs=2 --keep-going --output-sync --no-print-directory \
		soak-endurance soak-faults soak-others

soak-endurance: $(READY)
	$(SOAK) tests/faults/test_endurance.py

soak-faults: $(READY)
	$(SOAK) tests/faults --ignore=tests/faults/test_endurance.py

soak-others: $(READY)
	$(SOAK) --ignore=tests/faults

setup: $(READY)

# The other trackers of `tandem bench`, in an environment of their own.
peers: | $(UV)
	$(UV) venv --clear --python $(PYTHON) .tools/peers
	$(UV) pip install --python .tools/peers --no-deps -r lab/bench/peers/requirements.txt -e .

clean:
	rm -rf .tools .venv

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

$(READY): pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --compile-bytecode --python $(PYTHON)
	touch $@
