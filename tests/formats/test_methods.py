"""A stored result is used for as long as its key is, so an output must not change under the same version."""

import ast
import inspect
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from epsilon_lab.engine.kinds import KINDS
from epsilon_lab.engine.training import recipes
from support.method_cases import EXEMPT, Bench, default_recipes
from support.methods import RECORDING, digest, is_alike, is_recorded, measure, record, refusals

ENGINE = Path(__file__).parents[2] / "epsilon_lab" / "engine"


@pytest.fixture
def recorded():
    return json.loads(RECORDING.read_text())


def test_no_output_changes_without_its_version(recorded):
    found = measure()
    assert not list(refusals(recorded, found))
    unrecorded = [
        kind
        for kind in found | recorded
        if not (kind in found and kind in recorded and is_recorded(recorded[kind], found[kind]))
    ]
    assert not unrecorded, "run: make record-methods"


def test_every_kind_is_known_by_name_and_recorded_or_exempt(recorded):
    """In a new process, since this one has imported whatever its tests use."""
    script = "from epsilon_lab.engine.kinds import KINDS; print(*KINDS)"
    known = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    nodes = (node for path in ENGINE.rglob("*.py") for node in ast.parse(path.read_text(encoding="utf-8")).body)
    for node in (node for node in nodes if isinstance(node, ast.ClassDef)):
        if {ast.unparse(base).partition("[")[0] for base in node.bases} & {"Task", *known}:
            assert node.name in known, "import its module in engine/kinds.py"
    runnable = {name for name in known if not inspect.isabstract(KINDS[name])}
    assert runnable - recorded.keys() == set().union(*EXEMPT.values()), "see tests/support/method_cases.py"


def test_a_changed_default_recipe_is_noticed(recorded, monkeypatch):
    monkeypatch.setattr(recipes, "DEFAULT_TRAIN_SIZE", 9000)
    outputs = recorded["TrainModel"]["outputs"]
    assert not any(is_alike(outputs[name], digest(found)) for name, found in default_recipes(Bench()))


def test_rounding_is_no_change_but_one_number_or_their_order_is():
    values = np.random.default_rng(0).standard_normal(1000)
    assert is_alike(digest(values), digest(values.astype(np.float32) * np.float32(1 + 1e-6)))
    for changed in (values + 0.01 * (np.arange(1000) == 7), values[::-1], values[1:]):
        assert not is_alike(digest(values), digest(changed))


def test_a_change_is_recorded_only_under_a_version_that_was_never_released(tmp_path):
    def kind(version, output, needs=1):
        return {"Kind": {"version": version, "needs": {"Other": needs}, "outputs": {"": digest(output)}}}

    path = tmp_path / "methods.json"
    path.write_text("{}")
    record(path, kind(1, 0.1))
    record(path, kind(1, 0.2), release=True)
    for refused in (kind(1, 0.3), kind(1, 0.2, needs=2)):
        with pytest.raises(SystemExit, match="Set its method_version to 2"):
            record(path, refused)
    record(path, kind(2, 0.3))
    record(path, kind(2, 0.4))
    with pytest.raises(SystemExit, match="to 2"):
        record(path, kind(1, 0.4))
