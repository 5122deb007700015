"""Every example in docs/python.md runs as it is written."""

import inspect
import re
from pathlib import Path

import pytest

import epsilon_lab
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.tables.stored import stored_data

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
[WITH_OPACUS] = [each for each in EXAMPLES if "opacus" in each]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder, names, results = tmp_path_factory.mktemp("examples"), {}, []
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("EPSILON_LAB_HOME", str(folder / "home"))
        for example in (each for each in EXAMPLES if each != WITH_OPACUS):
            exec(example, names)
            results.append(names["result"].to_dict())
    return folder, names, results


def test_the_examples_do_what_the_page_says(ran):
    folder, names, (fresh, fitted, _, keras, compared, *_) = ran
    assert names["gap"]["low"] < names["gap"]["value"] < names["gap"]["high"]
    assert "Over the limit of 10 points" in (folder / "audit.html").read_text("utf-8")
    assert (fresh["members"], fresh["shadows"], fitted["train_size"], fitted["members"]) == (221, 8, 265, 177)
    current, regularised, *_, private = compared["remedies"]
    assert [each["kind"] for each in compared["remedies"]] == ["current", "regularised", "rounded", "labels", "dp"]
    assert current["headline"] == fitted["headline"]["advantage"]
    assert regularised["worst_leakage"] < current["worst_leakage"] / 2
    assert (private["basis"], round(private["worst_leakage"], 2)) == ("proven", 0.11)
    assert [data.name for data in stored_data(Lab(folder / "home"))] == ["Audit of XGBClassifier on your data"]
    assert keras["train_accuracy"] > 0.9 and keras["leak_detected"]
    assert 30 < names["error"] < 70 and names["ranges"][-1].startswith("over ")
    assert (names["chances"].shape, names["expected"].shape) == ((5, 2), (5,)) and "in pairs" in names["why"]


def test_every_public_name_and_argument_is_described():
    named = {*epsilon_lab.__all__, *(name for name in vars(epsilon_lab.AuditResult) if not name.startswith("_"))}
    for function in (epsilon_lab.audit, epsilon_lab.train, epsilon_lab.load):
        named |= inspect.signature(function).parameters.keys() - {"settings"}
    assert not [name for name in named if not re.search(rf"[`(]{name}[`(=)]", PAGE)]


def test_the_example_with_opacus(ran):
    pytest.importorskip("opacus", reason="PyTorch and Opacus are not among the project's dependencies")
    exec(WITH_OPACUS, ran[1])
    assert not ran[1]["claim"]["refuted"]
