"""What the file holds, and what it must not."""

import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import get_scorer

import epsilon_lab
from epsilon_lab import InputError
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.records import objects_in
from epsilon_lab.engine.shipping.onnx_file import to_onnx
from epsilon_lab.engine.training import descent
from support.costs import costs
from support.visits import visits

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_a_saved_model_is_a_classifier_that_has_learnt(model):
    model.save("m.json")
    loaded, later = epsilon_lab.load("m.json"), visits(seed=1)
    assert np.array_equal(loaded.predict_proba(later), model.predict_proba(later))
    assert get_scorer("roc_auc")(loaded, later, later.outcome) > 0.85
    assert loaded.score(later, later.outcome) > (later.outcome == "home").mean()
    assert list(loaded.feature_names_in_) == ["age", "dose", "ward", "sex", "smoker", "seen"]
    assert np.array_equal(loaded.predict(later[loaded.feature_names_in_].to_numpy()), loaded.predict(later))
    assert pickle.loads(pickle.dumps(loaded)).sha256_ == model.sha256_


def test_arrays_train_and_the_labels_keep_their_type():
    rows = np.random.default_rng(0).normal(size=(1000, 3))
    for labels in (rows[:, 0] > 0, np.where(rows[:, 0] > 0, 7, -1)):
        predicted = epsilon_lab.train(rows, labels, epsilon=10).predict(rows)
        assert predicted.dtype == labels.dtype and (predicted == labels).mean() > 0.9


def test_it_holds_only_these_fields_and_nothing_of_a_person():
    table = visits(12_347)
    table.loc[5, ["ward", "dose"]] = "Witness protection", 7654.321
    content = epsilon_lab.train(table, "outcome", epsilon=1).content
    written = json.loads(content)
    assert written["fitted"].pop("privacy") == {"epsilon": 1, "delta": 9e-6}
    assert set(written["fitted"].pop("description")) == {"version", "layout", "classes", "amount", "columns"}
    assert {name for each in objects_in(written) for name in each} == {
        *("format", "version", "unit", "simulated", "form", "kind", "fitted", "family", "objective", "names"),
        *("encoder", "shape", "feature_shape", "embedding", "numbers", "category_width", "categories"),
        *("edges", "scale", "shares", "bin_by_code", "class_shares", "whitening"),
        *("parameters", "table", "mixing", "type", "values"),
    }
    numbers = set()
    json.loads(content, parse_int=numbers.add, parse_float=numbers.add)
    assert not numbers & {"12347", "7654.321", *map(str, table.outcome.value_counts())}
    assert not any(text in each.lower() for text in (b"witness", b"p000005") for each in (content, to_onnx(content)))


@pytest.mark.parametrize("classes", [2, 3, 0])
def test_given_the_noisy_answers_no_persons_rows_change_a_byte(monkeypatch, classes):
    answers, mechanisms = [], {(Allowance, "release"): Allowance.release, (descent, "_add_noise"): descent._add_noise}

    def trained(table, answer):
        for place, mechanism in mechanisms.items():
            monkeypatch.setattr(*place, lambda *given, real=mechanism, **more: answer(real(*given, **more)))
        return epsilon_lab.train(table, "outcome", epsilon=8, person="patient_id").content

    table = visits(700, rows_each=2, classes=classes)
    table["outcome"] = table.outcome if classes else costs(700, rows_each=2).cost
    changed = table.drop(index=2)
    changed.loc[:1, ["age", "dose", "ward", "outcome"]] = 140, 1e9, "Never seen", "back" if classes else -1e25
    first = trained(table, lambda answer: answers.append(copy.deepcopy(answer)) or answer)
    assert trained(changed, lambda _: answers.pop(0)) == first and not answers


def test_each_training_has_fresh_noise_and_saving_again_is_free(home, model):
    again = epsilon_lab.train(visits(), "outcome", epsilon=5)
    for name in ("a.json", "b.json", "a.json"):
        again.save(name)
    assert [entry.release for entry in Book(home).read().entries] == [model.sha256_, again.sha256_]
    assert np.abs(model.predict_proba(visits()) - again.predict_proba(visits())).max() > 0.01


@pytest.mark.parametrize("settings", [{"epsilon": None}, {"epsilon": "none"}, {"epsilon": None, "model": "xgboost"}])
def test_a_model_without_dp_does_not_leave(home, settings):
    with pytest.raises(InputError, match="as sensitive as its rows"):
        epsilon_lab.train(visits(100), "outcome", **settings)
    assert not Book(home).read().entries


def test_saving_overwrites_no_other_file(model, tmp_path):
    (tmp_path / "visits.csv").write_text("precious")
    for save in (model.save, model.save_onnx):
        with pytest.raises(InputError, match="left alone"):
            save("visits.csv")
    assert (tmp_path / "visits.csv").read_text() == "precious"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda file: file.update(version=2), "newer Epsilon Lab"),
        (lambda file: file.pop("format"), "not a model"),
        (lambda file: file["fitted"].update(privacy=None), "without DP"),
        (lambda file: file["fitted"].update(description=None), "how its rows are read"),
        (lambda file: file["fitted"]["parameters"]["table"].update(type="object"), "array of numbers"),
        (lambda file: file["fitted"]["parameters"]["table"]["values"].pop(), "array of numbers"),
        (
            lambda file: file["fitted"]["encoder"]["categories"][1]["bin_by_code"]["values"].__setitem__(3, 30000),
            "bins",
        ),
        (lambda file: file["fitted"]["parameters"].pop("mixing"), "do not fit together"),
        (lambda file: file["fitted"]["objective"]["names"].append("third"), "bins do not fit"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(model, tmp_path, damage, cause):
    damage(written := json.loads(model.content))
    (tmp_path / "m.json").write_text(json.dumps(written, indent=1))
    with pytest.raises(InputError, match=cause):
        epsilon_lab.load("m.json").predict(visits(5))


def test_scoring_imports_neither_tensorflow_nor_streamlit(model):
    model.save("m.json")
    visits(3).to_csv("rows.csv")
    script = (
        "import sys, epsilon_lab; print(len(epsilon_lab.load('m.json').predict('rows.csv')));"
        "print({'tensorflow', 'streamlit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["3", "set()"]


def test_a_row_of_a_frame_is_never_left_out(model):
    rows = pd.DataFrame([dict.fromkeys(model.feature_names_in_), dict(visits(1).iloc[0])])
    assert np.isfinite(chances := model.predict_proba(rows)).all()
    assert np.allclose(chances[1:], model.predict_proba(visits(1)))
