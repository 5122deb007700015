"""The table model's weights and forward pass: one curve for each column, plus a few units that mix columns."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from epsilon_lab.engine.arrays import Codes
from epsilon_lab.engine.training.combinations import Product, factored, one_hot

Matrix = NDArray[Any]  # Of float32.


class Inputs(NamedTuple):
    """Some rows as a matrix, never written out: a 1 for each of their bins, their whitened numbers, and a 1."""

    bins: sparse.csr_array | Product
    dense: Matrix

    @classmethod
    def of(cls, bins: Codes, whitened: Matrix, inputs: int, *, for_many_steps: bool = False) -> "Inputs":
        dense = np.column_stack([whitened, np.ones(len(bins), np.float32)])
        return cls((factored if for_many_steps else one_hot)(bins, inputs - dense.shape[1]), dense)

    def times(self, table: Matrix) -> Matrix:
        count = self.bins.shape[1]
        product = self.bins @ table[:count]
        product += np.dot(self.dense, table[count:])
        return product

    def squared(self) -> "Inputs":
        return Inputs(self.bins, np.square(self.dense))

    def sums(self, values: Matrix) -> Matrix:
        """The transpose times `values`: for each bin, the sum over its rows."""
        return np.vstack([self.bins.T @ values, self.dense.T @ values])


class Weights(NamedTuple):
    """With two classes there is one output, the log-odds of the second."""

    table: Matrix  # [inputs, outputs + units]: what an input adds to each output, then to each unit.
    mixing: Matrix  # [units, outputs].

    @property
    def outputs(self) -> int:
        return self.mixing.shape[1]


class Forward(NamedTuple):
    logits: Matrix
    units: Matrix
    slopes: Matrix  # Of each unit, against its input.


UNIT_SPREAD = 0.6  # Of a unit's input, at the start.
_UNITS_LENGTH = 1.2


def forward(weights: Weights, inputs: Inputs) -> Forward:
    """A unit is an absolute value less its usual size: the part of a ReLU that the curves cannot give."""
    count = len(weights.mixing)
    logits, units = (inputs.times(np.ascontiguousarray(part)) for part in np.hsplit(weights.table, [weights.outputs]))
    slopes = np.copysign(np.float32(_UNITS_LENGTH / max(count, 1) ** 0.5), units)
    units *= slopes
    units -= 0.8 * UNIT_SPREAD * _UNITS_LENGTH / max(count, 1) ** 0.5
    return Forward(logits + np.dot(units, weights.mixing), units, slopes)
