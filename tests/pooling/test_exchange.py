"""Releasing and scoring through files, as two separate clients would."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from epsilon_lab.engine.aggregation.curves import Binned
from epsilon_lab.engine.aggregation.encoding import encode
from epsilon_lab.engine.aggregation.exchange import OwnTable
from epsilon_lab.engine.aggregation.files import parse_schema, read_release, read_schema
from epsilon_lab.engine.aggregation.table_silos import cut_into_silos
from epsilon_lab.engine.cli.main import app
from epsilon_lab.engine.data.dataset import About
from epsilon_lab.engine.errors import InputError, OverBudgetError
from epsilon_lab.engine.ledger.book import FILE_NAME, Book
from epsilon_lab.engine.ledger.entries import Cap
from epsilon_lab.engine.tables.json_files import read_description
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.tables.table import read_table

PURE = "--mechanism objective"
FILES = Path(__file__).with_name("files")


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


def test_a_release_holds_only_the_agreed_fields_and_says_its_guarantee(release, tmp_path):
    told = release("calm")
    written = json.loads((tmp_path / "inbox/calm.json").read_text())
    assert set(written) == {"version", "mechanism", "epsilon", "delta", "rows", "schema", "curves"}
    assert (written["version"], written["epsilon"], written["delta"], told["rows"]) == (2, 1, 1e-5, 500)
    assert written["rows"] != 500 and "δ = 1e-05, when one row is added or removed" in told["guarantee"]
    told = release("calm", options="--mechanism objective")
    written = json.loads((tmp_path / "inbox/calm.json").read_text())
    assert set(written) == {"version", "weights", "mechanism", "epsilon", "rows", "l2", "noise_scale", "schema"}
    assert (written["version"], written["rows"], written["schema"]["base_rate"]) == (1, 500, 0.3)
    assert "δ = 0, when one row is replaced" in told["guarantee"]
    with pytest.raises(InputError, match="has no delta"):
        release("calm", options="--mechanism bolt-on --delta 1e-6")


def test_gaussian_releases_compose_tightly_and_stop_at_the_cap(run, release, tmp_path):
    release("x")
    assert release("x")["epsilon_total"] == pytest.approx(1.465, abs=0.005)
    kept = (tmp_path / "inbox/x.json").read_bytes()
    Book(tmp_path / "home").set_cap(Cap(epsilon=1.6))
    with pytest.raises(OverBudgetError):
        release("x")
    assert (tmp_path / "inbox/x.json").read_bytes() == kept


def test_epsilon_adds_up_over_the_same_rows_however_they_are_saved(run, release, tmp_path):
    assert release("x", epsilon=0.1, options=PURE)["epsilon_total"] == 0.1
    rows = pd.read_csv(tmp_path / "x.csv").sample(frac=0.8, random_state=0)
    rows.assign(note="new").iloc[:, ::-1].to_csv(tmp_path / "resaved.csv", sep=";", decimal=",", index=False)
    run("cache --delete all --clear")
    again = release("resaved", epsilon=0.2, options=PURE)
    assert (again["releases"], again["epsilon_total"]) == (2, 0.3)
    other = release("y", epsilon=1, options=PURE)
    assert (other["epsilon_total"], other["epsilon_all_tables"]) == (1, 1.3)
    said = run(f"release x.csv --schema schema.json --epsilon 0.5 --out inbox/x.json {PURE}")
    assert "ε = 0.8," in said and "in 3 entries" in said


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
    assert release("x")["releases"] == 2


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
    scored = run("score new.csv --releases inbox --predict later.csv --out chances.csv --model m.json --json")
    assert list(scored["adds"]) == scored["releases"]
    assert scored["releases"] == ["x.json", "y.json", "z.json"]
    best = roc_auc_score(later["left"] == "yes", later[list("abcde")] @ np.array([1, -1, 0.5, 0.5, -0.5]))
    assert roc_auc_score(later["left"] == "yes", pd.read_csv("chances.csv")["probability"]) > best - 0.03
    assert "Not private" in run("predict m.json later.csv --out again.csv")
    assert Path("again.csv").read_bytes() == Path("chances.csv").read_bytes()
    assert json.loads(Path("m.json").read_text())["private"] is False
    assert "not private" in run("score new.csv --releases inbox --out chances.csv --model m.json")
    assert len(pd.read_csv("chances.csv")) == 30
    for option in ("--out new.csv", "--model inbox/x.json"):
        with pytest.raises(InputError, match="left alone"):
            run(f"score new.csv --releases inbox {option}")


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
    for shop, mechanism in {"x": "objective-box", "y": "objective-box", "z": "bolt-on"}.items():
        release(shop, options=f"--mechanism {mechanism}")
    with pytest.raises(InputError, match=r"Refused “x\.json” and “y\.json”.*cannot be mixed"):
        run("score x.csv --releases inbox")
    schema_file.write_text(schema_file.read_text().replace('"scale": 1', '"scale": 2', 1))
    release("z")
    with pytest.raises(InputError, match=r"Refused “z\.json”.*“Churn”.*“numbers”"):
        run("score x.csv --releases inbox")


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("pure", {"version": 3, "more": 1}, "newer Epsilon Lab"),
        ("pure", {"weights": [1, 2]}, "2 weights where its schema needs 13"),
        ("pure", {"weights": [float("nan")] * 13}, "“weights”, item 1"),
        ("pure", {"noise_scale": 0}, "“noise_scale”"),
        ("pure", {"labels": []}, "no such field"),
        ("gaussian", {"delta": 0}, "“delta”"),
        ("gaussian", {"curves": {"numbers": [], "categories": []}}, "do not match"),
        ("gaussian", {"curves": {"numbers": [{"edges": [1, 0], "effects": [0, 0]}], "categories": []}}, "rising"),
        ("gaussian", {"curves": {"numbers": [], "categories": [[float("nan")]]}}, "“categories”, item 1"),
    ],
)
def test_a_damaged_release_is_refused(tmp_path, name, change, cause):
    (path := tmp_path / "x.json").write_text(json.dumps(json.loads((FILES / f"{name}.json").read_text()) | change))
    with pytest.raises(InputError, match=f"“x.json”.*{cause}"):
        read_release(path)


def test_recorded_files_score_as_they_did(run):
    """Never record them again: users have files like these."""
    expected, gaussian = pd.read_csv(FILES / "rows.csv"), read_release(FILES / "gaussian.json")
    features = encode(read_table((FILES / "rows.csv").read_bytes()), gaussian.public, np.arange(len(expected)), [])
    assert gaussian.curves.logits(Binned(features, gaussian.public)) == pytest.approx(expected["release"], abs=1e-5)
    run(f"predict {FILES}/model.json {FILES}/rows.csv --out chances.csv")
    assert pd.read_csv("chances.csv")["probability"].tolist() == pytest.approx(expected["model"], abs=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"lefts": [0, -1, -1]}, "not a whole tree"), ({"features": [99, 0, 0]}, "do not match")],
)
def test_a_damaged_model_is_refused(run, change, cause):
    tree = {"lefts": [1, -1, -1], "features": [0] * 3, "values": [0] * 3, "missing_left": [True] * 3} | change
    Path("m.json").write_text(json.dumps(json.loads((FILES / "model.json").read_text()) | {"trees": [tree]}))
    with pytest.raises(InputError, match=cause):
        run(f"predict m.json {FILES}/rows.csv --out chances.csv")


def test_a_model_knows_its_tables_marks_for_missing(run, release):
    release("x"), release("y")
    run("describe x.csv --label left --out spec.json")
    Path("spec.json").write_text(
        Path("spec.json").read_text().replace('"name": "a",', '"name": "a", "missing": [-999],')
    )
    run("score x.csv --spec spec.json --releases inbox --model m.json")
    Path("new.csv").write_text("a,b,c,d,e,f,plan\n" + "".join(f"{a},0,0,0,0,0,pro\n" for a in ("-999", "", "-998")))
    run("predict m.json new.csv --out chances.csv")
    marked, empty, low = pd.read_csv("chances.csv")["probability"]
    assert marked == empty > 10 * low
    first_format = {
        name: part for name, part in json.loads(Path("m.json").read_text()).items() if name not in ("layout", "columns")
    }
    Path("m.json").write_text(json.dumps(first_format | {"missing": {"a": ["-999"]}}))
    run("predict m.json new.csv --out chances.csv")
    assert pd.read_csv("chances.csv")["probability"].tolist() == [marked, empty, low]


def test_a_model_reads_one_new_row_as_it_read_its_table(run, schema_file):
    schema = json.loads(schema_file.read_text()) | {"categories": []}
    schema["numbers"] = [{"name": "joined", "centre": 19_900, "scale": 100, "type": "date"}]
    schema_file.write_text(json.dumps(schema))
    for shop, first in (("x", "2024-01-01"), ("y", "2024-01-02")):
        days = pd.date_range(first, periods=180, freq="2D")
        rows = {"joined": days.strftime("%d/%m/%Y"), "left": np.where(days.month > 6, "yes", "no")}
        pd.DataFrame(rows).to_csv(f"{shop}.csv", index=False)
    run("release y.csv --schema schema.json --epsilon 1 --out inbox/y.json")
    run("score x.csv --releases inbox --model m.json")
    Path("new.csv").write_text("id,joined\n1,02/11/2024\n2,11/02/2024\n")  # By themselves they can be read two ways.
    run("predict m.json new.csv --out chances.csv")
    november, february = pd.read_csv("chances.csv")["probability"]
    assert november > 0.8 > 0.2 > february


def test_an_amount_is_declined_with_the_reason(run, tmp_path, schema_file):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(99, 7)).round(3), columns=[*"abcdef", "left"])
    rows.assign(plan="pro", shop=["x", "y", "z"] * 33, nights=np.arange(99) % 9).to_csv("t.csv", index=False)
    run("describe t.csv --label nights --amount --out spec.json")
    for line in (
        "schema t.csv --public --label left --positive 1 --out s.json",
        "schema t.csv --public --spec spec.json --positive 1 --out s.json",
        "release t.csv --schema schema.json --epsilon 1 --out r.json",
    ):
        with pytest.raises(InputError, match="is an amount, and pooling predicts only yes or no"):
            run(line)
    with pytest.raises(InputError, match="is an amount"):
        cut_into_silos(read_table(Path("t.csv").read_bytes()), About(title=""), label="left", client="shop")
    assert not (tmp_path / "home" / FILE_NAME).exists()


def test_a_descriptions_merged_classes_are_the_label(run, schema_file):
    lines = [f"{'xy'[row % 2]},{row / 7},{['never', 'soon', 'late'][row % 3]}" for row in range(90)]
    Path("t.csv").write_text("\n".join(["shop,a,back", *lines]))
    run("describe t.csv --label back --merge soon=yes --merge late=yes --out spec.json")
    table = read_table(Path("t.csv").read_bytes(), ReadOptions(description=read_description(Path("spec.json"))))
    silos = cut_into_silos(table, About(title=""), label=None, client="shop")
    assert (silos.public.positive, silos.labels.sum()) == ("yes", 60)
    schema = silos.public.replace(base_rate=0.5)
    assert OwnTable(table, schema).rows.labels.tolist() == [False, True, True] * 30
    with pytest.raises(InputError, match="merges the label into"):
        OwnTable(table, schema.replace(positive="soon"))


def test_a_schema_is_drafted_only_from_a_table_declared_public(run):
    random = np.random.default_rng(0)
    columns = {"customer_id": range(2000), "age": random.normal(45, 15, 2000), "spend": random.lognormal(5, 1.5, 2000)}
    columns |= {"plan": random.choice(["pro", "basic"], 2000), "left": np.where(np.arange(2000) % 10, "no", "yes")}
    pd.DataFrame(columns).to_csv("open.csv", index=False)
    with pytest.raises(InputError, match="--public"):
        run("schema open.csv --label left --out s.json")
    Path("release.json").write_bytes((FILES / "pure.json").read_bytes())
    for other_kind in ("open.csv", "release.json"):
        with pytest.raises(InputError, match="left alone"):
            run(f"schema open.csv --public --label left --out {other_kind}")
    run("schema open.csv --public --label left --out s.json")
    assert "“customer_id” as an identifier" in run("schema open.csv --public --label left --out s.json")
    schema = read_schema(Path("s.json"))
    assert (schema.positive, schema.base_rate, schema.categories[0].values) == ("yes", 0.1, ("basic", "pro"))
    found = [(each.name, each.centre, each.scale, each.log) for each in schema.numbers]
    assert found == [("age", 45, 15, False), ("spend", 5.7, 1.5, True)]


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
    (tmp_path / "all.csv").write_text(churn_csv({"x": 500, "y": 500, "z": 500}))
    line = "aggregate all.csv --label left --client shop --epsilon 10 --cold-start 20 --schema schema.json --workers 1"
    found = run(f"{line} --json")
    assert found["clients"] == 3
    assert {"own", "own_dp", "xgboost_stack", "noise_stack", "recommended"} <= set(found["mean_auc"])
    assert found["mean_auc"]["recommended"] > found["mean_auc"]["own"]
    assert found["delta"] == 1e-5 and all(client["gives"] for client in found["per_client"])
    assert run(line).startswith(found["summary"])
    with pytest.raises(InputError, match="--person does not apply to simulated"):
        run("aggregate simulated --epsilon 1 --person who")
