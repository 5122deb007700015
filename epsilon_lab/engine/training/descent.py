"""Train the table model by gradient descent on full batches. With a `Plan`, each step is one Gaussian release.

The rows are read in `clipped_sum` alone, and its result is used only after `_add_noise`. Whatever a step depends on,
the weights and the columns' importance included, comes from earlier releases.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.privacy.plan import Plan
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training.embedding import Embedding
from epsilon_lab.engine.training.family import Randomness, TrainingSet
from epsilon_lab.engine.training.objective import Labels, Residuals, row_weights
from epsilon_lab.engine.training.recipes import Recipe
from epsilon_lab.engine.training.table_model import Inputs, Matrix, Weights, forward

_MOMENTUM = 0.85
# The loss is multiplied by this, so that a clip norm of 1 cuts only rows that the model gets wrong.
_LOSS_SCALE = 2.2
_AVERAGED = 0.7  # The share of steps, at the end, whose weights are averaged.
_UNITS_JOIN = 0.2  # By then the columns' importance is roughly known.
_REWEIGH_EVERY = 8
_MIXING_PENALTY = 2.5  # Times that on the other weights: without it, units feed on noise.
_VALUES_PER_PART = 1 << 20
_LONGEST_MEAN_GRADIENT = 0.1
_TURNED, _SHORTER = 0.6, 0.4


class Part(NamedTuple):
    """As many rows as fit the processor's cache."""

    inputs: Inputs
    labels: Labels
    residuals: Residuals
    loss_weights: Matrix  # They act before the clip.
    portions: Matrix  # One over the number of rows that the row's person has. They act after it.


class Gradient(NamedTuple):
    """The coordinates in which rows are clipped and noise is added."""

    embedded: Matrix  # [coordinates of the embedding, outputs + units].
    mixing: Matrix


def in_parts(rows: TrainingSet, used: Codes | slice, inputs: int, width: int) -> list[Part]:
    bins, whitened, labels = rows.inputs.bins[used], rows.inputs.whitened[used], rows.labels[used]
    _, person, rows_each = np.unique(rows.people[used], return_inverse=True, return_counts=True)
    portions = (1 / rows_each[person]).astype(np.float32)
    loss_weights = (_LOSS_SCALE * row_weights(labels, rows.class_weights)).astype(np.float32)
    size = max(_VALUES_PER_PART // max(width, 16), 1024)
    parts = (slice(start, start + size) for start in range(0, len(labels), size))
    return [
        Part(
            Inputs.of(bins[part], whitened[part], inputs, for_many_steps=True),
            labels[part],
            rows.objective.residuals,
            loss_weights[part],
            portions[part],
        )
        for part in parts
    ]


def squared_lengths(parts: Sequence[Part], vectors: sparse.csr_array) -> list[Matrix]:
    """Of each row's embedding."""
    by_input = vectors.power(2).sum(axis=1)
    return [part.inputs.squared().times(by_input) for part in parts]


def clipped_sum(
    parts: Sequence[Part], lengths: Sequence[Matrix], weights: Weights, vectors: sparse.csr_array, clip: float | None
) -> Gradient:
    """The sum over people of the mean of their rows' gradients, each cut to length `clip`.

    A mean of vectors is no longer than the longest, so one person moves the sum by at most `clip`.
    """
    by_input, mixing = np.zeros_like(weights.table), np.zeros_like(weights.mixing)
    for part, embedding_squared in zip(parts, lengths, strict=True):
        logits, units, slopes = forward(weights, part.inputs)
        at_outputs = part.residuals(logits, part.labels) * part.loss_weights[:, None]
        at_units, factors = np.dot(at_outputs, weights.mixing.T) * slopes, part.portions
        if clip is not None:
            # A row's gradient is two outer products, and the length of each is the product of its factors' lengths.
            of_outputs = _squared(at_outputs)
            squared = embedding_squared * (of_outputs + _squared(at_units)) + _squared(units) * of_outputs
            factors = factors * (clip / np.maximum(np.sqrt(squared), clip))
        at_outputs *= factors[:, None]
        at_units *= factors[:, None]
        by_input += np.hstack([part.inputs.sums(at_outputs), part.inputs.sums(at_units)])
        mixing += units.T @ at_outputs
    return Gradient(vectors.T @ by_input, mixing)


def descend(
    start: Weights,
    parts: Sequence[Part],
    embedding: Embedding,
    recipe: Recipe,
    steps: int,
    plan: Plan | None,
    random: Randomness,
    unit_spread: float,
    *,
    back_off: bool = False,
) -> Weights:
    """Nesterov's momentum from `start`, which has no units yet.

    With `back_off`, for a model without units, a step that turns the noisy gradient round is taken again, shorter.
    """
    optimiser, people, units = recipe.optimiser, recipe.train_size, sum(recipe.hidden)
    assert optimiser
    weights, velocity = start, Weights(*map(np.zeros_like, start))
    averaged: list[Floats] = []
    rate = optimiser.learning_rate
    last: tuple[Weights, Gradient] | None = None
    for step in range(steps):
        if step % _REWEIGH_EVERY == 0:
            vectors = embedding.weighted(weights.table[:, : weights.outputs] if step else None)
            lengths = squared_lengths(parts, vectors)
        if step == int(_UNITS_JOIN * steps):
            into_units = vectors @ random.public.normal(0, unit_spread, (vectors.shape[1], units)).astype(np.float32)
            weights, velocity = _with_units(weights, into_units), _with_units(velocity, np.zeros_like(into_units))

        total = clipped_sum(parts, lengths, weights, vectors, plan and plan.clip)
        total = _add_noise(total, plan, random.secret) if plan else _steadied(total, people)
        if back_off and last and np.vdot(total.embedded, last[1].embedded) < -_TURNED * np.sum(last[1].embedded ** 2):
            (weights, total), velocity, rate = last, Weights(*map(np.zeros_like, velocity)), rate * _SHORTER
        last = weights, total

        gradient = [vectors @ total.embedded / people, total.mixing / people]
        # The bias is left out of the penalty.
        gradient[0][:-1] += optimiser.l2 * weights.table[:-1]
        gradient[1] += _MIXING_PENALTY * optimiser.l2 * weights.mixing
        velocity = Weights(*(_MOMENTUM * old + new for old, new in zip(velocity, gradient, strict=True)))
        moves = zip(weights, velocity, gradient, strict=True)
        weights = Weights(*(old - rate * (_MOMENTUM * speed + new) for old, speed, new in moves))
        if step >= steps - _averaged_steps(steps):
            averaged = [old + new for old, new in zip(averaged, weights, strict=True)] if averaged else [*weights]
        report_progress((step + 1) / steps)
    return Weights(*((each / _averaged_steps(steps)).astype(np.float32) for each in averaged))


def step_weights(steps: int) -> Floats:
    """How much of each step's gradient is in the result, if the steps are too small to affect each other."""
    since = np.arange(steps - _averaged_steps(steps), steps)[:, None] - np.arange(steps)
    moved = (1 - _MOMENTUM ** (since + 2.0)) / (1 - _MOMENTUM)
    return np.where(since >= 0, moved, 0).mean(axis=0)


def _add_noise(total: Gradient, plan: Plan, stream: SecureStream) -> Gradient:
    """Fresh, on every coordinate: the multiplier that was priced, times the clip norm."""
    noised = (part + plan.noise_deviation * stream.normal(part.size).reshape(part.shape) for part in total)
    return Gradient(*(part.astype(np.float32) for part in noised))


def _steadied(total: Gradient, people: int) -> Gradient:
    """Without DP no row is clipped, so a step that is far too long is shortened as a whole."""
    length = math.hypot(*(float(np.linalg.norm(part)) for part in total)) / people
    return Gradient(*(part / max(length / _LONGEST_MEAN_GRADIENT, 1) for part in total))


def _squared(rows: Matrix) -> Matrix:
    return np.einsum("ij,ij->i", rows, rows)


def _with_units(weights: Weights, into_units: Matrix) -> Weights:
    mixing = np.zeros((into_units.shape[1], weights.outputs), np.float32)
    return Weights(np.hstack([weights.table, into_units]), mixing)


def _averaged_steps(steps: int) -> int:
    return math.ceil(_AVERAGED * steps)
