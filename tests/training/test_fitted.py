import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.tables.stored import delete_data, stored_data
from epsilon_lab.engine.tables.table import read_table
from epsilon_lab.engine.tables.uploads import store_upload
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.engine.training import pipeline
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.trainer import Trainer
from epsilon_lab.engine.transfer import export_results
from support.made_up_tables import EveryKindOfColumn, encoded
from support.training import stream

CITIES = ("Oslo", "Lima", "Pune")


def trained(memory, source=None, **settings):
    card = memory.compute(Describe(source=source or EveryKindOfColumn()))
    task = TrainModel(experiment=Experiment(data=card, settings=Settings(**settings)))
    return task, memory.compute(task)


def as_new(data, rows):
    """Some rows alone, without their labels."""
    columns = {name: getattr(data, name) for name in ("features", "numbers", "categories")}
    return data.replace(labels=np.full(len(rows), -1), **{k: v[rows] for k, v in columns.items() if v is not None})


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "linear", "balance": True},
        {"model": "mlp", "hidden": (5,), "epsilon": None, "epochs": 2},
        {"model": "cnn", "epsilon": None},
        {"model": "forest"},
        {"model": "xgboost"},
    ],
    ids=lambda settings: settings["model"],
)
def test_a_model_read_from_a_fresh_store_gives_the_scores_that_were_attacked(settings, tmp_path, monkeypatch):
    if settings["model"] == "cnn":  # Its random first weights serve as well, and save seconds of compiling.
        monkeypatch.setattr(Trainer, "fit", lambda trainer: trainer._start)
    memory, source = InMemory(), EveryKindOfColumn(images=settings["model"] == "cnn")
    task, attacked = trained(memory, source, **settings)
    Lab(tmp_path / "first").put(task, attacked)
    fresh = Lab(shutil.copytree(tmp_path / "first", tmp_path / "fresh"))

    model, data = fresh[task].fitted, memory[source]
    assert np.ptp(attacked.logits, axis=0).all()
    assert np.array_equal(model.predict(as_new(data, attacked.rows)), attacked.logits)
    assert model.predict(as_new(data, attacked.rows[[7]])) == pytest.approx(attacked.logits[[7]], abs=1e-5)
    assert model.predict(as_new(data, attacked.rows[:0])).shape == (0, 3)
    assert (model.version, model.description, model.objective.names) == (1, data.description, data.classes)
    assert (model.privacy is None) == (task.experiment.settings.epsilon is None)
    assert not any(array.dtype.hasobject for array in model.parameters.values())


def test_rows_of_another_shape_are_refused():
    memory = InMemory()
    model, data = trained(memory, model="xgboost")[1].fitted, memory[EveryKindOfColumn()]
    for other in (data.replace(category_width=9), data.replace(numbers=None), data.replace(embedding=True)):
        with pytest.raises(InputError, match="not in the form"):
            model.predict(other)


def test_a_shadow_keeps_no_model():
    memory = InMemory()
    task, _ = trained(memory, model="xgboost")
    assert memory.compute(task.replace(shadow=0)).fitted is None


def test_a_private_model_holds_nothing_but_what_is_public_or_was_noised(monkeypatch):
    monkeypatch.setattr(pipeline, "SecureStream", stream)
    memory = InMemory()
    task, outputs = trained(memory, model="linear", balance=True)
    data, other = memory[EveryKindOfColumn()], EveryKindOfColumn(seed=1).run(None)

    def fitted_on(changed):
        rows = outputs.rows[outputs.member]
        model = pipeline.fit(task.experiment.recipe, changed, rows, memory[task.experiment.calibration])
        return json.loads(model.model_dump_json())

    def public_part(model):
        return {**model, "parameters": list(model["parameters"]), "encoder": model["encoder"]["shape"]}

    # Given the noise, the rows that it did not train on leave no trace at all.
    mixed = {name: getattr(other, name).copy() for name in ("labels", "features", "numbers", "categories")}
    for name, values in mixed.items():
        values[outputs.rows[outputs.member]] = getattr(data, name)[outputs.rows[outputs.member]]
    model = fitted_on(data)
    assert fitted_on(other.replace(**mixed)) == model
    # Its own rows reach the encoder's statistics and the parameters, and nothing else.
    unrelated = fitted_on(other)
    assert unrelated["parameters"] != model["parameters"] and public_part(unrelated) == public_part(model)
    assert set(model["encoder"]) == {"shape", "scales", "mean"}


def trained_on_a_file(lab):
    rows = "x,city,y\n" + "".join(
        f"{row * 0.37:.2f},{CITIES[row % 3]},{'ab'[row > 40 * (row % 3)]}\n" for row in range(80)
    )
    table = ImportTable(upload=store_upload(lab, "made-up.csv", rows.encode()), title="made-up.csv", label="y")
    memory = InMemory()
    memory.by_key[table.key] = table.run(lab)
    task, outputs = trained(memory, table, model="xgboost")
    for each in (table, Describe(source=table), task):
        lab.put(each, memory[each])
    return task, outputs


def test_a_model_scores_another_file_by_its_own_description(tmp_path):
    task, attacked = trained_on_a_file(Lab(tmp_path))
    model = Lab(tmp_path)[task].fitted
    later = "city;note;x\n" + "".join(f"{CITIES[row % 3]};new;{row * 0.37:.2f}\n" for row in (71, 3, 8))
    scores = model.predict(encoded(model.description, read_table(later.encode())))
    assert np.array_equal(scores, attacked.logits[[71, 3, 8]]) and len(np.unique(scores, axis=0)) > 1


def test_a_model_is_never_exported_and_is_deleted_with_its_table(tmp_path):
    lab = Lab(tmp_path)
    _, outputs = trained_on_a_file(lab)

    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    exported = gzip.decompress(export_results(lab, own=True).content)
    assert b"made-up.csv" in exported and b"parameters" not in exported
    trees = outputs.fitted.parameters["booster"].tobytes()
    assert trees in on_disk()
    delete_data(lab, stored_data(lab)[0])
    assert trees not in on_disk()


def test_a_model_of_version_1_keeps_its_scores_and_nothing_else(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "formats" / "version-1.zip", tmp_path)
    lab = Lab(tmp_path / "home")
    task = next(each for each in lab.store.tasks(TrainModel) if each.shadow is None)
    assert len(lab[task].logits) and lab[task].fitted is None
