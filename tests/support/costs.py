"""A made-up table of what visits cost: a fifth nothing, a few refunds, and a heavy tail."""

import numpy as np

from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.training.outputs import Outputs
from support.model_outputs import World
from support.visits import visits


def costs(people=1500, seed=0, **shape):
    table, random = visits(people, seed, **shape).drop(columns="outcome"), np.random.default_rng([seed, 1])
    usual = 400 * np.exp((table.age - 55) / 40 + 0.6 * (table.smoker == "yes") + 0.5 * (table.ward == "Cardio"))
    factor = random.lognormal(0, 0.3, len(table)) * random.choice([1, 0, -0.1], len(table), p=[0.79, 0.2, 0.01])
    return table.assign(cost=(usual * factor).round(2))


class CostWorld(World):
    """Predictions of heavy-tailed costs. A model moves its members' a share `boost` of the way to the truth."""

    def __init__(self, seed=0, boost=0.0, **shape):
        super().__init__(seed, **shape | {"classes": 3})
        usual, luck, some = self._draw().T.astype(float)
        self.expected, self.amounts = np.exp(6 + usual), np.exp(6 + usual + luck) * (some > -0.8)
        self.bands = Bands.of(self.amounts, self.people)
        self.names, self.labels = self.bands.names, self.bands.codes(self.amounts)
        self.boost = np.broadcast_to(boost, len(self.names))[self.labels]

    def model(self, member=None):
        member = self.half() if member is None else member
        answers = self.expected * np.exp(self.noise * self._draw()[:, 0])
        answers += self.boost * member * (self.amounts - answers)
        rows = {"rows": np.arange(len(member)), "member": member, "people": self.people}
        return Outputs.of(answers[:, None], self.amounts, self.bands, **rows)
