"""Which rows a user's model and each of its shadows train on.

As many members as non-members are attacked. Pairs of shadows train on complementary halves of those people, and all
models on the remaining members. So a shadow is as large as the model, however little was held out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes, Flags
from epsilon_lab.engine.attacks.sides import FEWEST_PER_SIDE
from epsilon_lab.engine.attacks.tasks import MOST_SHADOWS
from epsilon_lab.engine.errors import InputError

DEFAULT_SHADOWS = 8
TARGET = "target"


class Splits(NamedTuple):
    trains_on: Flags  # [models, rows]. The first model is the target.

    @property
    def attacked(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.trains_on[1] != self.trains_on[2])

    @property
    def names(self) -> list[str]:
        return [TARGET, *(f"shadow_{number}" for number in range(1, len(self.trains_on)))]


def deal(people: Codes, member: Flags | None, shadows: int, seed: int) -> Splits:
    """`people` numbers each row's person from 0. Without `member`, the target trains on half of them."""
    if not isinstance(shadows, int | np.integer) or shadows % 2 or not 2 <= shadows <= MOST_SHADOWS:
        raise InputError(
            f"Shadows cannot be {shadows}: they come in pairs, so give an even number up to {MOST_SHADOWS}."
        )
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"The seed cannot be {seed}: give a whole number from 0.")
    # A stream of its own: a user who split by the same seed would otherwise get the first shadows' halves.
    random, count = np.random.default_rng([seed, 0x5AD0]), int(people.max(initial=-1)) + 1
    is_member = random.permutation(count) < count // 2 if member is None else np.bincount(people, member) > 0
    if member is not None and (mixed := np.unique(people[is_member[people] != member])).size:
        raise InputError(
            f"{len(mixed):,} of the people have both training and held-out rows. Hold out whole people and train "
            "again, or name no person column to audit single rows."
        )
    sides = [random.permutation(np.flatnonzero(side)) for side in (is_member, ~is_member)]
    if (size := min(map(len, sides))) < FEWEST_PER_SIDE:
        raise InputError(
            f"An audit needs at least {FEWEST_PER_SIDE} people who were trained on and {FEWEST_PER_SIDE} who were held "
            f"out, and thousands to see a small leak. These are {len(sides[0]):,} and {len(sides[1]):,}."
        )
    pool, trains_on = np.concatenate([side[:size] for side in sides]), np.tile(is_member, (shadows + 1, 1))
    for first in range(1, shadows, 2):
        half = random.permutation(len(pool)) < size
        trains_on[first, pool], trains_on[first + 1, pool] = half, ~half
    return Splits(trains_on[:, people])
