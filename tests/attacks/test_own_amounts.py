"""Audits of a user's own model that predicts an amount."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import epsilon_lab
from epsilon_lab import InputError
from epsilon_lab.engine.attacks.details import ExposedRecords, with_sensitive
from epsilon_lab.engine.own_model import learners
from epsilon_lab.engine.own_model.splits_file import write_splits
from epsilon_lab.engine.own_model.words import plain_headline
from epsilon_lab.engine.remedies.tasks import remedy_tasks
from epsilon_lab.engine.tables.answers import Answers
from epsilon_lab.engine.tables.table import read_table
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.settings import Settings
from support.attack_cases import audit_files, described

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(600, 2)).round(3), columns=["a", "b"]).assign(smoker=RANDOM.integers(2, size=600))
COST = (np.exp(6 + X.a + X.smoker / 2 + RANDOM.normal(0, 0.5, 600)) * (RANDOM.random(600) > 0.1)).round(2)
DAYS = RANDOM.poisson(3, 600)
TREE = DecisionTreeRegressor(random_state=0)


def audit(estimator=TREE, labels=COST, **options):
    return epsilon_lab.audit(estimator, X, labels, **{"shadows": 2, "progress": False, **options})


def predictions(seed=0, rows=3000, joins=lambda cost: 0.5):
    """Of a model that has seen none of these costs: heavy-tailed, and a quarter of them 0."""
    random = np.random.default_rng(seed)
    usual = random.normal(6, 1, rows)
    cost = (np.exp(usual + random.normal(size=rows)) * (random.random(rows) > 0.25)).round(2)
    member = random.random(rows) < joins(cost)
    return pd.DataFrame({"member": 1 * member, "label": cost, "prediction": (np.exp(usual / 2 + 3.3)).round(2)})


def attack(table, **options):
    return audit_files(table.to_csv(index=False), **options)


@pytest.fixture(scope="module")
def memorised():
    return audit(sensitive="smoker", shadows=4).remedies(epsilons=[0.5])


def test_a_regressor_is_attacked_by_its_errors(memorised):
    found = memorised.to_dict(0.1)
    assert (found["classes"], found["train_error"], found["limit_status"]) == ([], 0, "over")
    assert [each["label"] for each in found["headline"]["per_class"]] == found["bands"]
    assert found["attacks"]["loss"]["advantage"]["value"] > 0.9
    assert found["not_run"]["label_only"] == "It needs a decision, and this model predicts an amount."
    smoker = found["attributes"]["smoker"]
    assert smoker["exposed"] and smoker["members"]["value"] > smoker["without_model"]["high"]


def test_its_remedies_are_those_that_an_amount_has(memorised):
    current, simpler, rounded, private = memorised.to_dict(0.1)["remedies"]
    assert (rounded["change"], private["limit_status"]) == ("Amounts rounded to the nearest 200", "proven")
    assert 0 < rounded["train_error"] < 100 and rounded["worst_leakage"] <= current["worst_leakage"]
    assert simpler["headline"]["value"] < current["headline"]["value"] / 3 and simpler["r2"]["value"] > 0.1


def test_nothing_that_is_shown_speaks_of_classes_or_accuracy(memorised, tmp_path):
    memorised.report(tmp_path / "report.html", max_advantage=0.1)
    for html in ((tmp_path / "report.html").read_text("utf-8"), memorised._repr_html_(), repr(memorised)):
        text = re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", html)
        assert "Typical error" in text and not re.findall(r"(?i)\bclass|accura|probabilit", text)


def test_a_function_is_asked_about_only_where_its_answers_could_be_classes():
    def fit(rows, labels):
        return clone(TREE).fit(rows, labels).predict

    assert audit(fit).to_dict()["attacks"] == audit().to_dict()["attacks"]
    with pytest.raises(InputError, match="amount=True or amount=False"):
        audit(fit, DAYS)
    assert audit(fit, DAYS, amount=True).to_dict()["bands"] and audit(fit, DAYS, amount=False).to_dict()["labels_only"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"labels_only": True}, "no decision"),
        ({"labels": COST.astype(str) + " €"}, "should hold amounts"),
        ({"labels": 0 * COST}, "only one amount"),
        ({"estimator": lambda X, y: lambda rows: np.full(len(rows), np.inf)}, "not finite"),
        ({"estimator": lambda X, y: lambda rows: rows}, "one amount for each row"),
        ({"estimator": lambda X, y: clone(TREE).fit(X, np.log1p(y)).predict}, "another unit"),
        ({"estimator": lambda X, y: LinearRegression().fit(X, y).predict, "labels": DAYS}, "pass amount=True"),
        ({"estimator": lambda X, y: lambda rows: RANDOM.normal(500, 500, len(rows))}, "asked again"),
        ({"model": clone(TREE).fit(X, COST), "trained_on": X.b > 0}, "“target” does not look trained"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        audit(**options)


def test_a_simpler_regressor_is_found_inside_its_wrappers():
    wrapped = TransformedTargetRegressor(make_pipeline(GradientBoostingRegressor()))
    simpler = learners.regularised(wrapped)[0].regressor[-1]
    assert (learners.title_of(wrapped), simpler.max_depth, simpler.alpha) == ("GradientBoostingRegressor", 2, 0.9)


@pytest.mark.parametrize(
    "joins",
    [
        lambda cost: 0.5,
        lambda cost: 1 / (1 + (np.maximum(cost, 30) / 400) ** 0.7),
        lambda cost: np.where((cost > 100) & (cost < 900), 0.8, 0.3),
    ],
    ids=["alike", "members are cheaper", "members are more usual"],
)
def test_without_a_leak_none_is_reported_whatever_the_mix_of_amounts(joins):
    assert sum(attack(predictions(seed, joins=joins)).leakage.leak_detected for seed in range(10)) <= 1


def test_an_exposed_extreme_is_the_headline():
    table = predictions()
    known = (table.member == 1) & (table.label > table.label.quantile(0.97))
    found = attack(table.assign(prediction=table.prediction.mask(known, 0.9 * table.label)))
    assert found.leakage.headline.exposed_classes == found.bands[-1:] and found.leakage.headline.advantage.value < 0.1
    assert plain_headline(found).startswith(f"Leak detected, worst in the range “{found.bands[-1]}”")


def test_whole_numbers_are_asked_about_unless_they_are_clearly_one_or_the_other():
    table = pd.DataFrame({"member": np.arange(600) % 2, "label": DAYS, "prediction": np.roll(DAYS, 1)})
    with pytest.raises(InputError, match="--amount or --no-amount"):
        attack(table)
    assert attack(table, amount=True).bands and attack(table, amount=False).labels_only
    assert attack(table.assign(prediction=table.prediction + 0.5)).bands
    assert attack(table.assign(label=table.index // 60, prediction=table.index // 60)).labels_only


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        (lambda table: table.assign(prediction=np.log(table.prediction)), "another unit"),
        (lambda table: table.assign(prediction=100 * table.label.where(table.member == 1, 1.5)), "another unit"),
        (lambda table: table.assign(prediction=table.label.where(table.member == 0, table.prediction)), "reversed"),
        (lambda table: table.assign(label=table.label.mask(table.index == 3)), "row 4, “label” is empty"),
        (lambda table: table.assign(prediction=table.prediction.mask(table.index == 3, np.inf)), "row 4, “prediction”"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(form, cause):
    with pytest.raises(InputError, match=cause):
        attack(form(predictions(rows=600)))


def test_a_model_that_noise_has_ruined_is_not_taken_for_one_in_another_unit():
    table = predictions(rows=600)
    noise = np.random.default_rng(1).normal(0, 9000, 600)
    assert attack(table.assign(prediction=table.prediction + noise)).worth.r2.value < -10


def test_splits_carry_amounts_there_and_back():
    table = X.assign(cost=(COST - 100).mask(X.index == 5))
    written = write_splits(
        read_table(table.to_csv(index=False).encode()), Answers(label="cost"), None, 2, 0, ["smoker"]
    )
    splits = pd.read_csv(io.BytesIO(written[0]))
    trees = {name: clone(TREE).fit(X[own == 1], table.cost[own == 1]) for name, own in splits.iloc[:, 1:4].items()}
    answers = {name: tree.predict(X) for name, tree in trees.items()}
    answers |= {
        name: trees["target"].predict(X.assign(smoker=tried)) for name, tried in splits.filter(like="if_").items()
    }
    returned = pd.concat(
        pd.DataFrame({"model": name, "row": splits.row, "label": table.cost, "prediction": each})
        for name, each in answers.items()
    )
    found = attack(returned, splits=written[0].decode())
    assert found.worth.train_error < 1e-9 and found.leakage.attacks["lira"].advantage.value > 0.7
    assert found.leakage.attributes["smoker"].exposed
    with pytest.raises(InputError, match="“label” is not as in the splits"):
        attack(returned.assign(label=returned.label + 1), splits=written[0].decode())


def test_a_model_that_is_trained_here_has_remedies_and_exposed_records():
    lab, card = described(X.assign(cost=COST), "cost")
    forest = Experiment(data=with_sensitive(card, ["a"]), settings=Settings(model="forest", trees=5))
    current, _, rounded = remedy_tasks(forest, shadows=2, epsilons=[])
    found = lab.compute(rounded)
    assert found.change.startswith("Amounts rounded") and found.leakage.attributes["a"].banded
    assert "label_only" in lab.compute(current).leakage.not_run
    first = lab.compute(ExposedRecords(experiment=current.experiment, shadows=2)).records[0]
    target = lab[TrainModel(experiment=current.experiment)]
    error = abs(target.amounts - target.predictions)[target.rows == first.row]
    assert first.error == pytest.approx(error, abs=0.1) and first.error < first.error_without
