PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-install test-action test-runtimes test-node test-git test-producers conformance lint docs generate setup

demo: setup
	$(BIN)/python examples/demo.py

# Compiled first: under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile the package again.
test: setup
	$(BIN)/python -m compileall -q proto_guard
	$(BIN)/python -m pytest -q -n auto

# Installs the product as pip, pre-commit and the Action do, so it needs a package index.
test-install: setup
	$(BIN)/python -m pytest -q tests_apart/install

# Runs the workflow that `init` writes with nektos act. It needs Linux, act, the right to `unshare -n` and a package index.
test-action: setup
	$(BIN)/python -m pytest -q -rs tests_apart/action

# Builds a virtual environment for each major version of protobuf, so it needs a package index.
test-runtimes: setup
	$(BIN)/python -m pytest -q tests_apart/runtimes

# Installs the oldest git that is supported, with micromamba.
test-git: setup
	$(BIN)/python -m pytest -q tests_apart/git

# Runs the recipes of docs/real-data.md. It needs curl, micromamba and a package index.
test-producers: setup
	$(BIN)/python -m pytest -q tests_apart/producers

test-node: setup
	$(BIN)/python -m pytest -q tests_apart/node

# Installs the toolchains of Go, Java, C++, C#, TypeScript and gRPC into conformance/.toolchains.
EDITS ?= 2000
conformance: setup
	$(BIN)/python -m conformance.names --edits $(EDITS)
	$(BIN)/python -m conformance.names --edits $(EDITS) --focus csharp
	$(BIN)/python -m conformance.names --edits $(EDITS) --focus stubs
	$(BIN)/python -m conformance.data
	$(BIN)/python -m conformance.managed
	$(BIN)/python -m conformance.gogo --edits $(EDITS)
	$(BIN)/python -m conformance.nanopb --edits $(EDITS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: setup
	$(BIN)/proto-guard rules --format markdown > docs/reference/rules.md
	$(BIN)/python docs/write_commands.py > docs/reference/commands.md
	$(BIN)/python docs/draw_refused_commit.py > docs/refused.svg

generate: setup
	$(BIN)/python examples/generate_agent_code.py
	$(BIN)/python examples/generate_format_descriptor.py

setup: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[dev]"
	touch $@
