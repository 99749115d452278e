PYTHON ?= python3
BIN := .venv/bin
SOURCE_FOLDERS := $(shell find service spaces search trainables -type d -not -name __pycache__)

.PHONY: install environments demo test test-cluster test-docker test-services test-versions lint docs bench quality papers report-picture wheel constraints

install: .venv/.linked

.venv/.dependencies: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --requirement pyproject.toml --all-extras
	touch $@

# The editable install links each file, so a new file needs it again. This step is offline.
.venv/.linked: .venv/.dependencies $(SOURCE_FOLDERS)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --offline --no-deps --no-build-isolation \
		--reinstall --config-setting editable_mode=strict --editable .
	$(BIN)/python -m compileall -q build/__editable__*
	touch $@

demo: install
	$(BIN)/swarmsift run wdbc

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal $(PYTEST_ARGS)

# The newest libraries, the oldest, and a saved model's own. They hold a copy of the source, so they are built anew.
environments: install
	.ci/environments

# These need root and the system packages that .ci/run installs.
test-cluster: install
	.ci/isolated $(BIN)/pytest tests/cluster $(PYTEST_ARGS)

test-docker: install
	.ci/docker-engine
	.ci/docker-images
	.ci/isolated $(BIN)/pytest tests/docker $(PYTEST_ARGS)

test-services: environments
	.ci/isolated $(BIN)/pytest tests/services $(PYTEST_ARGS)

test-versions: environments
	.ci/isolated .ci/test-versions $(PYTEST_ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Built anew each time, since Sphinx checks only the links of pages that it reads.
docs: install
	rm -rf build/site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/site
	@echo "Open build/site/index.html"

DATA ?= data
SEEDS ?= 10

bench: install
	$(BIN)/python -m benchmarks.candidates --data "$(DATA)"
	$(BIN)/python -m benchmarks.commands --data "$(DATA)"
	$(BIN)/python -m benchmarks.comparison
	$(BIN)/python -m benchmarks.workers
	$(BIN)/python -m benchmarks.growth
	$(BIN)/python -m benchmarks.driver
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.long_tables flights

quality: install
	$(BIN)/python -m benchmarks.quality --data "$(DATA)" $(QUALITY_ARGS)

papers: install
	$(BIN)/python -m benchmarks.papers "$(DATA)" --seeds $(SEEDS)

report-picture: install
	$(BIN)/python docs/report_picture.py

# Built from a source archive, so that nothing stale in build/ gets in.
wheel: install
	rm -rf dist
	$(BIN)/uv build --quiet --offline --no-build-isolation --python $(BIN)/python
	cp constraints.txt dist/

# Keeps the pins that still fit. Delete the file first to upgrade them all.
constraints:
	echo uv | $(BIN)/uv pip compile --quiet pyproject.toml - --all-extras --universal \
		--python-version 3.11 --no-header --no-annotate --output-file constraints.txt
