"""The real trainer, made to run something other than the plan that was priced."""

from unittest.mock import patch

import numpy as np

from epsilon_lab.engine.canary import network, table

# Factors on what the plan asks for.
FAULTS = {
    "half the noise": {"noise": 0.5},
    "three quarters of the noise": {"noise": 0.75},
    "no noise": {"noise": 0},
    "no clipping": {"clip": 1e9},
    "a sampling rate a quarter too high": {"rate": 1.25},
}


def faulty_trainer(noise=1, clip=1, rate=1, rows_as_people=False):
    real = network.Trainer

    def trainer(start, features, labels, plan, optimiser, *, people, **options):
        plan, people = _changed(plan, noise, clip, rate), None if rows_as_people else people
        return real(start, features, labels, plan, optimiser, people=people, **options)

    return patch.object(network, "Trainer", trainer)


def faulty_table_trainer(noise=1, clip=1, rows_as_people=False):
    real = table.train

    def train(recipe, rows, plan, random, **options):
        rows = rows._replace(people=np.arange(len(rows.labels))) if rows_as_people else rows
        return real(recipe, rows, _changed(plan, noise, clip), random, **options)

    return patch.object(table, "train", train)


def _changed(plan, noise, clip, rate=1):
    schedule = plan.budget.schedule.replace(people=round(plan.budget.schedule.people / rate))
    budget = plan.budget.replace(schedule=schedule, noise_multiplier=plan.budget.noise_multiplier * noise / clip)
    return plan.replace(budget=budget, clip=plan.clip * clip)
