"""Ways for a model to give out less than its exact answers. With `bands`, those are amounts."""

import math
from typing import Literal

import numpy as np

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.measures.logits import decisions, probabilities
from epsilon_lab.engine.phrases import in_full
from epsilon_lab.engine.training.outputs import Outputs

Serving = Literal["rounded", "labels"]
_ROUNDED_ZERO = 0.025  # The middle of what rounds to 0.


def servings(bands: Bands | None) -> dict[Serving, str]:
    """Those that there are, each with what is then given out."""
    if bands:
        return {"rounded": f"Amounts rounded to the nearest {in_full(_step(bands))}"}
    return {"rounded": "Probabilities rounded to the nearest 10%", "labels": "The decision, with no score"}


def reduced(answers: Floats, form: Serving, bands: Bands | None) -> Floats:
    if form not in servings(bands):
        raise InputError("A model that predicts an amount has no decision to give out in place of its scores.")
    if bands:
        return np.round(answers / _step(bands)) * _step(bands)
    if form == "labels":
        return decisions(answers.argmax(axis=1), answers.shape[1])
    return np.log(probabilities(answers).round(1).clip(_ROUNDED_ZERO))


def served(model: Outputs, form: Serving, bands: Bands | None) -> Outputs:
    if bands and model.amounts is not None and model.predictions is not None:
        # A disjoint shadow kept only its errors on the target's rows, so those stay exact.
        rounded = reduced(model.predictions, form, bands)
        return model.replace(logits=bands.logits(model.amounts, rounded), predictions=rounded)
    odds = model.target_log_odds
    if odds is not None:
        odds = -np.diff(reduced(np.column_stack([odds, np.zeros_like(odds)]), form, None))[:, 0]
    return model.replace(logits=reduced(model.logits, form, None), target_log_odds=odds)


def _step(bands: Bands) -> float:
    """The largest of 1, 2, 5, 10 and so on within half the spread, which costs a model at most 2 points of R²."""
    most = bands.spread / 2
    power = 10.0 ** math.floor(math.log10(most))
    return power * max(each for each in (1, 2, 5) if each == 1 or each * power <= most)
