"""Many optimiser steps in one XLA call. Only shapes are compiled in, so a new epsilon or clip norm compiles nothing."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from epsilon_lab.engine.training.architecture import Architecture
from epsilon_lab.engine.training.backend import tf
from epsilon_lab.engine.training.clipping import gradient_sum
from epsilon_lab.engine.training.network import Weights
from epsilon_lab.engine.training.noise import standard_normal
from epsilon_lab.engine.training.objective import Residuals
from epsilon_lab.engine.training.pieces import Pieces

MOMENTUM, ADAM_DECAY, ADAM_FLOOR = 0.9, 0.999, 1e-7

# Per weight tensor: the tensor, then the optimiser's one or two running means.
State = list[list[tf.Tensor]]


class RowTensors(NamedTuple):
    features: tf.Tensor
    labels: tf.Tensor
    loss_weights: tf.Tensor
    slots: list[tf.Tensor]  # One tensor, or empty without categories.


class Rates(NamedTuple):
    """Scalars."""

    divisor: tf.Tensor
    l2: tf.Tensor
    dropout: tf.Tensor
    clip: tf.Tensor
    noise_deviation: tf.Tensor


class Chunk(NamedTuple):
    """Consecutive steps. Step s takes `units[bounds[s]:bounds[s + 1]]`, each a list of rows padded with -1."""

    steps: tf.Tensor
    units: tf.Tensor
    bounds: tf.Tensor
    learning_rates: tf.Tensor
    noise_bits: list[list[tf.Tensor]]  # Two per weight tensor; empty without DP.
    dropout_bytes: list[tf.Tensor]  # One tensor, or empty without dropout.


@lru_cache(maxsize=32)
def compile_steps(
    architecture: Architecture, pieces: Pieces, residuals: Residuals, *, plain: bool
) -> Callable[[State, RowTensors, Rates, Chunk], State]:
    def run(state: State, data: RowTensors, rates: Rates, chunk: Chunk) -> State:
        def step(number: tf.Tensor, state: State) -> tuple[tf.Tensor, State]:
            weights = [slots[0] for slots in state]
            start, end = tf.gather(chunk.bounds, number), tf.gather(chunk.bounds, number + 1)

            def add_piece(width: int, start: tf.Tensor, total: Weights) -> tuple[tf.Tensor, Weights]:
                batch = _gather(data, rates, chunk, start, end, width, architecture.input_shape[-1])
                clip = rates.clip if chunk.noise_bits else None
                piece = gradient_sum(architecture, weights, *batch, clip=clip, plain=plain, residuals=residuals)
                return start + width, [so_far + more for so_far, more in zip(total, piece, strict=True)]

            total = [
                rates.noise_deviation * standard_normal(_row(first, number), _row(second, number), tensor.shape)
                for (first, second), tensor in zip(chunk.noise_bits, weights, strict=False)
            ] or [tf.zeros_like(tensor) for tensor in weights]
            if pieces.first:
                start, total = add_piece(pieces.first, start, total)
            if pieces.rest:
                _, total = tf.while_loop(lambda start, _: start < end, partial(add_piece, pieces.rest), (start, total))
            learning_rate = tf.gather(chunk.learning_rates, number)
            return number + 1, [_update(*pair, rates, learning_rate) for pair in zip(state, total, strict=True)]

        return tf.while_loop(lambda number, _: number < chunk.steps, step, (0, state))[1]

    return tf.function(run, jit_compile=True, autograph=False)


def _gather(
    data: RowTensors, rates: Rates, chunk: Chunk, start: tf.Tensor, end: tf.Tensor, width: int, inputs: int
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor, tf.Tensor | None]:
    """A piece's features, labels, loss weights and dropout mask. Units from `end` on weigh nothing."""
    # Gathered, not sliced: TensorFlow would take a slice's start for a constant and compile again for each value.
    places = start + tf.range(width)
    units = tf.gather(chunk.units, places)
    present = tf.cast((units >= 0) & (places < end)[:, None], tf.float32)
    shares = present / tf.maximum(tf.reduce_sum(present, 1, keepdims=True), 1)
    rows = tf.reshape(tf.maximum(units, 0), [-1])
    features, labels, loss_weights, slots = tf.nest.map_structure(lambda column: tf.gather(column, rows), data)
    for each in slots:
        features = _with_slots(features, each, inputs)
    keep = None
    for random_bytes in chunk.dropout_bytes:
        kept = tf.cast(tf.gather(random_bytes, places), tf.float32) >= rates.dropout * 256
        keep = tf.reshape(tf.cast(kept, tf.float32), [labels.shape[0], -1]) / (1 - rates.dropout)
    return features, labels, shares * tf.reshape(loss_weights, shares.shape), keep


def _with_slots(features: tf.Tensor, slots: tf.Tensor, inputs: int) -> tf.Tensor:
    """Categories are written out for one piece at a time, which fits the processor's cache."""
    rows, first = features.shape
    ones = tf.reshape(slots + first + inputs * tf.range(rows)[:, None], [-1, 1])
    flat = tf.reshape(tf.pad(features, [[0, 0], [0, inputs - first]]), [-1])
    return tf.reshape(tf.tensor_scatter_nd_update(flat, ones, tf.ones(ones.shape[0])), [rows, inputs])


def _update(slots: list[tf.Tensor], total: tf.Tensor, rates: Rates, learning_rate: tf.Tensor) -> list[tf.Tensor]:
    tensor, mean, *adam = slots
    gradient = total * (1 / rates.divisor)
    if tensor.shape.rank == 2:
        gradient += 2 * rates.l2 * tensor
    if not adam:
        mean = MOMENTUM * mean + gradient
        return [tensor - learning_rate * mean, mean]
    mean = MOMENTUM * mean + (1 - MOMENTUM) * gradient
    square = ADAM_DECAY * adam[0] + (1 - ADAM_DECAY) * gradient * gradient
    return [tensor - learning_rate * mean / (tf.sqrt(square) + ADAM_FLOOR), mean, square]


def _row(values: tf.Tensor, number: tf.Tensor) -> tf.Tensor:
    return tf.slice(values, [number, 0], [1, values.shape[1]])
