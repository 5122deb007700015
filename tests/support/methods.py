"""What every kind of task computes, against its recording. `make record-methods` records it anew.

That refuses an output that changed while its released `method_version` did not.
"""

import hashlib
import json
import math
import sys
import tempfile
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from epsilon_lab.engine.kinds import KINDS
from epsilon_lab.engine.records import records_in
from support.method_cases import Bench, cases, default_recipes

RECORDING = Path(__file__).parents[1] / "formats" / "methods.json"
# Per number, relative for large ones. Training is in float32, and its rounding differs between processors.
TOLERANCE = 1e-4
# A time, and the weights, which some libraries keep as bytes. The outputs of a model stand for them.
UNSTEADY = ("seconds", "parameters")


def digest(value):
    """A hash of all but the floats, their count, and two sums of them that rounding hardly moves."""
    floats = []

    def skeleton(value):
        if isinstance(value, BaseModel):
            # So a field that is added later does not count until it is used.
            fields = type(value).model_fields
            value = {name: part for name, part in value if not (is_plain(part) and part == fields[name].default)}
        if isinstance(value, dict):
            return {str(name): skeleton(value[name]) for name in sorted(value) if name not in UNSTEADY}
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            floats.extend(value.ravel().tolist())
            return value.shape
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, list | tuple):
            return [skeleton(part) for part in value]
        return floats.append(value) if isinstance(value, float) else value

    exact = hashlib.sha256(json.dumps(skeleton(value)).encode()).hexdigest()[:12]
    tamed = np.arcsinh(np.nan_to_num(floats, nan=-99, posinf=1e9, neginf=-1e9))
    return [
        exact,
        len(floats),
        round(float(tamed.sum()), 6),
        round(float(tamed @ np.sin(np.arange(len(floats)) ** 2)), 6),
    ]


def is_plain(value):
    return not isinstance(value, np.ndarray) and not any(records_in(value))


def is_alike(one, other):
    allowed = TOLERANCE * math.sqrt(one[1])
    return one[:2] == other[:2] and np.allclose(one[2:], other[2:], rtol=0, atol=allowed)


def measure():
    """By kind: its version, those of the kinds that it builds on, and its outputs by case."""
    bench, found = Bench(), {}

    def entry(kind):
        return found.setdefault(kind, {"version": KINDS[kind].method_version, "needs": {}, "outputs": {}})

    with tempfile.TemporaryDirectory() as folder:
        for name, task in cases(bench, folder):
            kind = entry(type(task).__name__)
            kind["outputs"][name] = digest(bench.run(task))
            # The key follows a task that this one holds, and the data's fingerprint.
            held = {type(each) for each in records_in(task)}
            needed = {type(need) for need in task.needs(bench)} - held
            kind["needs"] |= {each.__name__: each.method_version for each in sorted(needed, key=str)}
    entry("TrainModel")["outputs"] |= {name: digest(recipes) for name, recipes in default_recipes(bench)}
    return found


def changes(old, new):
    """What differs between two recordings of one kind, where both have it."""
    for kind in old["needs"].keys() & new["needs"].keys():
        if old["needs"][kind] != new["needs"][kind]:
            yield f"it builds on {kind}, whose version changed"
    for case in old["outputs"].keys() & new["outputs"].keys():
        if not is_alike(old["outputs"][case], new["outputs"][case]):
            yield f"its output changed ({case})".removesuffix(" ()")


def refusals(recorded, found):
    for kind in sorted(recorded.keys() & found.keys()):
        old, new = recorded[kind], found[kind]
        reasons = sorted(changes(old, new)) or ["its version went back"] * (new["version"] < old["version"])
        if reasons and new["version"] <= old["released"]:
            yield f"{kind}: {reasons[0]}. Set its method_version to {old['released'] + 1}, or old results pass for new."


def is_recorded(old, new):
    same_cases = all(old[part].keys() == new[part].keys() for part in ("needs", "outputs"))
    return same_cases and old["version"] == new["version"] and not any(changes(old, new))


def record(path, found, *, release=False):
    """One line per kind. `released` is the highest version that users have, or 0."""
    recorded = json.loads(path.read_text())
    if refused := list(refusals(recorded, found)):
        raise SystemExit("\n".join(refused))
    lines = []
    for kind, new in sorted(found.items()):
        old = recorded.get(kind)
        kept = old if old and is_recorded(old, new) else new  # Rounding alone changes no line.
        released = new["version"] if release else old["released"] if old else 0
        lines.append(f"{json.dumps(kind)}: {json.dumps(kept | {'released': released})}")
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record(RECORDING, measure(), release="--release" in sys.argv)
