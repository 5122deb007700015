"""From a data set to a fitted model: split, encode, fit and predict, all inside one privacy budget.

With DP the training rows are read in these places, each through Gaussian noise from the secret stream:

1. The encoder reads scales, bins and means, if the data has numbers or is centred.
2. The class weights read class counts, if the classes are balanced.
3. The objective reads the label's scale, if it is an amount.
4. The family fits, by the steps of `Budget.schedule` with `Budget.noise_multiplier`.
5. The objective reads the model's errors and corrects it, if the label is an amount.

The accountant composes the fourth with one release of multiplier `Budget.statistics_noise`, which the others share.
"""

import hashlib
import math
import time

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes
from epsilon_lab.engine.data.dataset import DataCard, Dataset
from epsilon_lab.engine.data.encoding import RowShape
from epsilon_lab.engine.data.splits import Split, split
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.privacy.plan import Budget, Plan, Schedule
from epsilon_lab.engine.privacy.sampling import RowsByPerson
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training.families import FAMILIES
from epsilon_lab.engine.training.family import Randomness, TrainingSet
from epsilon_lab.engine.training.fitted import FittedModel, PrivacySpent
from epsilon_lab.engine.training.objective import objective_for
from epsilon_lab.engine.training.outputs import Outputs
from epsilon_lab.engine.training.recipes import Recipe

_HEAVIEST_CLASS_WEIGHT = 20


def train_and_predict(recipe: Recipe, data: Dataset, budget: Budget | None, shadow: int | None) -> Outputs:
    own = split_for(recipe, data, shadow)
    started = time.perf_counter()
    model = fit(recipe, data, own.rows[own.member], budget, shadow=shadow)
    seconds = time.perf_counter() - started
    outputs = outputs_of(model, data, own).replace(seconds=seconds)
    if shadow is None:
        return outputs.replace(fitted=model)
    if recipe.design == "paired":
        return outputs
    on_target = outputs_of(model, data, split_for(recipe, data))
    return outputs.replace(target_log_odds=log_odds(on_target.logits, on_target.labels).astype(np.float32))


def split_for(recipe: Recipe, data: Dataset, shadow: int | None = None) -> Split:
    return split(data, train_size=recipe.train_size, design=recipe.design, seed=recipe.seed, shadow=shadow)


def outputs_of(model: FittedModel, data: Dataset, scored: Split) -> Outputs:
    rows, member = scored
    return Outputs.of(
        model.predict(data, rows),
        data.labels[rows],
        data.bands,
        rows=rows.astype(np.int32),
        member=member,
        people=None if data.people is None else data.people[rows],
    )


def fit(
    recipe: Recipe, data: Dataset, rows: NDArray[np.intp], budget: Budget | None, *, shadow: int | None = None
) -> FittedModel:
    """Everything that reads `rows` does so through noise that `budget` has paid for."""
    family, random = FAMILIES[recipe.model], _randomness(recipe, shadow)
    people = rows if data.people is None else data.people[rows]
    by_person = RowsByPerson(people)
    plan = _plan(recipe, budget, len(by_person))
    noise = _noise_on_each_statistic(plan, statistics_releases(recipe, data, RowShape.of(data).numbers))

    # The statistics read one row of each person, so that a person moves them no further than one row can.
    one_each = rows[by_person.pick(np.arange(len(by_person)), random.secret)]
    encoder = family.learn_encoder(recipe, data, one_each, noise, random.secret)
    weights = class_weights(data.labels[one_each], len(data.classes), noise, random.secret) if recipe.balance else None
    objective = objective_for(data).learn(data.classes, data.labels[one_each], Allowance(noise, random.secret))

    targets = objective.targets(data.labels[rows])
    training_set = TrainingSet(family.inputs(encoder, data, rows), targets, objective, people, weights)
    model = FittedModel(
        family=recipe.model,
        objective=objective,
        privacy=plan and PrivacySpent(epsilon=plan.budget.epsilon_spent, delta=plan.budget.delta),
        description=data.description,
        encoder=encoder,
        parameters=dict(family.fit(recipe, training_set, plan, random)),
    )
    if plan and objective.releases:
        outputs, allowance = model.outputs(data, one_each), Allowance(noise, random.secret)
        return model.replace(objective=objective.corrected(outputs, data.labels[one_each], allowance))
    return model


def unpriced(schedule: Schedule) -> Budget:
    """For a run on made-up rows whose model is thrown away. It claims no epsilon."""
    noise = {"noise_multiplier": 1, "statistics_noise": 1}
    return Budget(schedule=schedule, **noise, epsilon_spent=math.inf, delta=1, advantage_ceiling=1)


def statistics_releases(recipe: Recipe, data: Dataset | DataCard, numeric_columns: int) -> int:
    """How many times the encoder, the class weights and the objective read the rows."""
    encoder_reads_rows = recipe.centre or numeric_columns > 0
    return int(encoder_reads_rows) + int(recipe.balance) + objective_for(data).releases


def class_weights(labels: Codes, classes: int, noise: float, stream: SecureStream) -> NDArray[np.float64]:
    """Weights that even out the classes. They act inside the clip, so unlike oversampling they copy nobody."""
    # One person changes one count by 1, so the noise's standard deviation is the multiplier itself.
    noisy_counts = np.bincount(labels, minlength=classes) + noise * stream.normal(classes)
    # The rest reads only those and the number of people, which is public.
    even = len(labels) / classes
    smallest_believed = max(even / _HEAVIEST_CLASS_WEIGHT, noise)
    return even / np.maximum(noisy_counts, smallest_believed)


def _noise_on_each_statistic(plan: Plan | None, releases: int) -> float:
    """Gaussian releases compose by adding 1 / multiplier², so k of them with √k times the noise cost as much as one."""
    if plan is None or releases == 0:
        return 0.0
    if not plan.budget.statistics_noise:
        raise ValueError("The budget does not pay for this run's statistics.")
    return plan.budget.statistics_noise * math.sqrt(releases)


def _plan(recipe: Recipe, budget: Budget | None, people: int) -> Plan | None:
    if recipe.privacy is None:
        return None
    if budget is None or budget.schedule != FAMILIES[recipe.model].mechanism(recipe) or recipe.train_size != people:
        raise ValueError("The budget was not calibrated for this run.")
    return recipe.privacy.plan(budget)


def _randomness(recipe: Recipe, shadow: int | None) -> Randomness:
    seeds = [recipe.seed, 0 if shadow is None else shadow + 1]
    public = np.random.default_rng(seeds)
    if recipe.privacy is not None:
        return Randomness(public, secret=SecureStream())  # Keyed by the operating system, never by the seed.
    # Without DP nothing is secret, so a run repeats exactly.
    return Randomness(public, secret=SecureStream(hashlib.sha256(f"{seeds}{recipe.replicate}".encode()).digest()))
