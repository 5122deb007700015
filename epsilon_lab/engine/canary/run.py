"""Train on canaries with the real trainer.

The guarantee holds for any data, so the runs use the hardest: canaries alone, each with an input of its own and a
gradient that always fills the clip norm.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.canary.results import CANARIES, Trace
from epsilon_lab.engine.canary.trace import judge, predict
from epsilon_lab.engine.privacy.plan import Plan
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training.objective import Amount, Classes, Labels, Objective
from epsilon_lab.engine.training.recipes import Recipe

SIDES = np.where(np.arange(CANARIES) % 2, 1.0, -1.0)  # Which way each input's label pulls.


class CanaryRuns(ABC):
    def __init__(self, recipe: Recipe, plan: Plan, stream: SecureStream, rows_each: int, *, amount: bool) -> None:
        self.objective: Objective = Classes(names=("0", "1"))
        self.targets: Labels = np.arange(CANARIES) % 2
        if amount:  # Huge ones, which only the clip holds back.
            self.objective = Amount(centre=0, spread=1, reach=1, sign=0)
            self.targets = (1000 * max(plan.clip, 1) * SIDES).astype(np.float32)
        self.included = stream.uniform(CANARIES) < 0.5
        self.recipe, self.plan, self.stream, self._rows_each = recipe, plan, stream, rows_each

    def apart(self) -> Floats:
        """Each canary's score, where every included one has an input of its own."""
        return self._run(np.flatnonzero(self.included))

    def in_a_crowd(self) -> Trace:
        """They all have the first input, and the other inputs gather nothing but noise."""
        crowd = int(self.included.sum())
        scores = self._run(np.zeros(crowd, np.intp))
        return judge(float(scores[0]), scores[1:], predict(self.plan, crowd, self.step_weights()))

    @abstractmethod
    def step_weights(self) -> Floats:
        """How much of each step's gradient is left in the trained weights."""

    @abstractmethod
    def scores(self, rows: Codes, people: Codes, travel: float) -> Floats:
        """How far training moved each input towards its label. `rows` holds inputs.

        `travel` is about the most that the steps' sums add up to. A learning rate far below one over it keeps the model
        linear, so that it fits no canary. The size of the steps costs no privacy.
        """

    def _run(self, input_by_person: Codes) -> Floats:
        schedule = self.plan.budget.schedule
        draws = np.bincount(input_by_person).max() * schedule.rate * schedule.steps
        travel = self.plan.clip * draws + self.plan.noise_deviation * math.sqrt(schedule.steps)
        people = np.repeat(np.arange(len(input_by_person)), self._rows_each)
        return self.scores(input_by_person[people], people, float(travel))
