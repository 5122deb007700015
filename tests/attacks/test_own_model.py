"""`epsilon_lab.audit`."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import epsilon_lab
from epsilon_lab import InputError
from epsilon_lab.engine.cli.findings import findings_fields
from epsilon_lab.engine.explore.findings import estimate_tasks, findings
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.own_model import learners
from epsilon_lab.engine.own_model.splits import deal
from support.made_up_data import experiment_on

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(400, 3))
Y = (X[:, 0] + 2 * RANDOM.normal(size=400) > 0).astype(int)
TREE = DecisionTreeClassifier()


def audit(estimator=TREE, rows=X, labels=Y, **options):
    return epsilon_lab.audit(estimator, rows, labels, **{"shadows": 2, "progress": False, **options})


@pytest.fixture(scope="module")
def on_a_table():
    """Two visits of each patient, and a pipeline that reads the columns by name."""
    table = pd.DataFrame(X, columns=["a", "b", "c"]).assign(
        ward=pd.Categorical(RANDOM.choice(["<b>day</b>", "night", None], 400)), ill=np.where(Y, "=yes", "no")
    )
    table = pd.concat([table, table]).rename_axis("patient").reset_index().set_axis(range(1000, 1800))
    steps = make_pipeline(make_column_transformer((OneHotEncoder(), ["ward"]), remainder="passthrough"), TREE)
    return audit(steps, table, "ill", person="patient", sensitive="ward", shadows=4, claimed_epsilon=0.1, title="<i>")


def test_a_pipeline_is_audited_by_person_and_its_claim_refuted(on_a_table):
    found = on_a_table.to_dict(0.1)
    assert (found["people"], found["train_size"], found["members"], found["extent"]) == (400, 200, 400, "full")
    assert (found["person"], found["inputs"], found["classes"]) == ("patient", ["a", "b", "c", "ward"], ["=yes", "no"])
    assert [each["label"] for each in found["groups"]["ward"]["groups"]] == ["<b>day</b>", "night", "(missing)"]
    assert (found["limit_status"], found["claim"]["refuted"], found["epsilon"]) == ("over", True, None)
    assert not on_a_table.within(1)
    assert repr(on_a_table).startswith("The claim of ε = 0.1 is refuted. Leak detected")
    assert repr(on_a_table).endswith("call remedies() on this result.")


def test_it_has_the_keys_of_the_attack_command(on_a_table):
    lab = InMemory()
    experiment = experiment_on(lab, model="forest", trees=2)
    for task in estimate_tasks(experiment):
        lab.compute(task)
    assert findings_fields(findings(lab, experiment)).keys() | {"within_limit"} <= on_a_table.to_dict().keys()


def test_a_saved_audit_gives_the_command_the_same_verdict_and_report(on_a_table, command, tmp_path):
    on_a_table.save(saved := tmp_path / "audit.json")
    done = command.run("audit", saved, "--json", "--report", tmp_path / "r.html", "--purpose", "<script>")
    assert (done.returncode, json.loads(done.stdout)) == (3, on_a_table.to_dict())
    for html in ((tmp_path / "r.html").read_text("utf-8"), on_a_table._repr_html_()):
        assert "refute" in html and not any(tag in html for tag in ("<script>", "<b>day", "<i>"))
    saved.write_text(saved.read_text().replace('"version":1', '"version":2'))
    assert "newer Epsilon Lab" in command.refused("audit", saved)
    with pytest.raises(InputError, match="is not a saved audit"):
        on_a_table.save(tmp_path / "r.html")


def test_importing_it_loads_neither_tensorflow_nor_streamlit():
    script = "import sys; from epsilon_lab import audit; print({'tensorflow', 'streamlit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("names", [(1, 2), (-1.0, 1.0), ("no", "yes")])
def test_labels_need_not_count_from_zero_even_for_xgboost(names):
    model = XGBClassifier(n_estimators=3)
    assert (
        audit(model, labels=np.array(names)[Y]).to_dict()["headline"]["advantage"]
        == (audit(model).to_dict()["headline"]["advantage"])
    )


@pytest.mark.parametrize(
    "model", [XGBClassifier(n_estimators=2), LinearSVC(), lambda X, y: clone(TREE).fit(X, y).predict_proba]
)
def test_a_class_that_a_shadow_never_saw_keeps_its_place(model):
    found = audit(model, labels=np.where(np.arange(400) == 7, 1, 2 * (X[:, 0] > 0))).to_dict()
    assert [each["advantage"] is None for each in found["headline"]["per_class"]] == [False, True, False]
    assert found["accuracy"]["value"] > 0.9


@pytest.mark.parametrize(
    "form", ["predict_proba", "decision_function", lambda model: lambda rows: model.predict_proba(rows)[:, 1:]]
)
def test_every_form_of_scores_gives_the_same_attack(form):
    def fit(rows, labels):
        model = LogisticRegression().fit(rows, labels)
        return getattr(model, form) if isinstance(form, str) else form(model)

    found, usual = (audit(each, sparse.coo_array(X)).to_dict() for each in (fit, LogisticRegression()))
    assert found["attacks"]["lira"]["auc"] == pytest.approx(usual["attacks"]["lira"]["auc"])


def test_saturated_probabilities_are_read_from_the_margins():
    model = LogisticRegression().fit(X, Y)
    logits = learners.answering(model, np.arange(2), np.arange(2))(1e4 * X).given
    np.testing.assert_allclose(np.diff(logits)[:, 0], model.decision_function(1e4 * X))


def test_a_model_that_returns_decisions_gets_the_attacks_that_need_no_more():
    deciding, served = (
        audit(lambda X, y: clone(TREE).fit(X, y).predict),
        audit(KNeighborsClassifier(1), labels_only=True),
    )
    for found, kinds in ((deciding, ["current"]), (served, ["current", "regularised"])):
        assert list(found.to_dict()["attacks"]) == ["loss", "label_only"] and found.leak_detected
        compared = found.remedies(epsilons=[]).to_dict()
        assert [each["kind"] for each in compared["remedies"]] == kinds
        assert any("No simpler version" in note for note in compared["notes"]) == (len(kinds) == 1)


def test_a_true_claim_is_not_refuted():
    """Randomised response on each row's membership: the most that ε = 1 allows."""

    def fit(rows, labels):
        said = np.isin(np.arange(2000), rows[:, 0]) ^ (RANDOM.random(2000) < 1 / (1 + np.e))
        return lambda asked: np.where(said[asked[:, 0]], 3.0, -3.0) * np.where(asked[:, 0] % 2, 1, -1)

    rows = np.arange(2000)[:, None]
    claims = [audit(fit, rows, rows % 2, claimed_epsilon=1, seed=seed).to_dict()["claim"] for seed in range(5)]
    assert all(0.6 < each["least_epsilon"] <= 1 and not each["refuted"] for each in claims)


def test_every_way_to_name_the_training_rows_gives_the_same_audit():
    frame, flags = pd.DataFrame(X, index=np.arange(400)[::-1]), np.arange(400) % 4 > 0
    model = DecisionTreeClassifier(random_state=0).fit(frame[flags], Y[flags])
    nodes, ways = model.tree_, (flags, flags.astype(int), np.flatnonzero(flags), frame[flags], frame.index[flags])
    first, *others = (audit(model, frame, trained_on=each).to_dict() for each in ways)
    assert (first["members"], first["train_size"], first["train_accuracy"]) == (100, 300, 1) and model.tree_ is nodes
    assert all(each["attacks"] == first["attacks"] for each in others)


def test_shadows_are_as_large_as_the_model_and_keep_people_whole():
    people = np.arange(300) // 3
    splits = deal(people, people % 5 > 0, 6, seed=0)
    assert splits.trains_on.sum(axis=1).tolist() == [240] * 7 and len(splits.attacked) == 120
    assert (splits.trains_on[1:, splits.attacked].sum(axis=0) == 3).all()
    assert (splits.trains_on[:, ::3].repeat(3, axis=1) == splits.trains_on).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"estimator": DecisionTreeClassifier}, "such as LogisticRegression"),
        ({"estimator": lambda X, y: None}, "must return one"),
        ({"estimator": lambda X, y: lambda rows: np.full(len(rows), np.nan)}, "neither numbers"),
        ({"estimator": lambda X, y: lambda rows: np.ones((len(rows), 5))}, "scores for 5 classes"),
        ({"estimator": lambda X, y, reused=KNeighborsClassifier(): reused.fit(X, y).predict}, "asked again"),  # noqa: B008
        ({"labels": X[:, 0]}, "so they are no classes"),
        ({"labels": Y[1:]}, "each of the 400 rows"),
        ({"labels": np.where(Y, 1, np.nan)}, "y is missing"),
        ({"shadows": 3}, "even number"),
        ({"sensitive": ["sex"]}, "no column “sex”"),
        ({"claimed_epsilon": -1}, "claimed epsilon cannot be -1"),
        ({"estimator": DecisionTreeClassifier(), "trained_on": X[:, 1] > 0}, "not fitted"),
        ({"model": DecisionTreeClassifier().fit(X, Y), "trained_on": np.ones(400, bool)}, "held out"),
        ({"model": DecisionTreeClassifier().fit(X, Y), "trained_on": X[:, 1] > 0}, "“target” does not look trained"),
        ({"model": DecisionTreeClassifier().fit(X, Y), "trained_on": X[:, 1] > 0, "person": Y}, "both training and"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        audit(**options)
