"""Which rows each model trains on and which it is tested on. A person's rows always stay together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.data.dataset import Dataset


class Split(NamedTuple):
    rows: NDArray[np.intp]  # Ascending.
    member: NDArray[np.bool_]


def split(data: Dataset, *, train_size: int, design: str, seed: int, shadow: int | None = None) -> Split:
    """The target's rows, or those of the shadow with that number.

    Paired shadows 2k and 2k + 1 train on complementary halves of the target's own pool. Disjoint shadows draw from
    the rest of the data.
    """
    people = np.arange(len(data.labels)) if data.people is None else data.people
    everyone = np.random.default_rng([seed, 0]).permutation(int(people.max()) + 1)
    pool = everyone[: 2 * train_size]
    if shadow is not None and design == "paired":
        # Sorting first makes the halves independent of the target's, which `pool` holds in order.
        pool = np.random.default_rng([seed, 1, shadow // 2]).permutation(np.sort(pool))[:: -1 if shadow % 2 else 1]
    elif shadow is not None:
        pool = np.random.default_rng([seed, 2, shadow]).choice(everyone[len(pool) :], len(pool), replace=False)
    rows = np.flatnonzero(np.isin(people, pool))
    return Split(rows, np.isin(people[rows], pool[:train_size]))
