"""Releasing and scoring through files, as two separate clients would."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from epsilon_lab.engine.aggregation.files import parse_schema, read_release
from epsilon_lab.engine.cli.main import app
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.ledger.book import FILE_NAME


@pytest.fixture
def run(tmp_path, monkeypatch, repeatable_noise):
    monkeypatch.setenv("EPSILON_LAB_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inbox").mkdir()

    def command(line):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in line else result.stdout

    return command


@pytest.fixture
def release(run, tmp_path, churn_csv, schema_file):
    def make(shop, rows=500, epsilon=1, options=""):
        if not (table := tmp_path / f"{shop}.csv").exists():
            table.write_text(churn_csv({shop: rows}, seed=list(shop.encode())))
        options += f" --epsilon {epsilon} --out inbox/{shop}.json --json"
        return run(f"release {shop}.csv --schema schema.json {options}")

    return make


def test_a_release_holds_only_the_agreed_fields(release, tmp_path):
    release("calm")
    written = json.loads((tmp_path / "inbox/calm.json").read_text())
    assert set(written) == {"version", "weights", "mechanism", "epsilon", "rows", "l2", "noise_scale", "schema"}
    assert (written["rows"], written["epsilon"], written["schema"]["base_rate"]) == (500, 1, 0.3)


def test_epsilon_adds_up_over_the_same_rows_however_they_are_saved(run, release, tmp_path):
    assert release("x", epsilon=0.1)["epsilon_total"] == 0.1
    rows = pd.read_csv(tmp_path / "x.csv").sample(frac=0.8, random_state=0)
    rows.assign(note="new").iloc[:, ::-1].to_csv(tmp_path / "resaved.csv", sep=";", decimal=",", index=False)
    run("cache --delete all --clear")
    again = release("resaved", epsilon=0.2)
    assert (again["releases"], again["epsilon_total"]) == (2, 0.3)
    other = release("y", epsilon=1)
    assert (other["epsilon_total"], other["epsilon_all_tables"]) == (1, 1.3)
    assert "ε = 0.8 in 3 releases" in run("release x.csv --schema schema.json --epsilon 0.5 --out inbox/x.json")


@pytest.mark.parametrize("content", ["{", '{"version": 4}'])
def test_nothing_is_released_while_the_ledger_is_unreadable(release, tmp_path, content):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / FILE_NAME).write_text(content)
    with pytest.raises(InputError, match="Restore it"):
        release("x")
    assert not list((tmp_path / "inbox").iterdir())
    assert (tmp_path / "home" / FILE_NAME).read_text() == content


def test_a_failed_release_costs_nothing_and_overwrites_nothing(run, release):
    release("x")
    for out, cause in (("x.csv", "left alone"), ("nowhere/x.json", "Cannot write"), ("inbox", "Cannot write")):
        with pytest.raises(InputError, match=cause):
            run(f"release x.csv --schema schema.json --epsilon 1 --out {out}")
    with pytest.raises(InputError, match="Epsilon cannot be"):
        release("x", epsilon=0)
    assert release("x")["epsilon_total"] == 2


def test_a_person_counts_once(release):
    assert release("x", options="--person shop")["rows"] == 1


def test_a_column_that_names_people_is_used_unless_refused(release, tmp_path, churn_csv):
    header, *rows = churn_csv({"x": 500}).splitlines()
    lines = [f"customer_id,{header}", *(f"C{number // 5},{row}" for number, row in enumerate(rows))]
    (tmp_path / "x.csv").write_text("\n".join(lines))
    found, refused = release("x"), release("x", options="--person none")
    assert [(each["rows"], each["unit"]) for each in (found, refused)] == [(100, "person"), (500, "row")]


def test_a_newcomer_predicts_better_with_releases(run, release, tmp_path, churn_csv):
    for shop in "xyz":
        release(shop, rows=2000, epsilon=5)
    release("new", rows=30)
    (tmp_path / "later.csv").write_text(churn_csv({"new": 2000}))
    later = pd.read_csv(tmp_path / "later.csv")
    later.drop(columns="left").to_csv(tmp_path / "later.csv", index=False)
    scored = run("score new.csv --releases inbox --predict later.csv --out chances.csv --json")
    assert scored["releases"] == ["x.json", "y.json", "z.json"]
    best = roc_auc_score(later["left"] == "yes", later[list("abcde")] @ np.array([1, -1, 0.5, 0.5, -0.5]))
    assert roc_auc_score(later["left"] == "yes", pd.read_csv("chances.csv")["probability"]) > best - 0.03
    assert "not private" in run("score new.csv --releases inbox --out chances.csv")
    assert len(pd.read_csv("chances.csv")) == 30
    with pytest.raises(InputError, match="left alone"):
        run("score new.csv --releases inbox --out new.csv")


def test_a_blank_row_keeps_its_number_among_the_predictions(run, release, tmp_path):
    release("x", rows=60), release("y", rows=60)
    (tmp_path / "new.csv").write_text("a,b,c,d,e,f,plan\n9,0,0,0,0,0,pro\n,,,,,,\n-9,0,0,0,0,0,pro\n")
    run("score x.csv --releases inbox --predict new.csv --out chances.csv")
    first, blank, last = pd.read_csv("chances.csv", index_col="row").probability.loc[[1, 2, 3]]
    assert first > last and np.isnan(blank)


def test_a_release_takes_its_person_from_the_description(run, release, tmp_path, churn_csv):
    header, *rows = churn_csv({"x": 100}).splitlines()
    lines = [f"{header},employee_id,customer_id", *(f"{row},E{n % 23},C{n // 4}" for n, row in enumerate(rows))]
    (tmp_path / "x.csv").write_text("\n".join(lines))
    with pytest.raises(InputError, match="“employee_id” and “customer_id” may name people"):
        release("x")
    run("describe x.csv --label left --person customer_id --out spec.json")
    assert release("x", options="--spec spec.json")["rows"] == 25


def test_another_schema_or_kind_of_noise_is_refused_by_name(run, release, schema_file):
    release("x"), release("y"), release("z", options="--mechanism bolt-on")
    with pytest.raises(InputError, match=r"Refused “x\.json” and “y\.json”.*cannot be mixed"):
        run("score x.csv --releases inbox")
    schema_file.write_text(schema_file.read_text().replace('"scale": 1', '"scale": 2', 1))
    release("z")
    with pytest.raises(InputError, match=r"Refused “z\.json”.*“Churn”.*“numbers”"):
        run("score x.csv --releases inbox")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2, "more": 1}, "newer Epsilon Lab"),
        ({"weights": [1, 2]}, "2 weights where its schema needs 9"),
        ({"weights": [float("nan")] * 9}, "“weights”, item 1"),
        ({"noise_scale": 0}, "“noise_scale”"),
        ({"labels": []}, "no such field"),
    ],
)
def test_a_damaged_release_is_refused(release, tmp_path, change, cause):
    release("x", rows=20)
    path = tmp_path / "inbox/x.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=f"“x.json”.*{cause}"):
        read_release(path)


def test_schemas_are_read_as_people_write_them(schema_file):
    text = schema_file.read_text()
    assert parse_schema(text.encode("utf-16"), "s") == parse_schema(text.encode("utf-8-sig"), "s")
    assert parse_schema(text.replace('"yes"', "1").encode(), "s").positive == "1"
    for old, new, cause in (
        ("0.3", "null", "needs a base_rate"),
        ("0.3", "30", "less than 1"),
        ('"b"', '"A"', "listed twice"),
        ('"b"', '"left"', "listed twice"),
        ("]}]}", "]}],}", "line 1"),
    ):
        with pytest.raises(InputError, match=cause):
            parse_schema(text.replace(old, new).encode(), "s")


def test_aggregate_gives_the_keys_that_scripts_rely_on(run, tmp_path, churn_csv, schema_file):
    (tmp_path / "all.csv").write_text(churn_csv({"x": 1500, "y": 1500, "z": 1500}))
    line = "aggregate all.csv --label left --client shop --epsilon 10 --cold-start 20 --schema schema.json --workers 1"
    found = run(f"{line} --json")
    assert found["clients"] == 3
    assert {"own", "own_dp", "xgboost_stack", "noise_stack", "recommended"} <= set(found["mean_auc"])
    assert found["mean_auc"]["recommended"] > found["mean_auc"]["own"]
    assert run(line).startswith(found["summary"])
    with pytest.raises(InputError, match="--person does not apply to simulated"):
        run("aggregate simulated --epsilon 1 --person who")
