import json
import shlex

import pytest

from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.cli.main import app
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.imported import imported_key, with_imports
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.packing import pack
from epsilon_lab.engine.report import building
from epsilon_lab.engine.report.approval import SignOff
from epsilon_lab.engine.report.brief import Brief
from epsilon_lab.engine.report.building import build_report
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings

QUICK = ("--model", "linear", "--epochs", "4", "--shadows", "4")
TABLE = (
    "--label",
    "<u>the outcome",
    "--person",
    "patient",
    "--drop=-note",
    "--decimal",
    ",",
    "--type",
    "ward=category",
)


def rerun(call, report, monkeypatch, folder):
    monkeypatch.chdir(folder)
    program, *words = shlex.split(report["command"])
    assert program == "epsilon-lab"
    again = call(*words)
    assert (folder / "report.html").read_text().startswith("<!DOCTYPE html>")
    return again


def test_a_report_with_limits_holds_the_recommendation_and_reruns(call, spreadsheet, tmp_path, monkeypatch):
    arguments = (spreadsheet, *TABLE, "--shadows", "4", "--max-advantage", 0.5, "--min-utility", 0.7)
    arguments += ("--accept", "observed", "--group", "ward")
    earlier = call("estimate", spreadsheet, *TABLE, "--drop", "ward", "--epsilon", 42)
    found = call("recommend", *arguments)
    assert found["reason"].startswith(f"Use ε = {found['epsilon']:g}.")
    report = call("report", *arguments, "--out", tmp_path / "r.json")
    text = (tmp_path / "r.json").read_text()
    assert json.loads(text) == report
    assert (report["format"], report["version"]) == ("epsilon-lab-report", 1)
    assert report["decision"]["epsilon"] == report["guarantee"]["epsilon"] == found["epsilon"]
    assert report["utility"] == found["evidence"]["utility"]
    assert report["guarantee"]["budget"]["epsilon_spent"] <= report["canary"]["claimed_epsilon"] <= found["epsilon"]
    assert report["data"]["unit_of_privacy"].startswith("One person")
    assert (found["train_size"], report["guarantee"]["budget"]["schedule"]["people"]) == (800, 800)
    assert (found["person"], found["inputs"], report["leakage"]["people"]) == ("patient", ["dose", "ward"], 800)
    assert report["train_command"] == found["train_command"] and report["approval"]["models"] == 1
    assert 1.9 < report["guarantee"]["replacing"]["epsilon"] / found["epsilon"] < 2.5
    assert [(each["column"], len(each["groups"])) for each in report["by_group"]] == [("ward", 3), (None, 2)]
    assert report["leakage_without_dp"]["attacks"].keys() == report["leakage"]["attacks"].keys()
    assert "a model trained on 400" in report["stand_ins"]
    assert len(report["leakage"]["attacks"]) == len(report["assumptions"]) == 7

    searched = [run for run in report["tried"] if run["role"] in ("Search", "Fresh run", "Reported")]
    assert sorted(run["epsilon"] for run in searched) == sorted(one["settings"]["epsilon"] for one in found["trials"])
    [other] = [run for run in report["tried"] if run["epsilon"] == 42]
    assert (other["fingerprint"], other["differences"]) == (earlier["fingerprint"], ["other columns or label"])
    [reported] = [run for run in report["tried"] if run["role"] == "Reported"]
    assert reported["advantage"] == report["leakage"]["headline"]["advantage"]
    assert (report["decision"]["accept"], report["decision"]["groups"]) == ("observed", ["ward"])
    assert "secret" not in text
    assert not any(attack["roc"] or attack["histogram"] for attack in report["leakage"]["attacks"].values())

    again = rerun(call, report, monkeypatch, spreadsheet.parent)
    assert {**again, "created": 0} == {**report, "created": 0}
    assert "secret" not in (spreadsheet.parent / "report.html").read_text()


def test_a_report_without_limits_or_dp_claims_nothing_and_reruns(call, tmp_path, monkeypatch):
    settings = ("--epsilon", "none", "--recipe", "classic", "--train-size", 100, "--l2", 0, "--balance", "--seed", 3)
    report = call("report", "digits", *QUICK, *settings, "--out", tmp_path / "r.html")
    assert (report["guarantee"], report["canary"], report["decision"]["epsilon"]) == (None, None, None)
    assert (report["approval"]["approved"], report["train_command"], report["ledger"]) == (False, None, None)
    assert "recommends nothing" in (tmp_path / "r.html").read_text()
    again = rerun(call, report, monkeypatch, tmp_path)
    assert (again["training"], again["leakage"]) == (report["training"], report["leakage"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("recommend digits --max-advantage 5 --min-utility 0.9", "5% is 0.05"),
        ("recommend digits --max-advantage 0.1 --min-utility nan", "--min-utility cannot be nan"),
        ("recommend digits --max-advantage 0.1 --min-utility 0.9 --epsilon 1", "leave out --epsilon"),
        ("report digits --max-advantage 0.1 --out r.html", "--min-utility is missing"),
        ("recommend digits --max-advantage 0.1 --min-utility 0.9 --min-auc 0.9", "only one of"),
        ("report digits --out nowhere/r.html", "a folder that exists"),
        ("report rows.csv --out ./rows.csv", "would overwrite the data"),
        ("report digits --out r.html --review-by 2020-01-01", "has passed"),
        ("report digits --out r.html --reviewer " + "x" * 121, "Shorten it to 120"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("a,b")
    with pytest.raises(InputError, match=message):
        app(arguments.split(), standalone_mode=False)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"rows.csv": "a,b"}


def test_a_report_in_doubt_gives_no_epsilon_and_status_3(call, tmp_path, monkeypatch, spreadsheet):
    monkeypatch.setattr(building, "with_groups", lambda leakage: leakage.replace(above_ceiling=True))
    out, limits = tmp_path / "r.json", ("--max-advantage", "0.5", "--min-utility", "0.7")
    assert (
        app(["report", str(spreadsheet), *TABLE, "--shadows", "4", *limits, "--out", str(out)], standalone_mode=False)
        == 3
    )
    decision = json.loads(out.read_text())["decision"]
    assert (decision["outcome"], decision["epsilon"], decision["in_doubt"]) == ("in doubt", None, True)
    assert not json.loads(out.read_text())["approval"]["approved"]


def test_a_report_on_imported_results_says_not_to_sign_it(call, server, tmp_path):
    call("report", "digits", *QUICK, "--out", tmp_path / "r.json")
    here = Lab(server.home)
    card = here[Describe(source=CATALOGUE["digits"].source)]
    case = Brief(Experiment(data=card, settings=Settings(model="linear", epochs=4)), shadows=4)
    there = Lab(tmp_path / "other")
    for task in case.tasks(here):
        there.store.put_packed(imported_key(task), pack(task, here[task]))
    assert build_report(with_imports(there), case, SignOff()).decision.cautions[0].startswith("Do not sign")
    assert "Do not sign" not in str(build_report(with_imports(here), case, SignOff()).decision.cautions)
