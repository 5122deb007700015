PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# TensorFlow Privacy needs an old Python and TensorFlow, so it gets an environment of its own.
OLD_PYTHON ?= python3.11
PEER := build/tf-privacy

.PHONY: run test lint check-parity check-wheel install record-methods

run: $(INSTALLED)
	$(BIN)/epsilon-lab

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

check-parity: $(INSTALLED) $(PEER)/installed
	EPSILON_LAB_TF_PRIVACY=$(PEER)/bin/python $(BIN)/pytest \
		tests/training/test_clipping.py::test_a_step_matches_tensorflow_privacy

check-wheel: $(INSTALLED)
	PYTHON=$(PYTHON) .ci/check-wheel

record-methods: $(INSTALLED)
	PYTHONPATH=tests OMP_NUM_THREADS=1 $(BIN)/python -m support.methods $(RELEASE)

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

$(PEER)/installed: .ci/tf-privacy.txt
	$(OLD_PYTHON) -m venv --clear $(PEER)
	$(PEER)/bin/pip install --quiet --no-compile --requirement $<
	$(PEER)/bin/pip install --quiet --no-compile --no-deps tensorflow-privacy==0.9.0
	touch $@
