"""Large tables and long work."""

import contextvars
import tracemalloc

import numpy as np
import pytest
import typer
import xgboost
from scipy.sparse import csr_matrix

from epsilon_lab.engine.cli import common
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.data.encoding import learn_encoder
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.training import pipeline
from epsilon_lab.engine.training.architecture import Architecture
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from support.made_up_tables import Loans
from support.training import plan, random_network, stepper, stream


def experiment(data, **settings):
    return Experiment(data=Describe(source=Loans()).run({Loans(): data})).vary(**settings)


@pytest.mark.parametrize(
    "settings", [{"model": "auto"}, {"model": "linear", "epochs": 1}, {"model": "xgboost", "epsilon": None}], ids=str
)
def test_categories_are_never_expanded(settings):
    data = Loans(people=200, rows_each=100).run(None)
    data = data.replace(categories=data.categories + np.arange(0, 1500, 50, np.int16), category_width=1920)
    run = experiment(data, **settings)
    budget = run.calibration and run.calibration.run(None)
    pipeline.fit(run.recipe, data, np.arange(10_000), budget)  # Imports and compiling take memory too.
    tracemalloc.start()
    pipeline.fit(run.recipe, data, np.arange(10_000), budget)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000 * 1920 * 4 / 3


def test_a_network_learns_the_same_from_slots_as_from_the_inputs_that_they_stand_for():
    data, rows = Loans(people=100).run(None), np.arange(100)
    # In every eighth row, two categories share a slot.
    data = data.replace(categories=np.column_stack([data.categories, np.full(100, 37, np.int16)]))
    encoder = learn_encoder(data, rows, centre=False, noise_multiplier=None, stream=stream())
    compact, dense = encoder.encode_compactly(data, rows), encoder.encode(data, rows)
    assert np.array_equal(encoder.encode_sparsely(data, rows).toarray(), dense)
    start, steps = random_network(Architecture(compact.input_shape, (), 2)), plan(100, 50, steps=3, clip=0.5)
    expected = stepper(start, dense, data.labels, steps)()
    assert stepper(start, compact.plain, data.labels, steps, slots=compact.slots)() == pytest.approx(expected, abs=1e-6)


def test_xgboost_scores_rows_as_it_saw_them_in_training():
    data, rows = Loans(people=1000).run(None), np.arange(1000)
    model = pipeline.fit(experiment(data, model="xgboost", epsilon=None).recipe, data, rows[:500], None)
    sparse, dense = model.encoder.encode_sparsely(data, rows), model.encoder.encode(data, rows)
    assert np.array_equal(sparse.toarray(), dense) and sparse.nnz == 1000 * 8
    assert model.parameters["columns"].tolist() == np.flatnonzero(np.ptp(dense[:500], axis=0)).tolist()
    booster = xgboost.Booster(model_file=bytearray(model.parameters["booster"]))
    margins = booster.inplace_predict(csr_matrix(sparse[:, model.parameters["columns"]]), predict_type="margin")
    assert np.allclose(model.predict(data)[:, 1], margins, atol=1e-5)


def test_a_script_must_agree_to_work_of_over_an_hour(command):
    refusal = command.refused("attack", "digits", *["--hidden", 4096] * 4, "--epochs", 1000, "--batch-size", 1)
    assert "would take about" in refusal and "--yes" in refusal


@pytest.mark.parametrize(("yes", "answer", "starts"), [(True, None, True), (False, True, True), (False, False, False)])
def test_long_work_starts_with_the_option_or_a_yes_at_the_terminal(yes, answer, starts, monkeypatch, tmp_path):
    task = TrainModel(experiment=experiment(Loans().run(None), hidden=(4096,) * 4, epochs=1000, batch_size=1))
    started = []
    monkeypatch.setattr(Lab, "wait", lambda *_: started.append(True))
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr(typer, "confirm", lambda *_, **__: answer)
    context = contextvars.copy_context()
    context.run(common._note_agreement, yes)
    with Lab(tmp_path) as lab:
        try:
            context.run(common.wait, lab, [task], "Training")
        except InputError:
            assert not starts
    assert bool(started) == starts
