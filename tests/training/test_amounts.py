"""Every family that takes tables predicts an amount's mean, in the label's own unit."""

from unittest.mock import patch

import numpy as np
import pytest

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training import objective, pipeline
from epsilon_lab.engine.training.baselines import TuneTrees
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.family import Randomness
from support.made_up_tables import Loans

SOURCE = Loans(people=3000, classes=0)
LOANS = SOURCE.run(None)


def experiment(data=LOANS, model="tabular", **settings):
    return Experiment(data=Describe(source=SOURCE).run({SOURCE: data})).vary(model=model, **settings)


def trained(data=LOANS, **settings):
    run, random = experiment(data, **settings), Randomness(np.random.default_rng(0), SecureStream(bytes(16)))
    with patch.object(pipeline, "_randomness", lambda *_: random):
        return pipeline.train_and_predict(run.recipe, data, run.calibration and run.calibration.run(None), None)


def r2(outputs):
    amounts, predictions = outputs.amounts[~outputs.member], outputs.predictions[~outputs.member]
    return 1 - np.mean((amounts - predictions) ** 2) / amounts.var()


def with_labels(labels):
    return LOANS.replace(labels=labels, bands=Bands.of(labels))


@pytest.mark.parametrize(
    ("settings", "least"),
    [
        ({"model": "auto", "epsilon": 2}, 0.55),
        ({"model": "tabular", "epsilon": None}, 0.6),
        ({"model": "forest", "epsilon": None, "trees": 10}, 0.55),
        ({"model": "xgboost", "epsilon": None, "trees": 10}, 0.6),
    ],
    ids=str,
)
def test_a_family_predicts_the_mean(settings, least):
    outputs = trained(**settings)
    assert r2(outputs) > least and outputs.predictions.min() >= 0
    assert outputs.predictions.mean() == pytest.approx(LOANS.labels.mean(), rel=0.1)


def test_the_tuned_trees():
    assert r2(TuneTrees(experiment=experiment(model="xgboost", epsilon=None)).run({SOURCE: LOANS})) > 0.6


def test_a_network_learns_and_the_labels_releases_take_their_part_of_what_was_priced():
    real, strengths = Allowance.release, []

    def release(allowance, total, *, sensitivity, share):
        strengths.append(allowance.noise(share) ** -2)
        return real(allowance, total, sensitivity=sensitivity, share=share)

    with patch.object(Allowance, "release", release):
        outputs = trained(model="linear", epsilon=2)
    assert r2(outputs) > 0.25 and outputs.predictions.mean() == pytest.approx(LOANS.labels.mean(), rel=0.1)
    budget = experiment(model="linear", epsilon=2).calibration.run(None)
    # The encoder takes the remaining third.
    assert sum(strengths) == pytest.approx(2 / 3 * budget.statistics_noise**-2) and 1.99 < budget.epsilon_spent <= 2


def test_the_scale_and_the_correction_read_one_amount_of_each_person():
    with (
        patch.object(objective, "learn_scale", wraps=objective.learn_scale) as scale,
        patch.object(objective, "correction", wraps=objective.correction) as correction,
    ):
        trained(Loans(people=200, rows_each=3, classes=0).run(None))
    assert len(scale.call_args.args[0]) == len(correction.call_args.args[0]) == 100


@pytest.mark.parametrize(("unit", "offset"), [(1e-18, 0), (1e22, 0), (-1, 0), (1, -200), (0.01, 1e9)])
def test_any_unit_and_offset(unit, offset):
    outputs = trained(with_labels(offset + unit * LOANS.labels), epsilon=2)
    assert r2(outputs) > 0.55


@pytest.mark.parametrize(("usual", "epsilon"), [(0, 4), (40, 4), (1e-13, 12)])
def test_a_label_that_nearly_everyone_shares(usual, epsilon):
    rare = np.isnan(LOANS.numbers[:, 0])
    outputs = trained(with_labels(usual + rare * LOANS.labels / 50), epsilon=epsilon)
    assert r2(outputs) > 0.55


def test_the_mean_of_a_long_tail_is_not_taken_for_its_median():
    labels = np.random.default_rng(0).lognormal(0, 1, len(LOANS.labels))
    outputs = trained(with_labels(labels), epsilon=20)
    assert outputs.predictions.mean() == pytest.approx(outputs.amounts[outputs.member].mean(), rel=0.06)


@pytest.mark.parametrize("settings", [{"epsilon": 2}, {"epsilon": None}], ids=str)
def test_how_huge_one_value_is_changes_nothing(settings):
    row = (usual := trained(**settings)).rows[usual.member][0]
    large, huge = (
        trained(with_labels(np.where(np.arange(3000) == row, value, LOANS.labels)), **settings)
        for value in (1e12, 1e30)
    )
    assert np.array_equal(large.predictions, huge.predictions) and r2(huge) > r2(usual) - 0.05


@pytest.mark.parametrize(
    "settings", [{}, {"epsilon": None}, {"model": "xgboost", "epsilon": None, "trees": 2}], ids=str
)
def test_the_bands_never_influence_a_model(settings):
    other = LOANS.replace(bands=Bands.of(-1e9 * LOANS.labels))
    assert trained(other, **settings).fitted.model_dump_json() == trained(**settings).fitted.model_dump_json()


@pytest.mark.parametrize("model", ["auto", "mlp"])
def test_there_are_no_classes_to_balance(model):
    with pytest.raises(InputError, match="--balance evens out classes"):
        experiment(model=model, balance=True)
