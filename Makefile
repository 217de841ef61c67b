# Every target sets up what it needs, in .venv, .build and the user's cache folder. Works with GNU make 3.81.

VENV := .venv
BIN := $(VENV)/bin
JOBS ?= 4

export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.build/collections
export ANSIBLE_LOCALHOST_WARNING := false
export ANSIBLE_INVENTORY_UNPARSED_WARNING := false
# ansible-core imports an algorithm that newer releases of cryptography warn about.
export PYTHONWARNINGS ?= ignore:DSA is deprecated
export PATH := $(CURDIR)/$(BIN):$(PATH)
PLAYBOOK := ANSIBLE_STDOUT_CALLBACK=seatrial.k8s.brief $(BIN)/ansible-playbook
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: help setup setup-dev trial test test-full test-guest lint sanity bench docs package galaxy-import python-is-gone

help:
	@sed -n 's/^## //p' $(MAKEFILE_LIST)

# An upgrade of the system can take away the Python that .venv links to.
$(VENV)/.runtime: requirements.txt $(if $(realpath $(BIN)/python),,python-is-gone)
	@tools/make_venv.sh $(VENV) "$(PYTHON)"
	@echo "Installing Ansible and the Python dependencies into $(VENV) ..."
	@$(PIP) 'ansible-core>=2.16' -r requirements.txt
	@touch $@

$(VENV)/.dev: requirements-dev.txt $(VENV)/.runtime
	@echo "Installing the test tools into $(VENV) ..."
	@$(PIP) -r requirements-dev.txt
	@touch $@

setup: $(VENV)/.runtime
	@$(BIN)/python tools/link_collection.py

setup-dev: setup $(VENV)/.dev

## make trial [CHART=path] [VALUES=file] [SCENARIOS=path] [ARGS='-e ...']   try a chart; reports go to reports/
trial: setup
	@$(PLAYBOOK) seatrial.k8s.trial -e "$$($(BIN)/python tools/trial_variables.py)" $(ARGS)

## make test        unit tests, and tests on a real cluster
test: setup-dev
	$(BIN)/pytest -n $(JOBS) --dist worksteal -m "not slow" -q $(ARGS)

## make test-full   those, the slow suites, the Molecule scenarios for operators and hosts, and test-guest
test-full: test
	$(BIN)/pytest -n 2 --dist worksteal -m slow --ignore tests/integration/guest -q $(ARGS)
	molecule/run.sh operator_build operator_redis
	molecule/run.sh hosts
	@$(MAKE) --no-print-directory test-guest ARGS=

## make test-guest  clusters on cgroup v2, in a machine that QEMU emulates
test-guest: setup-dev
	$(BIN)/pytest tests/integration/guest -v --durations=0 $(ARGS)

## make lint        ruff, mypy, import layers, ansible-lint
lint: setup-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.build/collections $(BIN)/lint-imports --no-cache
	$(BIN)/ansible-lint --offline

## make sanity      the ansible-test sanity tests that need no network
sanity: setup-dev
	$(BIN)/python tools/sanity.py

## make bench [BENCH='cluster trial']   measure the speed targets
bench: setup-dev
	@PYTHONPATH=.build/collections:tests $(BIN)/python benchmarks/run.py $(BENCH)

## make docs        write the pages that are generated from the code
docs: setup
	PYTHONPATH=.build/collections $(BIN)/python tools/write_findings_page.py

## make package [REPOSITORY=url]   build the collection's archive into .build; Galaxy requires the repository
package: setup
	$(BIN)/python tools/package.py .build

# galaxy-importer pins versions that the test tools have left behind, so it has a folder of its own. Its ansible-lint
# run would repeat `make lint`.
IMPORTER := .build/galaxy-importer
$(IMPORTER)/.installed: requirements-galaxy.txt $(VENV)/.dev
	@$(PIP) --upgrade --no-deps --target $(IMPORTER) -r requirements-galaxy.txt
	@touch $@

## make galaxy-import   check the archive as Ansible Galaxy does on upload
galaxy-import: setup $(IMPORTER)/.installed
	@rm -f $(IMPORTER)/*.tar.gz
	REPOSITORY="$${REPOSITORY:-https://example.com/seatrial}" $(BIN)/python tools/package.py $(IMPORTER)
	cd $(IMPORTER) && GALAXY_IMPORTER_RUN_ANSIBLE_LINT=false GALAXY_IMPORTER_LOG_LEVEL_MAIN=WARNING \
	  python -m galaxy_importer.main seatrial-k8s-*.tar.gz

include $(wildcard mk/*.mk)
