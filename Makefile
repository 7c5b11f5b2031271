PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt
SOURCE := consumers fashiondna infra pipeline producers schemas trainer
FAULTS := tests/fashiondna/test_faults.py
OUTSIDE := tests/fashiondna/test_outside_servers.py
# A folder with the public data sets that docs/speed.md names.
DATA ?= ../shared/data

.PHONY: install demo stores test test-system test-parts test-faults test-outside test-slow lint bench schemas constraints

install: .venv/installed

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "FashionDNA needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q $(SOURCE)
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	touch $@

# The Milvus server and SeaweedFS, for `test-outside` and the benchmarks. Needs micromamba.
stores: .venv/stores/installed

.venv/stores/installed: | $(BIN)/uv
	micromamba create --quiet --yes --prefix "$(CURDIR)/.venv/stores" --channel conda-forge seaweedfs
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/stores/milvus
	$(BIN)/uv pip install --quiet --python .venv/stores/milvus milvus==2.3.5
	ln -sf ../milvus/bin/milvus-server .venv/stores/bin/
	touch $@

# CATALOG=path uses your own catalogue or photo folder.
demo: install
	$(BIN)/fashiondna demo $(if $(CATALOG),"$(CATALOG)")

# Side by side, since the tests of a running system mostly wait. After `make stores`, also on outside servers.
test: .venv/installed-dev
	@$(MAKE) --no-print-directory --jobs 2 --keep-going --output-sync test-system test-parts test-faults \
		$(if $(wildcard .venv/stores/installed),test-outside)

test-system: .venv/installed-dev
	$(BIN)/pytest tests/fashiondna -m "not slow" --ignore $(OUTSIDE) --ignore $(FAULTS)

test-parts: .venv/installed-dev
	nice -n 15 $(BIN)/pytest tests --ignore tests/fashiondna

test-faults: .venv/installed-dev
	$(BIN)/pytest $(FAULTS) -m "not slow"

test-outside: .venv/installed-dev stores
	$(BIN)/python -m benchmarks.isolated pytest $(OUTSIDE)

test-slow: .venv/installed-dev
	$(BIN)/pytest tests/fashiondna -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	$(BIN)/python -m benchmarks.embed $(DATA)
	$(BIN)/python -m benchmarks.stream $(DATA)

schemas: install
	$(BIN)/python -m schemas.export

constraints: | $(BIN)/uv
	echo uv | $(BIN)/uv pip compile --quiet pyproject.toml - --extra dev --python $(BIN)/python \
		--no-header --no-annotate --output-file constraints.txt
