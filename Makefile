PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# mypy finds a package by its folder's name, so it is shown the source under the installed name.
TYPED := build/typed/epsilon_lab

.PHONY: run test lint check-wheel install record-methods

run: $(INSTALLED)
	$(BIN)/epsilon-lab

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p $(TYPED) && ln -sf $(addprefix ../../../,app.py engine pages ui) $(TYPED)
	MYPYPATH=$(dir $(TYPED)) $(BIN)/mypy -p epsilon_lab

# After raising a task's method_version. For a release, add RELEASE=--release.
record-methods: $(INSTALLED)
	PYTHONPATH=tests $(BIN)/python -m support.methods $(RELEASE)

check-wheel: $(INSTALLED)
	PYTHON=$(PYTHON) .ci/check-wheel

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
