"""The real trainer, made to run something other than the plan that was priced."""

from unittest.mock import patch

from epsilon_lab.engine.attacks import canary_run

# Factors on what the plan asks for.
FAULTS = {
    "half the noise": {"noise": 0.5},
    "three quarters of the noise": {"noise": 0.75},
    "no noise": {"noise": 0},
    "no clipping": {"clip": 1e9},
    "a sampling rate a quarter too high": {"rate": 1.25},
}


def faulty_trainer(noise=1, clip=1, rate=1, rows_as_people=False):
    real = canary_run.Trainer

    def trainer(start, features, labels, plan, optimiser, *, people, **options):
        schedule = plan.budget.schedule.replace(people=round(plan.budget.schedule.people / rate))
        budget = plan.budget.replace(schedule=schedule, noise_multiplier=plan.budget.noise_multiplier * noise / clip)
        plan, people = plan.replace(budget=budget, clip=plan.clip * clip), None if rows_as_people else people
        return real(start, features, labels, plan, optimiser, people=people, **options)

    return patch.object(canary_run, "Trainer", trainer)
