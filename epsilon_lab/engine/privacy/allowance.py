"""One priced Gaussian release, spent as many smaller ones."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes
from epsilon_lab.engine.privacy.stream import SecureStream


class Allowance:
    """A release that takes the share s has 1 / √s times the noise. Shares that add up to 1 cost what was priced.

    A multiplier of 0 is no DP.
    """

    def __init__(self, noise_multiplier: float, stream: SecureStream) -> None:
        self._noise_multiplier, self._stream = noise_multiplier, stream
        self.spent = 0.0

    def noise(self, share: float) -> float:
        """The standard deviation on a sum that one person moves by at most 1. Asking costs nothing."""
        return self._noise_multiplier / math.sqrt(share)

    def release(self, total: NDArray[Any], *, sensitivity: float, share: float) -> NDArray[np.float64]:
        """`sensitivity` is the greatest Euclidean distance by which one person can move `total`."""
        self.spent += share
        if self.spent > 1 + 1e-10:
            raise ValueError("More was released than the budget pays for.")
        return total + sensitivity * self.noise(share) * self._stream.normal(total.size).reshape(total.shape)

    def histogram(self, codes: Codes, size: int, *, share: float) -> NDArray[np.float64]:
        """From at most one code for each person, who so changes one count by 1. `size` must not depend on them."""
        return self.release(np.bincount(codes, minlength=size), sensitivity=1, share=share)
