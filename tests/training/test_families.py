from contextlib import closing
from dataclasses import fields
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import streamlit as st

from epsilon_lab.engine.attacks.tasks import QuickAttack
from epsilon_lab.engine.cli.options import ExperimentOptions, TrainingOptions
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.decision.pins import Pin
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.explore.findings import across_epsilon
from epsilon_lab.engine.explore.verdict import setting
from epsilon_lab.engine.jobs import local
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.timing.steps import steps_around
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.families import FAMILIES
from epsilon_lab.engine.training.family import Family
from epsilon_lab.engine.training.recipes import Recipe
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.utility import MeasureUtility
from epsilon_lab.ui import choices, controls
from support.made_up_data import Blobs

A_VALUE = {"hidden": [8], "recipe": "classic", "epsilon": "2", "delta": 1e-6, "clip": 2, "epochs": 3, "batch_size": 9}
A_VALUE |= {"train_size": 99, "l2": 0.1, "dropout": 0.1, "balance": True, "microbatches": 2, "design": "disjoint"}
A_VALUE |= {"seed": 1, "replicate": 1, "trees": 5, "max_depth": 2, "min_leaf": 3}
A_VALUE |= {"min_child_weight": 4, "learning_rate": 0.1}


@pytest.fixture(scope="module")
def card():
    return InMemory().compute(Describe(source=Blobs()))


class NearestCentre(Family):
    """Each class's sum of clipped rows, in one Gaussian release."""

    def seconds(self, recipe, data):
        return 0.25

    def memory(self, recipe, data):
        return 10**9

    def fit(self, recipe, rows, plan, random):
        clip, noise = (plan.clip, plan.noise_deviation) if plan else (1, 0)
        clipped = rows.inputs * clip / np.maximum(np.linalg.norm(rows.inputs, axis=1, keepdims=True), clip)
        sums = np.eye(rows.objective.outputs)[rows.labels].T @ clipped
        return {"centres": sums + noise * random.secret.normal(sums.size).reshape(sums.shape)}

    def predictor(self, parameters, objective):
        return lambda inputs: inputs @ parameters["centres"].T / 10


def test_a_new_family_needs_only_its_line_in_the_registry(monkeypatch, card):
    family = NearestCentre(name="centres", title="Nearest centre", uses=frozenset({"epsilon", "delta", "clip"}))
    monkeypatch.setitem(FAMILIES, family.name, family)
    with pytest.raises(InputError, match="--epochs"):
        TrainingOptions(model="centres", epochs=3).settings()
    memory = InMemory()
    experiment = Experiment(data=card, settings=TrainingOptions(model="centres", epsilon="3").settings())

    assert memory.compute(MeasureUtility(experiment=experiment)).accuracy.value > 0.9
    assert memory.compute(QuickAttack(experiment=experiment)).headline.advantage.value < 0.3
    budget, task = memory[experiment.calibration], TrainModel(experiment=experiment)
    assert (budget.schedule.rate, budget.schedule.steps) == (1, 1)
    assert task.seconds() == 0.25 and task.memory() > 10**9
    assert "Nearest centre" in setting(experiment) and len(across_epsilon(experiment)) > 1
    assert steps_around(experiment) == steps_around(experiment.vary(model="mlp"))
    model = memory[task].fitted
    assert model.privacy.epsilon == pytest.approx(3, rel=0.002)
    assert np.array_equal(model.predict(memory[card.source]), memory[task].logits)


@pytest.mark.parametrize("model", FAMILIES)
def test_every_option_changes_the_recipe_or_is_refused_by_name(model, card):
    assert {"model", *A_VALUE} == {field.name for field in fields(TrainingOptions)} == set(Settings.model_fields)
    data = card.replace(input_shape=(16, 16, 3)) if FAMILIES[model].images else card
    usual = Experiment(data=data, settings=TrainingOptions(model=model).settings())
    for name, value in A_VALUE.items():
        options = TrainingOptions(model=model, **{name: value})
        if FAMILIES[model].takes(name):
            assert Experiment(data=data, settings=options.settings()).recipe != usual.recipe, name
            continue
        with pytest.raises(InputError, match=f"--{name.replace('_', '-')}"):
            ExperimentOptions(rows=None, training=options).experiment(lab=None)
        if name != "recipe":
            with pytest.raises(InputError, match=f"--{name.replace('_', '-')}"):
                usual.vary(**{name: value})


def test_a_forest_refuses_zero_too_and_exits_as_bad_input_does(command):
    refusal = command.refused("estimate", "digits", "--model", "forest", "--l2", 0, "--balance", "--epochs", 3)
    assert "does not use --epochs or --l2 or --balance" in refusal


@pytest.mark.parametrize("model", FAMILIES)
def test_the_pages_offer_and_send_just_the_settings_that_the_model_uses(model, monkeypatch):
    family, drawn = FAMILIES[model], set()
    address = {name: str(value).strip("[]") for name, value in {**A_VALUE, "model": model}.items()}
    monkeypatch.setattr(st, "session_state", {"choices": address})
    monkeypatch.setattr(choices, "showing", lambda widget, *_: drawn.add(widget.removeprefix("exact-")) or {})
    sent = controls.settings_controls(controls.DataChoice("Blobs", Blobs(), family.images), hide=())
    assert drawn == {name for name in Settings.model_fields if family.takes(name)}
    assert sent == Settings.from_user(model=model, **{name: A_VALUE[name] for name in drawn - {"model"}})


@pytest.mark.parametrize("model", ["forest", "xgboost"])
def test_the_recipe_of_trees_claims_no_steps_even_with_settings_stored_by_version_1(model, card):
    recipe = Experiment(data=card, settings=Settings(model=model, epochs=3, l2=0.1, balance=True)).recipe
    shown = recipe.model_dump(mode="json")
    assert [shown[name] for name in ("optimiser", "epochs", "batch_size", "balance")] == [None, None, None, False]
    assert Recipe.model_validate(shown) == recipe


@pytest.mark.parametrize(
    ("settings", "model_key", "pin_key"),
    [
        ({"model": "forest"}, "e40981be", "1367e536"),
        ({"model": "forest", "l2": 0.1, "balance": True, "epochs": 3}, "d5de4ad3", "6a4d7c45"),
        ({"model": "xgboost", "recipe": "classic", "batch_size": 7, "dropout": 0.5, "clip": 2}, "8319e249", "56d1754e"),
        ({"model": "mlp"}, "e28d1b21", "be5c1903"),
        ({"model": "linear", "epsilon": None}, "ac0eed04", "4d0cd699"),
    ],
)
def test_what_version_1_stored_keeps_its_key_and_can_be_varied(settings, model_key, pin_key, card):
    """The keys' endings are those that version 1 gave."""
    stored = {"experiment": {"data": card.replace(fingerprint="f").model_dump(mode="json"), "settings": settings}}
    task = TrainModel.model_validate(stored)
    assert task.key.endswith(model_key) and Pin.model_validate(stored).key.endswith(f"{pin_key}-given")
    assert task.experiment.vary(epsilon=None, seed=1).recipe.seed == 1
    assert task.experiment.baseline.recipe.privacy is None


@pytest.mark.parametrize("priority", [Priority.NORMAL, Priority.QUICK])
def test_a_model_waits_for_memory_even_if_those_before_it_have_yet_to_take_theirs(
    priority, card, monkeypatch, tmp_path
):
    def model(data):
        return TrainModel(experiment=Experiment(data=data, settings=Settings(train_size=data.rows // 2)))

    small, large = model(card), model(card.replace(rows=2_000_000, input_shape=(2000,)))
    monkeypatch.setattr(local.psutil, "virtual_memory", lambda: SimpleNamespace(available=1.5 * large.memory()))
    monkeypatch.setattr(local.Worker, "send", lambda *_: None)  # So every task stays at its start.
    job = Mock(priority=priority)
    with closing(local.LocalExecutor(tmp_path, lambda: None, 2, None, serving=False)) as executor:
        assert [executor.start(job, Mock(), task) is not None for task in (large, large, small)] == [True, False, True]


def test_another_replicate_grows_another_forest(card):
    memory, first = InMemory(), Experiment(data=card, settings=Settings(model="forest", train_size=20))
    one, other = (memory.compute(TrainModel(experiment=each)) for each in (first, first.vary(replicate=1)))
    assert np.array_equal(one.member, other.member) and not np.array_equal(one.logits, other.logits)
