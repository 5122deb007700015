"""Made-up model outputs with a known amount of leakage."""

import numpy as np

from epsilon_lab.engine.attacks.direct import Models
from epsilon_lab.engine.training.outputs import Outputs


class World:
    """Rows of differing difficulty. A model adds its own noise, and `boost` to the true logit of its members.

    With `unequal_people`, one person has half of the rows, and the others' shares follow Pareto's law. With
    `unequal_mixes`, even classes are easy, and a target's members have more rows in them than its non-members.
    """

    def __init__(
        self,
        seed=0,
        classes=10,
        rows=2000,
        boost=0.0,
        noise=0.5,
        rows_per_person=1,
        unequal_people=False,
        unequal_mixes=False,
    ):
        self.random = np.random.default_rng(seed)
        self.names = [f"class {number}" for number in range(classes)]
        self.person = np.arange(rows) // rows_per_person
        if unequal_people:
            sizes = np.append(np.minimum(1 + self.random.pareto(1.2, rows), rows / 50).astype(int), 0)
            self.person = np.append(np.repeat(np.arange(rows + 1), sizes)[: rows // 2] + 1, [0] * (rows - rows // 2))
        self.count = self.person.max() + 1
        self.people = self.person if self.count < rows else None
        self.labels, self.unequal_mixes = self.person % classes, unequal_mixes
        self.own_luck = 0.5 * unequal_people  # Otherwise a person's rows are copies.
        if unequal_mixes:
            easy = self.random.random(rows) < np.where(self.person % 2, 0.1, 0.9)
            self.labels = 2 * self.random.integers(classes // 2, size=self.count)[self.person] + ~easy
        self.boost, self.noise = np.broadcast_to(boost, classes)[self.labels], noise
        self.usual = self._draw()
        self.usual[np.arange(rows), self.labels] += 2 + 3 * unequal_mixes * (self.labels % 2 == 0)

    def _draw(self):
        draw = self.random.standard_normal((self.count, len(self.names)), np.float32)[self.person]
        return draw + self.own_luck * self.random.standard_normal(draw.shape, np.float32) if self.own_luck else draw

    def half(self):
        return (self.random.permutation(self.count) % 2 == 0)[self.person]

    def _members(self):
        if not self.unequal_mixes:
            return self.half()
        return (self.random.random(self.count) < np.where(np.arange(self.count) % 2, 0.25, 0.75))[self.person]

    def model(self, member=None):
        member = self._members() if member is None else member
        logits = self.usual + self.noise * self._draw()
        logits[np.arange(len(member)), self.labels] += self.boost * member
        return Outputs(
            rows=np.arange(len(member)), labels=self.labels, member=member, logits=logits, people=self.people
        )

    def paired_shadows(self, count):
        halves = [self.half() for _ in range(count // 2)]
        return [self.model(side) for half in halves for side in (half, ~half)]


def attack_outputs(target, classes, groupings=()):
    """As an audit of predictions alone does."""
    return Models(target, classes, groupings=groupings, split_by_user=True).attack()


def from_odds(odds, member, people=None, labels=None):
    """Two classes, with these log-odds for each row's own. Without labels, all rows are in the first."""
    labels = np.zeros(len(odds), int) if labels is None else labels.astype(int)
    logits = np.zeros((len(odds), 2), np.float32)
    logits[np.arange(len(odds)), labels] = odds
    return Outputs(rows=np.arange(len(odds)), labels=labels, member=member, logits=logits, people=people)
