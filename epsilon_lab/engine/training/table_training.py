"""From binned rows to the table model's weights, in exactly the passes over the rows that were priced."""

import numpy as np

from epsilon_lab.engine.arrays import Codes
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.privacy.plan import Plan
from epsilon_lab.engine.privacy.sampling import RowsByPerson
from epsilon_lab.engine.training.descent import descend, in_parts
from epsilon_lab.engine.training.embedding import Embedding
from epsilon_lab.engine.training.family import Randomness, TrainingSet
from epsilon_lab.engine.training.recalibration import recalibrated
from epsilon_lab.engine.training.recipes import Recipe, descent_steps
from epsilon_lab.engine.training.table_model import UNIT_SPREAD, Weights

# With DP a person counts once however many rows they have, so more of them would add time and little else.
_MOST_ROWS_EACH = 20


def train(
    recipe: Recipe,
    rows: TrainingSet,
    plan: Plan | None,
    random: Randomness,
    *,
    unit_spread: float = UNIT_SPREAD,
    back_off: bool = False,
) -> Weights:
    if plan and (plan.budget.schedule.steps, plan.budget.schedule.rate) != (recipe.epochs, 1):
        raise ValueError("The budget was not calibrated for these steps.")
    binning = rows.inputs.binning
    classes, embedding = len(rows.objective.names), Embedding.of(binning)
    class_weights = np.ones(classes) if rows.class_weights is None else rows.class_weights

    bias = rows.objective.first_outputs(binning.class_shares, class_weights)
    start = Weights(*(np.zeros((lines, len(bias)), np.float32) for lines in (embedding.vectors.shape[0], 0)))
    start.table[-1] = bias

    used: Codes | slice = RowsByPerson(rows.people).at_most(_MOST_ROWS_EACH, random.secret) if plan else slice(None)
    parts = in_parts(rows, used, len(start.table), width=len(bias) + sum(recipe.hidden))
    steps = descent_steps(recipe, classes)
    weights = descend(start, parts, embedding, recipe, steps, plan, random, unit_spread, back_off=back_off)
    if plan and steps < recipe.epochs:
        return recalibrated(weights, parts, class_weights, Allowance(plan.budget.noise_multiplier, random.secret))
    return weights
