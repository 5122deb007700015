"""A vector for each bin. Bins with similar vectors share what they learn, and so share its noise too.

It is computed from the noised `Binning` alone, and reads no rows.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.training.binning import Binning, NumberBins, scaled

# The parts of a number's kernel. Distances are in ranks, from 0 to 1.
_SMOOTH_RATE, _ROUGH_RATE = 6.0, 3.0
_ROUGH, _LINEAR, _ZERO = 0.25, 0.4, 0.3
_LEAST_VARIANCE = 0.05
_BIAS = 0.15
_WHITENED_SHARE = 0.85  # Of a numeric column's weight, where numbers are whitened too.
_LEAST_IMPORTANCE, _IMPORTANCE_POWER = 0.25, 0.9


class Embedding(NamedTuple):
    """A row's inputs are its bins, its whitened numbers and a 1. Each has a line in `vectors`.

    No two inputs of one row use the same coordinate, so the row's squared length is the sum of its inputs'.
    """

    vectors: sparse.csr_array
    column: Codes  # Of each bin.
    shares: Floats  # Of each bin, within its column.
    whitened: int  # The first so many columns are also read in whitened form.

    @classmethod
    def of(cls, binning: Binning) -> "Embedding":
        shares = [column.shares for column in binning.columns]
        vectors = [_number_vectors(column) for column in binning.numbers]
        vectors += [np.eye(len(column.shares)) for column in binning.categories]
        blocks = list(map(_standardised, vectors, shares))
        whitened = binning.whitening.shape[1]
        return cls(
            vectors=sparse.csr_array(sparse.block_diag([*blocks, sparse.eye_array(whitened + 1)], dtype=np.float32)),
            column=np.repeat(np.arange(len(shares)), [len(each) for each in shares]),
            shares=np.concatenate(shares),
            whitened=whitened,
        )

    def weighted(self, effects: Floats | None = None) -> sparse.csr_array:
        """The vectors, scaled so that a typical row has a length of about 1.

        `effects` holds what each input adds to each logit so far. Columns with more effect get more of that length,
        and the others then gather less noise.
        """
        importance = np.ones(self.column[-1] + 1)
        if effects is not None:
            squares, bins = np.square(effects, dtype=np.float64).sum(axis=1), len(self.column)
            variances = np.bincount(self.column, self.shares * squares[:bins])
            variances[: self.whitened] += squares[bins:-1].sum() / max(self.whitened, 1) ** 2
            spreads = np.sqrt(variances) + 1e-12
            importance = _LEAST_IMPORTANCE + (spreads / spreads.mean()) ** _IMPORTANCE_POWER
        importance /= importance.sum()
        of_whitened = np.full(self.whitened, _WHITENED_SHARE * importance[: self.whitened].sum())
        importance[: self.whitened] *= 1 - _WHITENED_SHARE
        scales = np.r_[np.sqrt(importance[self.column]), np.sqrt(of_whitened), _BIAS]
        return sparse.diags_array(scales.astype(np.float32)) @ self.vectors


def _number_vectors(column: NumberBins) -> Floats:
    """The square root of a kernel: smooth in the rank, with room for a step, a straight line and a special zero."""
    shares, middles = column.shares[:-1], (column.edges[1:] + column.edges[:-1]) / 2
    widths = np.sqrt(shares + 0.2 / len(shares))
    ranks = (np.cumsum(widths) - widths / 2) / widths.sum()
    apart, values, is_zero = np.abs(ranks[:, None] - ranks), scaled(middles, column.scale), middles == 0
    kernel = np.eye(len(shares) + 1)  # A missing value is like no other.
    kernel[:-1, :-1] = (
        (1 + _SMOOTH_RATE * apart) * np.exp(-_SMOOTH_RATE * apart)
        + _ROUGH * np.exp(-_ROUGH_RATE * apart)
        + _LINEAR * np.outer(values, values)
        + _ZERO * np.outer(is_zero, is_zero)
    )
    return np.linalg.cholesky(kernel)


def _standardised(vectors: Floats, shares: Floats) -> Floats:
    """What all rows have in common would use up their length and say nothing."""
    centred = vectors - shares @ vectors
    return centred / np.sqrt(shares @ np.square(centred).sum(axis=1) + _LEAST_VARIANCE)
