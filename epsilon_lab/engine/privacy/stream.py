"""The one source of randomness for everything a guarantee depends on."""

import os
from typing import Any

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

# Encrypting zeros yields the key stream. A small block stays in the processor's cache.
_ZEROS = memoryview(bytes(1 << 17))


class SecureStream:
    """AES in counter mode, keyed by the operating system. Nothing can read that key back.

    A `key` makes the stream repeat, so whoever knows it can take the noise off again. It is for tests, and for work
    that claims no privacy, such as training without DP.
    """

    def __init__(self, key: bytes | None = None) -> None:
        self._cipher = Cipher(algorithms.AES(key or os.urandom(16)), modes.CTR(bytes(16))).encryptor()

    def fill(self, array: NDArray[Any]) -> None:
        """Overwrite a contiguous array with random bits."""
        target = array.reshape(-1).view(np.uint8).data
        for start in range(0, len(target), len(_ZEROS)):
            part = target[start : start + len(_ZEROS)]
            self._cipher.update_into(_ZEROS[: len(part)], part)

    def uniform(self, count: int) -> NDArray[np.float64]:
        """Uniform on (0, 1), never either end."""
        bits = np.empty(count, np.uint64)
        self.fill(bits)
        return ((bits >> np.uint64(12)) + 0.5) * 2.0**-52

    def normal(self, count: int) -> NDArray[np.float64]:
        from scipy.special import ndtri

        return ndtri(self.uniform(count))

    def permutation(self, count: int) -> NDArray[np.intp]:
        return np.argsort(self.uniform(count))
