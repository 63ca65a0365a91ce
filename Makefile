# Every target sets up what it needs inside this folder; only Python 3.11 to 3.13 is assumed.
PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint soak setup clean

demo: $(READY)
	@exec $(BIN)/tandem demo

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: $(READY)
	$(BIN)/pytest -m soak -s

setup: $(READY)

clean:
	rm -rf .tools .venv

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

$(READY): pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --python $(PYTHON)
	touch $@
