PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
LAB := $(BIN)/python -m tests.lab
export PATH := $(BIN):$(PATH)

.PHONY: test lint unit integration molecule demo bench check-release sanity docs

test: lint unit integration

lint: .venv/ready
	ruff check
	ruff format --check
	mypy
	set -e; for name in proof client; do python tools/print_script.py $$name | deno lint --quiet --ext=js -; done
	PYTHONPATH=playbooks/collections lint-imports
	ANSIBLE_COLLECTIONS_PATH=playbooks/collections ansible-lint
	antsibull-changelog lint-changelog-yaml changelogs/changelog.yaml

unit: .venv/ready
	pytest -q -n 2

integration: .venv/ready
	$(LAB) pytest -q -n 3 --dist loadgroup tests/integration $(ARGS)

molecule: .venv/ready
	$(LAB) pytest -q -n 2 tests/integration/test_molecule.py $(ARGS)

demo: .venv/ready
	@$(LAB) --small python -m tests.lab.demo

bench: .venv/ready
	$(LAB) --small --peers --disk python -m benchmarks $(ARGS)

check-release: .venv/ready
	$(LAB) --small --release $(or $(RELEASE),$(error Name it: make check-release RELEASE=2026.9.6)) \
		python -m tests.lab.conformance $(RELEASE)

# The whole suite, on the built collection, for the latest ansible-core.
# `make integration` runs the part that needs no download.
sanity: .venv/ready
	set -e; folder=$$(mktemp -d); trap 'rm -rf "$$folder"' EXIT; \
	ansible-galaxy collection build --output-path "$$folder"; \
	ansible-galaxy collection install --force -p "$$folder" "$$folder"/*.tar.gz; \
	cd "$$folder/ansible_collections/openclaw_ops/sandbox" && ansible-test sanity $(ARGS)

docs: .venv/ready
	python tools/reference.py > docs/reference.md
	python -m tools.role_docs
	antsibull-changelog generate

.venv/ready: pyproject.toml
	@$(PYTHON) -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 15))' 2>/dev/null || \
		{ echo "Install Python 3.15 or later, or set PYTHON to its path."; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade --editable '.[dev]'
	@touch $@
