"""A model that was shipped must score the same in every later release."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import epsilon_lab
from epsilon_lab.engine.ledger.book import Book


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for archive in ("models-1", "amounts-1"):
        shutil.unpack_archive(Path(__file__).with_name(f"{archive}.zip"), folder / archive)
    return folder


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["two", "three", "network", "cosines", "cnn"])
def test_a_model_scores_as_it_did_and_is_in_its_ledger(recorded, name):
    recorded /= "models-1"
    model, expected = epsilon_lab.load(recorded / f"{name}.model.json"), pd.read_csv(recorded / f"{name}.csv")
    rows = recorded / ("rows.csv" if hasattr(model, "feature_names_in_") else "rows.npz")
    assert np.allclose(model.predict_proba(rows), expected.iloc[:, 1:], rtol=0, atol=1e-5)
    [standing] = Book(recorded).standings()
    assert model.sha256_ in [entry.release for entry in standing.entries]
    assert (len(standing.entries), standing.cap.epsilon) == (6, 100)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["table", "network"])
def test_a_model_of_an_amount_scores_as_it_did(recorded, name):
    recorded /= "amounts-1"
    model, expected = epsilon_lab.load(recorded / f"{name}.model.json"), pd.read_csv(recorded / f"{name}.csv")
    assert np.allclose(model.predict(recorded / "rows.csv"), expected.prediction, rtol=0, atol=0.01)
    assert expected.prediction.std() > 100
