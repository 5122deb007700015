"""Many of Shokri's attack networks trained as one model. One by one, they take millions of tiny steps."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.attacks.shokri_schedule import Schedule

UNITS, REPLICATES, L2 = 64, 3, 1e-8
_BETA_1, _BETA_2, _ADAM_EPSILON = 0.9, 0.999, 1e-7
_STEPS_PER_CALL = 100


class Network(NamedTuple):
    """One class's replicates. They start from different weights and see the same batches."""

    hidden: Floats  # [inputs + 1, replicates * units]; the last row is the bias.
    output: Floats  # [replicates, units]
    bias: Floats  # [replicates]

    def score(self, inputs: Floats) -> Floats:
        """The replicates' mean log-odds of membership."""
        scores = [
            np.maximum(part @ self.hidden[:-1] + self.hidden[-1], 0) @ self.output.ravel()
            for part in np.array_split(inputs, len(inputs) // 4096 + 1)
        ]
        return (np.concatenate(scores) + self.bias.sum()) / REPLICATES


def train_networks(
    examples: Sequence[tuple[Floats, Flags]], schedule: Schedule, progress: Callable[[float], None], *, compiled: bool
) -> list[Network]:
    """One network for each pair of inputs and membership, with Adam on the cross-entropy."""
    random = np.random.default_rng(0)
    classes, width = len(examples), examples[0][0].shape[1]
    weights = _initial_weights(classes, width, random)
    state = [*weights, *(np.zeros_like(part) for part in weights * 2)]
    tables = [np.column_stack([inputs, np.ones(len(inputs), np.float32), member]) for inputs, member in examples]
    feeds = [_batches(len(table), schedule.batch_size, random) for table in tables]
    steps = np.array([schedule.steps(len(table)) for table in tables])
    train = _compiled() if compiled else _interpreted
    for start in range(0, steps.max(), _STEPS_PER_CALL):
        progress(start / steps.max())
        step = np.arange(start + 1, start + _STEPS_PER_CALL + 1)[:, None]
        # A class that has had all its epochs waits for the others at a rate of 0.
        rates = schedule.learning_rate * (step <= steps) * np.sqrt(1 - _BETA_2**step) / (1 - _BETA_1**step)
        if schedule.anneal:
            rates *= np.minimum(2 * (1 - (step - 1) / steps), 1)
        batches = np.stack([table[next(feed)] for table, feed in zip(tables, feeds, strict=True)], axis=1)
        state = train(state, batches, rates.astype(np.float32))
    return [Network(*parts) for parts in zip(*(np.asarray(part) for part in state[:3]), strict=True)]


def _initial_weights(classes: int, width: int, random: np.random.Generator) -> list[Floats]:
    """Glorot's uniform weights and zero biases."""
    hidden = random.uniform(-1, 1, (classes, width + 1, REPLICATES * UNITS)) * np.sqrt(6 / (width + UNITS))
    hidden[:, -1] = 0
    output = random.uniform(-1, 1, (classes, REPLICATES, UNITS)) * np.sqrt(6 / (UNITS + 1))
    return [part.astype(np.float32) for part in (hidden, output, np.zeros((classes, REPLICATES)))]


def _batches(rows: int, batch_size: int, random: np.random.Generator) -> Iterator[Codes]:
    """Shuffled epochs laid end to end, cut into [steps, batch] blocks."""
    wanted, queue = _STEPS_PER_CALL * batch_size, np.empty(0, np.intp)
    while True:
        if len(queue) < wanted:
            queue = np.concatenate([queue, *(random.permutation(rows) for _ in range(wanted // rows + 1))])
        yield queue[:wanted].reshape(_STEPS_PER_CALL, batch_size)
        queue = queue[wanted:]


def _gradients(arrays: Any, weights: Sequence[Any], batch: Any) -> list[Any]:
    hidden, output, bias = weights
    inputs, member = batch[..., :-1], batch[..., -1:]
    classes, size = batch.shape[:2]
    sums = arrays.reshape(inputs @ hidden, (classes, size, REPLICATES, UNITS))
    slopes = arrays.asarray(sums > 0, np.float32)
    active = sums * slopes
    odds = arrays.sum(active * output[:, None], axis=3) + bias[:, None]
    error = (arrays.tanh(odds / 2) / 2 + (0.5 - member)) / size
    back = slopes * error[..., None] * output[:, None]
    return [
        arrays.swapaxes(inputs, 1, 2) @ arrays.reshape(back, (classes, size, -1)) + 2 * L2 * hidden,
        arrays.sum(active * error[..., None], axis=1) + 2 * L2 * output,
        arrays.sum(error, axis=1),
    ]


def _step(arrays: Any, state: list[Any], batch: Any, rates: Any) -> list[Any]:
    """`arrays` is NumPy, or TensorFlow's likeness of it. `state` is the three weight arrays, then Adam's moments."""
    weights, means, squares = state[:3], state[3:6], state[6:]
    for part, gradient in enumerate(_gradients(arrays, weights, batch)):
        means[part] = _BETA_1 * means[part] + (1 - _BETA_1) * gradient
        squares[part] = _BETA_2 * squares[part] + (1 - _BETA_2) * gradient**2
        rate = arrays.reshape(rates, [-1] + [1] * (len(gradient.shape) - 1))
        weights[part] = weights[part] - rate * means[part] / (arrays.sqrt(squares[part]) + _ADAM_EPSILON)
    return [*weights, *means, *squares]


def _interpreted(state: list[Any], batches: Floats, rates: Floats) -> list[Any]:
    for batch, rate in zip(batches, rates, strict=True):
        state = _step(np, state, batch, rate)
    return state


@cache
def _compiled() -> Callable[[list[Any], Floats, Floats], list[Any]]:
    from epsilon_lab.engine.training.backend import tf

    def run(state: list[Any], batches: Any, rates: Any) -> list[Any]:
        def step(index: Any, state: list[Any]) -> tuple[Any, list[Any]]:
            return index + 1, _step(tf.experimental.numpy, state, batches[index], rates[index])

        return tf.while_loop(lambda index, _: index < _STEPS_PER_CALL, step, (0, state))[1]

    return tf.function(run, jit_compile=True, autograph=False)
