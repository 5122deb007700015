"""From a data set to a trained model: split, encode, train and predict, all inside one privacy budget."""

import hashlib
import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Flags, Floats
from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.data.encoding import fit_encoder
from epsilon_lab.engine.data.splits import Split, split
from epsilon_lab.engine.jobs.task import Results
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.privacy.plan import Budget, Plan
from epsilon_lab.engine.privacy.sampling import RowsByPerson
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.outputs import Outputs
from epsilon_lab.engine.training.settings import TREE_MODELS

_ROWS_PER_PREDICTION = 4096
_HEAVIEST_CLASS_WEIGHT = 20


class TrainedModel(NamedTuple):
    encode: Callable[[NDArray[np.intp]], Floats]  # From row numbers to the model's input.
    logits: Callable[[Floats], Floats]

    def predict(self, rows: NDArray[np.intp]) -> Floats:
        parts = np.array_split(rows, math.ceil(len(rows) / _ROWS_PER_PREDICTION))
        return np.concatenate([self.logits(self.encode(part)) for part in parts])

    def outputs(self, data: Dataset, rows: NDArray[np.intp], member: Flags) -> Outputs:
        return Outputs(
            rows=rows.astype(np.int32),
            labels=data.labels[rows],
            member=member,
            logits=self.predict(rows),
            people=None if data.people is None else data.people[rows],
        )


def train_and_predict(experiment: Experiment, results: Results, shadow: int | None) -> Outputs:
    data: Dataset = results[experiment.data.source]
    rows, member = split_of(experiment, data, shadow)
    started = time.perf_counter()
    model = train(experiment, data, rows[member], experiment.budget(results), shadow=shadow)
    seconds = time.perf_counter() - started
    on_target = None
    if shadow is not None and experiment.settings.design == "disjoint":
        target_rows = split_of(experiment, data, None).rows
        on_target = log_odds(model.predict(target_rows), data.labels[target_rows]).astype(np.float32)
    return model.outputs(data, rows, member).replace(target_log_odds=on_target, seconds=seconds)


def split_of(experiment: Experiment, data: Dataset, shadow: int | None = None) -> Split:
    recipe = experiment.recipe
    return split(data, train_size=recipe.train_size, design=recipe.design, seed=recipe.seed, shadow=shadow)


def train(
    experiment: Experiment, data: Dataset, rows: NDArray[np.intp], budget: Budget | None, *, shadow: int | None = None
) -> TrainedModel:
    """Everything that reads `rows` does so through noise that `budget` has paid for."""
    recipe = experiment.recipe
    seeds = [recipe.seed, 0 if shadow is None else shadow + 1]
    # Without DP nothing is secret, so a run repeats exactly.
    stream = SecureStream(None if recipe.privacy else hashlib.sha256(f"{seeds}{recipe.replicate}".encode()).digest())
    people = rows if data.people is None else data.people[rows]
    persons = RowsByPerson(people)
    plan = _plan(experiment, budget, len(persons))
    one_each = rows[persons.pick(np.arange(len(persons)), stream)]
    # k Gaussian releases, each with sqrt(k) times the noise, are together the one that was accounted for.
    releases = experiment.encoder_reads_rows + recipe.balance
    noise = plan and plan.budget.statistics_noise and plan.budget.statistics_noise * math.sqrt(releases)
    encode = fit_encoder(data, one_each, centre=recipe.centre, noise_multiplier=noise, stream=stream)
    features, labels = encode(rows), data.labels[rows]
    if recipe.model in TREE_MODELS:
        from epsilon_lab.engine.training.trees import fit_trees

        seed = int(np.random.default_rng(seeds).integers(2**31))
        return TrainedModel(encode, fit_trees(recipe.model, features, labels, len(data.classes), seed))

    from epsilon_lab.engine.training.network import Network
    from epsilon_lab.engine.training.trainer import Trainer

    trainer = Trainer(
        Network.untrained(experiment.architecture, np.random.default_rng(seeds)),
        features,
        labels,
        plan or experiment.schedule,
        recipe.optimiser,
        people=people,
        class_weights=class_weights(data.labels[one_each], len(data.classes), noise, stream)
        if recipe.balance
        else None,
        stream=stream,
    )
    return TrainedModel(encode, trainer.fit())


def class_weights(labels: NDArray[Any], classes: int, noise: float | None, stream: SecureStream) -> NDArray[np.float64]:
    """Weights that even out the classes. They act inside the clip, so unlike oversampling they copy nobody."""
    counts = np.bincount(labels, minlength=classes) + (noise or 0) * stream.normal(classes)
    even = len(labels) / classes
    return even / np.maximum(counts, max(even / _HEAVIEST_CLASS_WEIGHT, noise or 0))


def _plan(experiment: Experiment, budget: Budget | None, people: int) -> Plan | None:
    privacy = experiment.recipe.privacy
    if privacy is None:
        return None
    pays_for_statistics = experiment.encoder_reads_rows or experiment.settings.balance
    if budget is None or budget.schedule.people != people or (pays_for_statistics and not budget.statistics_noise):
        raise ValueError("The budget was not calibrated for this run.")
    return privacy.plan(budget)
