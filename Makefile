PYTHON ?= python3
BIN := .venv/bin
SOURCE_FOLDERS := $(shell find service spaces search trainables -type d -not -name __pycache__)

.PHONY: install demo test lint bench constraints

install: .venv/.linked

.venv/.dependencies: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --requirement pyproject.toml --extra dev
	touch $@

# The editable install links each file, so a new file needs it again. This step is offline.
.venv/.linked: .venv/.dependencies $(SOURCE_FOLDERS)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --offline --no-deps --no-build-isolation \
		--reinstall --config-setting editable_mode=strict --editable .
	touch $@

demo: install
	$(BIN)/swarmsift run wdbc

test: install
	$(BIN)/pytest $(PYTEST_ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: install
	$(BIN)/python -m benchmarks.candidates
	$(BIN)/python -m benchmarks.workers
	$(BIN)/python -m benchmarks.searchers

constraints:
	echo uv | $(BIN)/uv pip compile --quiet pyproject.toml - --extra dev --universal \
		--python-version 3.11 --no-header --no-annotate > constraints.txt
