"""A made-up table of what visits cost: a fifth nothing, a few refunds, and a heavy tail."""

import numpy as np

from support.visits import visits


def costs(people=1500, seed=0, **shape):
    table, random = visits(people, seed, **shape).drop(columns="outcome"), np.random.default_rng([seed, 1])
    usual = 400 * np.exp((table.age - 55) / 40 + 0.6 * (table.smoker == "yes") + 0.5 * (table.ward == "Cardio"))
    factor = random.lognormal(0, 0.3, len(table)) * random.choice([1, 0, -0.1], len(table), p=[0.79, 0.2, 0.01])
    return table.assign(cost=(usual * factor).round(2))
