"""A model of an amount, from training to its predictions."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor

import epsilon_lab
from epsilon_lab.engine.ledger.book import Book
from support.costs import costs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LATER = costs(400, seed=1)


@pytest.fixture
def model():
    return epsilon_lab.train(costs(), "cost", epsilon=10)


def test_it_is_a_regressor_and_is_in_the_ledger(model, home):
    model.save("m.json")
    loaded = pickle.loads(pickle.dumps(epsilon_lab.load("m.json")))
    assert is_regressor(loaded) and isinstance(loaded, epsilon_lab.Model) and not hasattr(loaded, "predict_proba")
    assert loaded.score(LATER, LATER.cost) > 0.3
    assert [(entry.release, entry.epsilon) for entry in Book(home).read().entries] == [(model.sha256_, 10)]
    assert set(json.loads(model.content)["fitted"]["objective"]) == {"kind", "centre", "spread", "reach", "sign"}


def test_predict_writes_one_amount_for_each_row(model, run, tmp_path):
    model.save("m.json")
    lines = LATER.drop(columns="cost").to_csv(index=False).splitlines()
    (tmp_path / "rows.csv").write_text("\n".join([*lines[:3], ",,,,,,", *lines[3:]]))
    for _ in ("a new file", "and over its own"):
        assert run("predict m.json rows.csv --out p.csv --json")["classes"] == []
    written = pd.read_csv("p.csv")
    assert list(written) == ["row", "prediction"] and np.flatnonzero(written.prediction.isna()).tolist() == [2]
    assert np.allclose(written.prediction.dropna(), model.predict(LATER))


def test_a_small_count_could_be_either():
    table = costs().assign(nights=lambda each: (each.cost.abs() // 400).clip(upper=9).astype(int)).drop(columns="cost")
    with pytest.raises(epsilon_lab.InputError, match="amount"):
        epsilon_lab.train(table, "nights", epsilon=1)
    assert [is_regressor(epsilon_lab.train(table, "nights", epsilon=1, amount=each)) for each in (True, False)] == [
        1,
        0,
    ]


@pytest.mark.parametrize("damage", [{"spread": float("nan")}, {"sign": 2}, {"kind": "rank"}], ids=str)
def test_a_damaged_scale_is_refused(model, tmp_path, damage):
    (written := json.loads(model.content))["fitted"]["objective"].update(damage)
    (tmp_path / "m.json").write_text(json.dumps(written))
    with pytest.raises(epsilon_lab.InputError, match="objective"):
        epsilon_lab.load("m.json")
