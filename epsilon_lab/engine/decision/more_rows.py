"""How many rows would bring both limits within reach."""

from epsilon_lab.engine.decision.results import Basis, Limits, MoreRows, Trial
from epsilon_lab.engine.decision.trials import Trials
from epsilon_lab.engine.training.experiment import Experiment

_SMALLEST_GROWTH = 1.25
_LARGEST_GROWTH_TRIED = 10


def more_rows(experiment: Experiment, limits: Limits, trials: Trials, *, lucky_below: float) -> MoreRows | None:
    """Measured where the data has rows to spare. `experiment` has the largest epsilon that proves the leakage limit.

    Runs below `lucky_below` are no guide: those that looked good did not survive fresh runs.
    """
    size, classes = experiment.recipe.train_size, len(experiment.data.label_groups)
    noise = trials.seen[experiment].budget.noise_multiplier
    # Recipes differ in their number of steps, so only within one can noise multipliers be compared.
    alike = [trial for trial in trials.seen.values() if trial.settings.recipe == experiment.settings.recipe]
    alike = [trial for trial in alike if trial.epsilon >= lucky_below]
    goal = limits.min_utility
    if not any(_growth(trial, noise, goal) for trial in alike):
        # No run hints at the limit, so say what it takes to match the best one with the leakage limit proven.
        goal = int(100 * max(trial.least_kept for trial in alike)) / 100
    growth = min(filter(None, (_growth(trial, noise, goal) for trial in alike)), default=None)
    if growth is None or goal <= 0:
        return None
    wanted = _round_up(size * max(growth, _SMALLEST_GROWTH) / classes) * classes
    spare = min(experiment.data.units, _LARGEST_GROWTH_TRIED * size)

    def answer(basis: Basis, train_size: int, kept: float, run: Experiment = experiment) -> MoreRows:
        epsilon = trials.seen[run].epsilon
        return MoreRows(
            basis=basis, train_size=train_size, rows_per_class=-(-train_size // classes), epsilon=epsilon, kept=kept
        )

    if spare >= _SMALLEST_GROWTH * size:
        for larger in sorted({min(wanted, spare), min(2 * wanted, spare), spare}):
            # The ceiling moves a little with the size. This is the run that a search on that many rows ends with.
            if (run := trials.largest_proven(experiment.vary(train_size=larger))) is None:
                return None
            kept = trials.train([run], "more rows")[0].least_kept
            if limits.enough(kept):
                kept = min(kept, trials.confirm(run, limits, "more rows").least_kept)
            if limits.enough(kept):
                return answer("measured", larger, kept, run)
        if wanted <= spare and kept < goal:
            return answer("too few", spare, kept, run or experiment)
    if goal < limits.min_utility and trials.seen[experiment].least_kept >= goal:
        return None
    return answer("extrapolated", wanted, goal)


def _growth(trial: Trial, noise: float, goal: float) -> float | None:
    """By what factor the rows must grow for a model with `noise` to do as this trial did, and to show it.

    The noise in a gradient is the multiplier over the batch size, so more rows make up for it in proportion. The
    interval narrows with their square root.
    """
    kept = trial.figure
    if kept is None or kept.value <= goal:
        return None
    return max(noise / trial.budget.noise_multiplier, ((kept.value - kept.low) / (kept.value - goal)) ** 2)


def _round_up(count: float) -> int:
    """To two digits, which is more than an extrapolation can promise."""
    step = 10 ** max(len(str(int(count))) - 2, 0)
    return int(-(-count // step) * step)
