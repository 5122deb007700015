import hashlib
from pathlib import Path

import onnxruntime
import pandas as pd
import pytest

from epsilon_lab.engine.cli import models
from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.shipping.training import TrainFinal
from support.visits import visits

TRAIN = "train visits.csv --label outcome --out m.json --json"


@pytest.fixture(autouse=True)
def home(home, server, monkeypatch):
    """On the server's warm workers."""
    monkeypatch.setenv("EPSILON_LAB_HOME", str(server.home))
    visits(400, rows_each=2).to_csv("visits.csv", index=False)
    return server.home


def test_training_spends_until_the_cap_and_a_model_can_be_had_again(run, home):
    run("ledger --cap 1.5")
    first = run(f"{TRAIN} --epsilon 1 --onnx m.onnx")
    content = Path("m.json").read_bytes()
    assert (first["file"], first["sha256"]) == ("m.json", hashlib.sha256(content).hexdigest())
    assert [first[key] for key in ("train_size", "epsilon_spent", "epsilon_total", "person")] == [
        400,
        1,
        1,
        "patient_id",
    ]
    assert len(onnxruntime.InferenceSession("m.onnx").get_inputs()) == 6
    second = run(f"{TRAIN} --epsilon 1 --model linear --epochs 2")
    assert second["sha256"] != first["sha256"] and 1.4 < second["epsilon_total"] < 1.5
    run("predict m.json visits.csv --out p.csv")
    assert len(pd.read_csv("p.csv").dropna()) == 800

    assert "Nothing was spent" in run(f"{TRAIN} --epsilon 1", 3)
    assert hashlib.sha256(Path("m.json").read_bytes()).hexdigest() == second["sha256"]
    run(f"ledger --save {first['sha256'][:8]} --out again.json")
    assert Path("again.json").read_bytes() == content
    assert len(run("ledger visits.csv --label outcome --json")["people"][0]["entries"]) == 2
    assert not Lab(home).store.keys(TrainFinal)


def test_a_model_that_cannot_be_written_is_kept_and_a_bad_name_costs_nothing(run, home, monkeypatch):
    for line, cause in (("--onnx visits.csv", "overwrite the data"), ("--onnx m.json", "same file")):
        assert cause in run(f"{TRAIN} --epsilon 1 {line}", 2)
    assert "as sensitive as its rows" in run(f"{TRAIN} --epsilon none", 2)
    assert not Book(home).read().entries

    def full(*_):
        raise LabError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(models, "write_model_files", full)
        advice = run(f"{TRAIN} --epsilon 1", 1).partition("run epsilon-lab ")[2]
    run(advice)
    assert [entry.release for entry in Book(home).read().entries] == [
        hashlib.sha256(Path("FILE").read_bytes()).hexdigest()
    ]
