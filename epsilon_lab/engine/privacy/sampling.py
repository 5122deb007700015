"""Poisson batches: at every step each person is drawn independently, and lends one of their rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.privacy.stream import SecureStream


class Batches(NamedTuple):
    """Step s takes `units[bounds[s]:bounds[s + 1]]`. A unit is clipped as a whole and lists rows, padded with -1."""

    units: NDArray[np.intp]
    bounds: NDArray[np.intp]


class RowsByPerson:
    def __init__(self, people: NDArray[np.integer]) -> None:
        self._rows = np.argsort(people, kind="stable")
        _, self._first, self._count = np.unique(people[self._rows], return_index=True, return_counts=True)

    def __len__(self) -> int:
        return len(self._first)

    def pick(self, persons: NDArray[np.intp], stream: SecureStream) -> NDArray[np.intp]:
        """One row of each, at random. However many rows a person has, they weigh on a step as one row does."""
        if len(self) == len(self._rows):
            return self._rows[persons]
        offsets = (stream.uniform(len(persons)) * self._count[persons]).astype(np.intp)
        return self._rows[self._first[persons] + offsets]

    def at_most(self, most: int, stream: SecureStream) -> NDArray[np.intp]:
        """Up to that many rows of each person, at random. Nobody's rows affect which are taken of another."""
        person = np.repeat(np.arange(len(self)), self._count)
        if self._count.max() <= most:
            return self._rows
        shuffled = self._rows[np.lexsort((stream.uniform(len(person)), person))]
        return shuffled[np.arange(len(person)) - self._first[person] < most]


def poisson_batches(people: RowsByPerson, rate: float, steps: int, stream: SecureStream) -> Batches:
    drawn = _successes(steps * len(people), rate, stream)
    bounds = np.searchsorted(drawn, np.arange(steps + 1) * len(people))
    return Batches(people.pick(drawn % len(people), stream)[:, None], bounds)


def into_microbatches(batches: Batches, groups: int, stream: SecureStream) -> Batches:
    """Send each row to a random one of its step's groups, so that one more row changes one group and no other."""
    rows, steps = batches.units[:, 0], len(batches.bounds) - 1
    step = np.repeat(np.arange(steps), np.diff(batches.bounds))
    group = step * groups + (stream.uniform(len(rows)) * groups).astype(np.intp)
    order = np.argsort(group)
    used, first, unit = np.unique(group[order], return_index=True, return_inverse=True)
    place = np.arange(len(rows)) - first[unit]
    units = np.full((len(used), place.max(initial=0) + 1), -1)
    units[unit, place] = rows[order]
    return Batches(units, np.searchsorted(used, np.arange(steps + 1) * groups))


def _successes(trials: int, rate: float, stream: SecureStream) -> NDArray[np.intp]:
    """Which of many coin flips come up. Drawing the geometric gaps between them costs a batch, not the data set."""
    if rate == 1:
        return np.arange(trials)
    positions = np.array([-1])
    while positions[-1] < trials:
        gaps = np.ceil(np.log(stream.uniform(int(1.05 * trials * rate) + 16)) / np.log1p(-rate))
        positions = np.concatenate([positions, positions[-1] + np.cumsum(gaps.astype(np.intp))])
    return positions[1 : np.searchsorted(positions, trials)]
