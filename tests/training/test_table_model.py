import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from epsilon_lab.engine.cli.options import TrainingOptions
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.measures.logits import probabilities
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training import pipeline, table_training
from epsilon_lab.engine.training.combinations import factored
from epsilon_lab.engine.training.edges import bins_of, find_edges
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from support.made_up_data import Blobs
from support.made_up_tables import Loans


@pytest.fixture(autouse=True)
def fixed_noise(monkeypatch):
    monkeypatch.setattr(pipeline, "SecureStream", lambda key=bytes(16): SecureStream(key))


def trained(source, **settings):
    memory = InMemory()
    run = Experiment(data=memory.compute(Describe(source=source))).vary(model="auto", **settings)
    outputs = memory.compute(TrainModel(experiment=run))
    return probabilities(outputs.logits[~outputs.member]), outputs.labels[~outputs.member]


@pytest.mark.parametrize(("epsilon", "least"), [(0.3, 0.8), (3, 0.85), (None, 0.86)])
def test_it_learns_steps_and_gaps_and_its_probabilities_mean_what_they_say(epsilon, least):
    chances, labels = trained(Loans(people=8000), epsilon=epsilon)
    assert roc_auc_score(labels, chances[:, 1]) > least
    assert chances[:, 1].mean() == pytest.approx(labels.mean(), abs=0.05 if epsilon == 0.3 else 0.02)


def test_balancing_moves_the_probabilities_towards_the_rare_class():
    chances, labels = trained(Loans(), epsilon=3, balance=True)
    assert chances[:, 1].mean() > 2 * labels.mean() and (chances.argmax(1) == 1)[labels == 1].mean() > 0.7


@pytest.mark.parametrize(("one_in", "pace"), [(2, 1), (20, 0.45), (200, 0.35)])
def test_a_rare_outcome_is_learnt_in_shorter_steps(one_in, pace):
    data = Loans().run(None).replace(labels=(np.arange(4000) % one_in == 0).astype(np.int32))
    run = Experiment(data=Describe(source=Loans()).run({Loans(): data})).vary(model="auto", epsilon=10)
    with patch.object(table_training, "train", wraps=table_training.train) as train:
        pipeline.fit(run.recipe, data, np.arange(2000), run.calibration.run(None))
    used = train.call_args.args[0].optimiser.learning_rate
    assert used / run.recipe.optimiser.learning_rate == pytest.approx(pace, abs=0.03)


def test_whitening_finds_a_class_in_the_gap_between_two_numbers():
    chances, labels = trained(Loans(classes=3), epsilon=2)
    assert roc_auc_score(labels == 2, chances[:, 2]) > 0.95


class Crossed(Loans):
    def run(self, results):
        data, numbers = super().run(results), np.random.default_rng(0).normal(size=(self.people, 3))
        return data.replace(numbers=numbers, labels=(numbers[:, 0] * numbers[:, 1] > 0).astype(np.int32))


@pytest.mark.parametrize("epsilon", [5, None])
def test_the_units_learn_what_no_sum_of_curves_can(epsilon):
    chances, labels = trained(Crossed(), epsilon=epsilon)
    assert roc_auc_score(labels, chances[:, 1]) > 0.9


@pytest.mark.parametrize(("centre", "spread"), [(2020, 3), (-5e-7, 1e-7), (1.7e12, 1e10), (0, 1)])
def test_bins_divide_a_column_in_any_unit(centre, spread):
    values = np.random.default_rng(0).normal(centre, spread, 10_000)
    edges, _ = find_edges(values, len(values), Allowance(30, SecureStream(bytes(16))), 1)
    assert np.bincount(bins_of(values, edges)).max() < 2500


@pytest.mark.parametrize("rows", [1, 3000])
def test_columns_taken_together_give_the_same_sums_for_less_work(rows):
    random, sizes = np.random.default_rng(0), np.array([3, 200, 1, 5, 20, 3, 20])
    bins = random.integers(sizes, size=(rows, len(sizes))) + np.cumsum(sizes) - sizes
    product, expected = factored(bins, sizes.sum()), np.eye(sizes.sum())[bins].sum(axis=1)
    assert np.array_equal(product @ np.eye(sizes.sum()), expected)
    assert np.array_equal(product.T @ np.arange(rows), expected.T @ np.arange(rows))
    assert rows == 1 or product.left.nnz + product.right.nnz < 0.6 * bins.size


@pytest.mark.parametrize("others", [0, np.nan])
def test_bins_reach_values_that_no_single_count_shows(others):
    """A fifth of the people have a value, spread so that each magnitude's count is at most twice the noise."""
    random, found = np.random.default_rng(0), []
    for seed in range(20):
        values = np.r_[random.lognormal(3, 1.5, 1000), np.full(4000, others)]
        edges, _ = find_edges(values, 5000, Allowance(200, SecureStream(seed.to_bytes(16))), 1)
        found.append(np.bincount(bins_of(values[:1000], edges)).max() < 400)
    assert sum(found) >= 17


class Odd(Loans):
    value: float

    def run(self, results):
        data = super().run(results)
        return data.replace(numbers=np.full_like(data.numbers, self.value))


@pytest.mark.parametrize("value", [0, 7, np.nan, np.inf, -1e300])
@pytest.mark.parametrize("epsilon", [0.01, 1000, None])
def test_few_rows_and_columns_without_spread_give_finite_scores(value, epsilon):
    assert np.isfinite(trained(Odd(people=20, classes=3, value=value), epsilon=epsilon)[0]).all()


def test_the_stored_model_gives_the_scores_that_were_attacked(tmp_path):
    memory, source = InMemory(), Loans(people=400, classes=3)
    run = Experiment(data=memory.compute(Describe(source=source))).vary(model="auto", epsilon=100)
    outputs = memory.compute(TrainModel(experiment=run))
    with Lab(tmp_path) as lab:
        lab.put(TrainModel(experiment=run), outputs)
    with Lab(tmp_path) as lab:
        model = lab[TrainModel(experiment=run)].fitted
    assert (model.family, model.privacy.epsilon) == ("tabular", 100)
    assert np.array_equal(model.predict(memory[source]), outputs.logits)
    with pytest.raises(InputError, match="not in the form"):
        model.predict(Blobs().run(None))


def test_training_and_its_audit_import_neither_tensorflow_nor_the_accountant():
    script = """
import sys
from epsilon_lab.engine.canary.audit import CanaryAudit
from epsilon_lab.engine.attacks.tasks import QuickAttack
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.warm_up import ImportLibraries
from support.made_up_tables import Loans
memory = InMemory()
run = Experiment(data=memory.compute(Describe(source=Loans(people=200)))).vary(model="auto")
for task in ImportLibraries(networks=False), QuickAttack(experiment=run), CanaryAudit(experiment=run):
    memory.compute(task)
assert not {"tensorflow", "dp_accounting"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", f"import sys; sys.path[:] = {sys.path!r}\n{script}"], check=True)


@pytest.mark.parametrize(("source", "model"), [(Loans(people=100), "tabular"), (Blobs(), "mlp")])
def test_auto_names_its_pick_and_shares_its_results(source, model):
    auto = Experiment(data=InMemory().compute(Describe(source=source))).vary(model="auto")
    assert auto.recipe.model == auto.family.name == model
    assert TrainModel(experiment=auto).key == TrainModel(experiment=auto.vary(model=model)).key


@pytest.mark.parametrize(
    ("options", "data", "model"),
    [
        ({"clip": 2, "seed": 1, "balance": True}, {"best": True}, "auto"),
        ({"epochs": 3}, {"best": True}, "mlp"),
        ({"l2": 0.0}, {"best": True}, "mlp"),
        ({}, {}, "mlp"),
        ({}, {"best": True, "images": True}, "two-views"),
        ({}, {"images": True}, "mobilenet"),
    ],
)
def test_a_networks_option_still_means_a_network(options, data, model):
    assert TrainingOptions(**options).settings(**data).model == model
