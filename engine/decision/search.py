"""The search for the smallest epsilon within a user's limits.

It is replayed from the stored results whenever one arrives, so it has no state of its own to lose.
"""

from collections.abc import Sequence
from contextlib import suppress
from statistics import mean, stdev
from typing import Any, Self

from pydantic import Field

from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS, MOST_SHADOWS
from epsilon_lab.engine.decision.more_rows import more_rows
from epsilon_lab.engine.decision.results import Confirmation, Limits, Outcome, Recommendation, Trial
from epsilon_lab.engine.decision.trials import EPSILONS, Trials, first_epsilon
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import MissingResultError, Results, Task
from epsilon_lab.engine.training.experiment import Experiment, ExperimentTask, TrainModel
from epsilon_lab.engine.training.settings import TREE_MODELS

# With fewer, the strongest attacks cannot run, and "observed" would rest on weak ones.
FEWEST_SHADOWS = 4

# Each attempt to confirm is one more chance to pass by luck, so there are few, and the last ones skip ahead.
_SKIPS_AFTER_FAILURE = (0, 0, 0, 0, 0, 1, 3, 0)
# Added to the user's seed. A failure in one group spares the next.
# Four runs would often miss noise that spoils one in four.
_FRESH_SEEDS = ((1000, 1001), (1002, 1003), (1004, 1005, 1006, 1007))
# Student's t at 95% for those eight runs, times sqrt(1 + 1/8): how many deviations a further run can fall short.
_DEVIATIONS = 2.010
_CLIP_FACTORS = (0.3, 3)
_USUAL_MODELS, _FEWEST_MODELS_LEFT, _SECONDS_TO_CALIBRATE = 24, 2, 0.6


class Recommend(ExperimentTask[Recommendation]):
    limits: Limits
    shadows: int = Field(default=DEFAULT_SHADOWS, ge=FEWEST_SHADOWS, le=MOST_SHADOWS)

    shareable = True

    @classmethod
    def of(cls, experiment: Experiment, limits: Limits, shadows: int = DEFAULT_SHADOWS) -> Self:
        """The experiment's own epsilon has no say, so it must not split the cache."""
        if experiment.settings.model in TREE_MODELS:
            raise InputError("This model cannot be trained with DP: choose the neural network or the linear model.")
        return cls.from_user(experiment=experiment.vary(epsilon=1.0), limits=limits, shadows=shadows)

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return self.so_far(results).asked

    def so_far(self, results: Results) -> Trials:
        trials = Trials(results, self.shadows)
        with suppress(MissingResultError):
            _Search(self.experiment, self.limits, trials).run()
        return trials

    def run(self, results: Results) -> Recommendation:
        return _Search(self.experiment, self.limits, Trials(results, self.shadows)).run()

    def seconds_unforeseen(self, results: Results) -> float:
        models_left = max(_USUAL_MODELS - len(self.so_far(results).seen), _FEWEST_MODELS_LEFT)
        return models_left * (TrainModel(experiment=self.experiment).seconds() + _SECONDS_TO_CALIBRATE)

    def experiment_of(self, trial: Trial) -> Experiment:
        return Experiment(data=self.experiment.data, settings=trial.settings)


class _Search:
    def __init__(self, start: Experiment, limits: Limits, trials: Trials) -> None:
        self._start, self._limits, self._trials = start, limits, trials
        self._checks: list[Confirmation] = []

    def run(self) -> Recommendation:
        lowest = first_epsilon(self._useful_or_hopeless)
        best = self._best()
        if best.utility.kept is None:
            return self._result("unlearnable", best)
        candidates = self._below(lowest) if lowest else self._other_settings(best.epsilon)
        candidates += [self._start.vary(epsilon=each) for each in EPSILONS if lowest and each >= lowest]
        for skip in _SKIPS_AFTER_FAILURE:
            while candidates and not self._useful(candidates[0]):
                del candidates[0]
            if not candidates:
                break
            chosen = candidates.pop(0)
            fresh = self._confirm(chosen)
            if self._checks[-1].passed:
                return self._judge_leakage(chosen, fresh[0])
            del candidates[: min(skip, max(len(candidates) - 1, 0))]
        if not self._checks:
            return self._no_fit("inaccurate", self._best())
        return self._no_fit("unconfirmed", min(self._trials.train(fresh), key=lambda trial: trial.least_kept))

    def _confirm(self, chosen: Experiment) -> list[Experiment]:
        """One run's interval knows nothing of the training noise, which at small epsilons matters far more."""
        fresh: list[Experiment] = []
        for offsets in _FRESH_SEEDS:
            fresh += [chosen.vary(seed=(chosen.settings.seed + offset) % 2**32) for offset in offsets]
            runs = self._trials.train(fresh, "confirmation")
            least = min(run.least_kept for run in runs)
            if not self._limits.enough(least):
                break
        else:
            shares = [run.utility.kept.value for run in runs if run.utility.kept]
            least = max(min(least, mean(shares) - _DEVIATIONS * stdev(shares)), 0)
        passed = self._limits.enough(least)
        self._checks.append(Confirmation(epsilon=runs[0].epsilon, runs=len(runs), least_kept=least, passed=passed))
        return fresh

    def _useful_or_hopeless(self, epsilons: Sequence[float]) -> list[bool]:
        """If the model without DP has learnt nothing, there is nothing to keep at any epsilon."""
        found = self._trials.train([self._start.vary(epsilon=each) for each in epsilons])
        return [each.utility.kept is None or self._limits.useful(each.utility.kept) for each in found]

    def _useful(self, experiment: Experiment) -> bool:
        return self._limits.useful(self._trials.train([experiment])[0].utility.kept)

    def _best(self) -> Trial:
        return max(self._trials.seen.values(), key=lambda trial: trial.least_kept)

    def _below(self, epsilon: float) -> list[Experiment]:
        smaller = [each for each in EPSILONS if each < epsilon]
        return self._other_settings(smaller[-1]) if smaller else []

    def _other_settings(self, epsilon: float) -> list[Experiment]:
        """If another clip norm or recipe is useful at this epsilon, the best one as far down as it stays so."""
        settings = self._start.settings
        changes: list[dict[str, Any]] = [{"clip": float(f"{settings.clip * by:.6g}")} for by in _CLIP_FACTORS]
        changes.append({"recipe": "classic" if settings.recipe == "tuned" else "tuned"})
        others = []
        for change in changes:
            with suppress(InputError):
                others.append(self._start.vary(epsilon=epsilon, **change))
        _, best = max(zip(self._trials.train(others), others, strict=True), key=lambda pair: pair[0].least_kept)
        useful: list[Experiment] = []
        for each in reversed(EPSILONS[: EPSILONS.index(epsilon) + 1]):
            if not self._useful(lower := best.vary(epsilon=each)):
                break
            useful.insert(0, lower)
        return useful

    def _judge_leakage(self, chosen: Experiment, rerun: Experiment) -> Recommendation:
        """One attack at most: trying larger epsilons until one slips through would only reward luck."""
        fresh = self._trials.seen[rerun]
        if self._limits.proven(fresh.budget):
            return self._result("proven", fresh, settings=chosen.settings)
        fresh = self._trials.attack(rerun)
        if fresh.advantage and self._limits.observed(fresh.advantage):
            return self._result("observed", fresh, settings=chosen.settings)
        return self._no_fit("leaks", fresh)

    def _no_fit(self, outcome: Outcome, evidence: Trial) -> Recommendation:
        start = self._start.vary(recipe=evidence.settings.recipe, clip=evidence.settings.clip)
        too_large = first_epsilon(
            lambda epsilons: [
                not self._limits.proven(budget)
                for budget in self._trials.price([start.vary(epsilon=each) for each in epsilons])
            ]
        )
        within = [each for each in EPSILONS if too_large is None or each < too_large]
        if not within:
            return self._result(outcome, evidence)
        largest = start.vary(epsilon=within[-1])
        [trial] = self._trials.train([largest])
        rows = more_rows(largest, self._limits, self._trials, lucky_below=evidence.epsilon if self._checks else 0)
        return self._result(outcome, evidence, largest_proven=trial, more_rows=rows)

    def _result(self, outcome: Outcome, evidence: Trial, **more: Any) -> Recommendation:
        done: dict[str, Any] = {"trials": tuple(self._trials.seen.values()), "confirmations": tuple(self._checks)}
        return Recommendation(limits=self._limits, outcome=outcome, evidence=evidence, **done, **more)
