import numpy as np
import pytest

from epsilon_lab.engine.data.dataset import About, Dataset, Describe
from epsilon_lab.engine.explore.verdict import baseline_sentence
from epsilon_lab.engine.jobs.task import InMemory, Task
from epsilon_lab.engine.training.baselines import TUNED_TREES, baseline_tasks
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.utility import MeasureUtility


class Chequered(Task[Dataset]):
    """The class is a square's colour: no column says anything alone. The second is too large for 32 bits."""

    flip_held_out: tuple[int, ...] = ()

    def run(self, results):
        random = np.random.default_rng(0)
        numbers, categories = random.random((4000, 2)), random.integers(4, size=(4000, 1))
        labels = ((numbers > [0.4, 0.6]).sum(axis=1) + (categories[:, 0] == 2)) % 2
        labels[list(self.flip_held_out)] ^= 1
        return Dataset(
            about=About(title="Chequered", simulated=True, inputs=("x", "y", "kind")),
            classes=("dark", "light"),
            labels=labels,
            features=np.empty((4000, 0), np.float16),
            numbers=numbers + np.array([0, 1e9]),
            categories=categories.astype(np.int16),
            category_width=4,
        )


@pytest.fixture(scope="module")
def lab():
    return InMemory()


def experiment(lab, model, **fields):
    return Experiment(data=lab.compute(Describe(source=Chequered(**fields))), settings=Settings(model=model))


def test_auto_is_held_against_tuned_trees_where_they_beat_its_own_kind(lab):
    found = lab.compute(MeasureUtility(experiment=experiment(lab, "auto")))
    assert found.no_dp_model == found.best_no_dp.model == TUNED_TREES
    assert found.no_dp_accuracy.value > 0.97
    gain, full_gain = (each.value - found.majority_accuracy for each in (found.accuracy, found.no_dp_accuracy))
    assert found.kept.value == pytest.approx(max(gain / full_gain, 0))


def test_a_model_that_the_user_chose_is_held_against_its_own_kind_and_says_so(lab):
    found = lab.compute(MeasureUtility(experiment=experiment(lab, "forest")))
    assert found.no_dp_accuracy == found.accuracy and found.best_no_dp.accuracy.value > found.accuracy.value
    assert TUNED_TREES in baseline_sentence(found) and "own kind" in baseline_sentence(found)


def test_the_trees_are_tuned_without_the_held_out_labels(lab):
    before = lab.compute(baseline_tasks(experiment(lab, "auto"))[1])
    after = lab.compute(baseline_tasks(experiment(lab, "auto", flip_held_out=tuple(before.rows[:900].tolist())))[1])
    assert np.array_equal(before.logits, after.logits) and not np.array_equal(before.labels, after.labels)
