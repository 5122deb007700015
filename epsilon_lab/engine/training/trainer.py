"""Train a network by DP-SGD, or by the same compiled loop without clipping and noise."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.privacy.plan import Plan, Schedule
from epsilon_lab.engine.privacy.sampling import Batches, RowsByPerson, into_microbatches, poisson_batches
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training.backend import shared_buffer, tf
from epsilon_lab.engine.training.network import Network
from epsilon_lab.engine.training.noise import pairs_for
from epsilon_lab.engine.training.objective import Classes, Labels, Residuals, row_weights
from epsilon_lab.engine.training.pieces import pieces_for
from epsilon_lab.engine.training.recipes import Optimiser
from epsilon_lab.engine.training.steps import ADAM_DECAY, MOMENTUM, Chunk, Rates, RowTensors, compile_steps

# Below this, float32 norms neither overflow nor hide a gradient by underflow.
LARGEST_FEATURE = 1e6

_NOISE_VALUES_PER_CALL = 1 << 23
_MULTIPLICATIONS_PER_CALL = 2e9


class Trainer:
    """With a `Plan`, the trained weights satisfy its budget for each of `people`; with a bare `Schedule`, no DP.

    `slots` is as in `CompactRows`: the inputs that follow `features`.
    """

    def __init__(
        self,
        start: Network,
        features: NDArray[np.float32],
        labels: Labels,
        plan: Plan | Schedule,
        optimiser: Optimiser,
        *,
        slots: NDArray[np.integer[Any]] | None = None,
        people: NDArray[np.integer[Any]] | None = None,
        class_weights: NDArray[np.floating[Any]] | None = None,
        stream: SecureStream | None = None,
        plain: bool = False,
        residuals: Residuals = Classes.tensor_residuals,
    ) -> None:
        _refuse_extremes(features)
        self._start, self._optimiser, self._stream = start, optimiser, stream or SecureStream()
        self._plan = plan if isinstance(plan, Plan) else None
        self._schedule = plan.budget.schedule if isinstance(plan, Plan) else plan
        self._people = RowsByPerson(np.arange(len(labels)) if people is None else people)
        self._rows = RowTensors(
            _rounded_up(features, np.float32),
            _rounded_up(labels, np.float32 if labels.dtype.kind == "f" else np.int32),
            _rounded_up(row_weights(labels, class_weights), np.float32),
            [_rounded_up(slots, np.int32)] if slots is not None and slots.size else [],
        )
        self._rates = self._scalars()
        self._pieces = pieces_for(start.architecture, plan, plain=plain)
        self._steps_per_call = max(
            1,
            min(
                200,
                _NOISE_VALUES_PER_CALL // start.architecture.parameters,
                int(_MULTIPLICATIONS_PER_CALL / (start.architecture.multiplications * self._schedule.batch_size)),
            ),
        )
        self._run = compile_steps(start.architecture, self._pieces, residuals, plain=plain)
        self._noise = [
            [shared_buffer((self._steps_per_call, pairs_for(tensor)), np.int32) for _ in range(2)]
            for tensor in (start.weights if self._plan else [])
        ]

    def fit(self) -> Network:
        means = 2 if self._optimiser.name == "adam" else 1
        state = [[tensor] + [tf.zeros_like(tensor)] * means for tensor in self._start.weights]
        learning_rates, done = self._learning_rates(), 0
        for batches in self._batches():
            steps = len(batches.bounds) - 1
            chunk = self._chunk(batches, learning_rates[done : done + steps])
            # Also where the caller has a GPU: its products round to ten bits, so a clipped row could pass the norm.
            with tf.device("/CPU:0"):
                state = self._run(state, self._rows, self._rates, chunk)
            done += steps
            report_progress(done / self._schedule.steps)
        return Network(self._start.architecture, [slots[0] for slots in state])

    def _batches(self) -> Iterator[Batches]:
        shuffled = np.empty(0, np.intp)
        for done in range(0, self._schedule.steps, self._steps_per_call):
            steps = min(self._steps_per_call, self._schedule.steps - done)
            if self._plan:
                batches = poisson_batches(self._people, self._schedule.rate, steps, self._stream)
                groups = self._plan.microbatches
                yield into_microbatches(batches, groups, self._stream) if groups else batches
            else:
                bounds = np.arange(steps + 1) * self._schedule.batch_size
                while len(shuffled) < bounds[-1]:
                    shuffled = np.concatenate([shuffled, self._stream.permutation(len(self._people))])
                persons, shuffled = np.split(shuffled, [bounds[-1]])
                yield Batches(self._people.pick(persons, self._stream)[:, None], bounds)

    def _chunk(self, batches: Batches, learning_rates: NDArray[np.float64]) -> Chunk:
        """Pad to shapes that nearly every call shares. A rare larger draw compiles again rather than lose a row."""
        groups = self._plan and self._plan.microbatches
        units_per_step = groups or self._schedule.batch_size
        shape = (
            _padded(len(batches.units), self._steps_per_call * units_per_step) + max(self._pieces),
            _padded(batches.units.shape[1], self._schedule.batch_size / groups) if groups else 1,
        )
        for array, _ in chain.from_iterable(self._noise):
            self._stream.fill(array[: len(learning_rates)])
        dropout = []
        if self._optimiser.dropout:
            array, tensor = shared_buffer((*shape, self._start.architecture.layers[-1].inputs), np.uint8)
            self._stream.fill(array)
            dropout.append(tensor)
        return Chunk(
            steps=tf.constant(len(learning_rates)),
            units=_filled(batches.units, shape, np.int32, -1),
            bounds=_filled(batches.bounds, (self._steps_per_call + 1,), np.int32),
            learning_rates=_filled(learning_rates, (self._steps_per_call,), np.float32),
            noise_bits=[[tensor for _, tensor in halves] for halves in self._noise],
            dropout_bytes=dropout,
        )

    def _scalars(self) -> Rates:
        plan = self._plan
        rates = Rates(
            divisor=plan.divisor if plan else self._schedule.batch_size,
            l2=self._optimiser.l2,
            dropout=round(self._optimiser.dropout * 256) / 256,  # One random byte decides each value.
            clip=plan.clip if plan else 0,
            noise_deviation=plan.noise_deviation if plan else 0,
        )
        return Rates(*(tf.constant(rate, tf.float32) for rate in rates))

    def _learning_rates(self) -> NDArray[np.float64]:
        step = np.arange(1, self._schedule.steps + 1)
        rates = np.full(len(step), self._optimiser.learning_rate)
        if self._optimiser.name == "adam":
            rates *= np.sqrt(1 - ADAM_DECAY**step) / (1 - MOMENTUM**step)
        return rates * (1 - (step - 1) / len(step)) if self._optimiser.decays else rates


def _refuse_extremes(features: NDArray[np.float32]) -> None:
    if not (features.min(initial=0) >= -LARGEST_FEATURE and features.max(initial=0) <= LARGEST_FEATURE):
        column = np.argmin((np.abs(features) <= LARGEST_FEATURE).all(0)) + 1
        raise InputError(f"Feature {column} has a value that is missing, infinite or beyond ±{LARGEST_FEATURE:,.0f}.")


def _padded(size: int, expected: float) -> int:
    """A multiple of a length that a Poisson count with this mean almost never passes."""
    usual = math.ceil(expected + 6 * math.sqrt(expected)) + 2
    return usual * max(1, math.ceil(size / usual))


def _rounded_up(values: NDArray[Any], dtype: type) -> tf.Tensor:
    """Pad to one of a few lengths, so that shadows whose people have a few rows more or fewer share a compilation."""
    grain = 1 << max(len(values).bit_length() - 4, 0)
    return _filled(values, (-(-len(values) // grain) * grain, *values.shape[1:]), dtype)


def _filled(values: NDArray[Any], shape: tuple[int, ...], dtype: type, padding: int = 0) -> tf.Tensor:
    array, tensor = shared_buffer(shape, dtype)
    if padding:
        array.fill(padding)
    array[tuple(map(slice, values.shape))] = values
    return tensor
