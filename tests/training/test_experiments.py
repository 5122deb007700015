import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.data.splits import split
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.training import family, pipeline, trainer
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.utility import MeasureUtility
from support.made_up_data import Blobs
from support.training import stream


@pytest.fixture
def memory():
    return InMemory()


def on(memory, source=None, **settings):
    return Experiment(data=memory.compute(Describe(source=source or Blobs())), settings=Settings.from_user(**settings))


def test_any_change_that_matters_gives_a_new_key(memory):
    changes = [{"epsilon": 2}, {"epsilon": None}, {"clip": 2}, {"delta": 1e-6}, {"seed": 1}, {"replicate": 1}]
    changes += [{"design": "disjoint"}, {"train_size": 99}, {"recipe": "classic"}, {"hidden": (8,)}, {"epochs": 2}]
    changes += [{"model": "linear"}, {"batch_size": 9}, {"l2": 0.1}, {"dropout": 0.1}, {"balance": True}]
    changes += [{"microbatches": 2}, {}, {"model": "forest", "min_leaf": 2}, {"model": "xgboost"}]
    changes += [{"model": "xgboost", name: 2} for name in ("trees", "max_depth", "min_child_weight")]
    changes += [{"model": "xgboost", "learning_rate": 0.1}]
    assert {name for change in changes for name in change} == set(Settings.model_fields)
    experiments = [on(memory, **change) for change in changes] + [on(memory, Blobs(first_cell=1e-3))]
    assert len({TrainModel(experiment=experiment).key for experiment in experiments}) == len(experiments)


def test_a_change_that_cannot_matter_shares_the_key(memory):
    same = [on(memory), on(memory, hidden=(128,), train_size=300), on(memory, Blobs(title="Renamed"))]
    assert len({TrainModel(experiment=experiment).key for experiment in same}) == 1
    assert TrainModel(experiment=on(memory, epsilon=None, clip=5)).key == TrainModel(experiment=same[0].baseline).key


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        *(({"clip": clip}, "Clip norm") for clip in (0, -1, math.inf, math.nan, "wide")),
        *(({"epsilon": epsilon}, "Epsilon") for epsilon in (0, 0.001, 1e4, math.nan)),
        ({"delta": 0.005}, "Delta"),
        ({"train_size": 601}, "Training size"),
        ({"batch_size": 301}, "Batch size"),
        ({"microbatches": 300}, "Microbatches"),
        ({"model": "linear", "hidden": (4,)}, "--hidden"),
        ({"model": "cnn"}, "images"),
        ({"model": "forest", "epsilon": 1}, "without DP"),
    ],
)
def test_a_bad_setting_is_refused_by_name(memory, settings, named):
    with pytest.raises(InputError, match=named):
        on(memory, **settings)


@given(st.integers(1, 4), st.integers(0, 9), st.sampled_from(["paired", "disjoint"]))
def test_splits_keep_people_whole_and_follow_their_design(rows_each, seed, design):
    data = Blobs(rows_each=rows_each).run(None)
    splits = [split(data, train_size=30, design=design, seed=seed, shadow=shadow) for shadow in (None, 0, 1)]
    for rows, member in splits:
        inside, outside = set(rows[member] // rows_each), set(rows[~member] // rows_each)
        assert (len(inside), len(outside), len(rows)) == (30, 30, 60 * rows_each)
    target, first, second = splits
    if design == "paired":
        assert np.array_equal(target.rows, first.rows) and np.array_equal(first.member, ~second.member)
        assert 0.2 < np.mean(target.member == first.member) < 0.8
    else:
        assert not set(target.rows) & {*first.rows, *second.rows}


def test_the_seed_never_fixes_the_noise(memory):
    def twice(**settings):
        task = TrainModel(experiment=on(memory, model="linear", **settings))
        return memory.compute(task), task.run(memory)

    first, second = twice(epsilon=1)
    assert np.array_equal(first.member, second.member) and not np.allclose(first.logits, second.logits)
    first, second = twice(epsilon=None)
    assert np.array_equal(first.logits, second.logits)


def test_what_runs_is_what_was_accounted_for(memory, monkeypatch):
    seen = {}

    def spy(module, name):
        real = getattr(module, name)

        def record(*arguments, **options):
            seen.setdefault(name, []).append((arguments, options))
            return real(*arguments, **options)

        monkeypatch.setattr(module, name, record)

    for module, name in (
        (trainer, "poisson_batches"),
        (trainer, "Trainer"),
        (family, "learn_encoder"),
        (pipeline, "class_weights"),
    ):
        spy(module, name)
    experiment = on(memory, Blobs(rows_each=2), model="linear", balance=True, clip=2, epochs=40)
    outputs = memory.compute(TrainModel(experiment=experiment))
    budget = memory[experiment.calibration]

    draws = [arguments for arguments, _ in seen["poisson_batches"]]
    assert {(len(people), rate) for people, rate, *_ in draws} == {(150, budget.schedule.rate)}
    assert sum(steps for _, _, steps, _ in draws) == budget.schedule.steps
    assert seen["Trainer"][0][0][3].noise_deviation == 2 * budget.noise_multiplier
    (_, read), encoder = seen["learn_encoder"][0]
    assert sorted(read // 2) == sorted(set(outputs.people[outputs.member]))
    counted, _, count_noise, _ = seen["class_weights"][0][0]
    assert len(counted) == 150
    assert encoder["noise_multiplier"] ** -2 + count_noise**-2 == pytest.approx(budget.statistics_noise**-2)


def test_a_budget_for_another_run_is_refused(memory):
    experiment = on(memory, model="linear")
    budget, data, rows = memory.compute(experiment.calibration), memory[Blobs()], np.arange(300)
    fewer_steps = budget.replace(schedule=budget.schedule.replace(steps=1))
    for wrong in ((rows, None), (rows, fewer_steps), (rows, budget.replace(statistics_noise=None)), (rows[1:], budget)):
        with pytest.raises(ValueError, match="The budget"):
            pipeline.fit(experiment.recipe, data, *wrong)


def test_class_counts_are_noised():
    weights = pipeline.class_weights(np.arange(400_000) % 2000, 2000, 10, stream())
    assert (200 / weights).std() == pytest.approx(10, rel=0.05)


def test_a_model_learns_at_a_large_epsilon_and_not_at_a_tiny_one(memory):
    large = memory.compute(MeasureUtility(experiment=on(memory, model="linear", epsilon=100)))
    assert large.no_dp_accuracy.value > 0.9 and large.kept.value > 0.95
    tiny = [MeasureUtility(experiment=on(memory, model="linear", epsilon=0.01, replicate=n)) for n in range(12)]
    assert np.mean([memory.compute(task).accuracy.value for task in tiny]) < 0.65
