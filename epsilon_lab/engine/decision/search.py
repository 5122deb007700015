"""The search for the smallest epsilon within a user's limits.

It is replayed from the stored results whenever one arrives, so it has no state of its own to lose.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from pydantic import Field

from epsilon_lab.engine.attacks.details import GroupingTask, chosen_groups
from epsilon_lab.engine.attacks.limits import judge
from epsilon_lab.engine.attacks.results import FEWEST_SHADOWS
from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS, MOST_SHADOWS
from epsilon_lab.engine.catalogue.entries import is_catalogued
from epsilon_lab.engine.decision.more_rows import more_rows
from epsilon_lab.engine.decision.results import Confirmation, Limits, Outcome, Recommendation, Trial, limits_on
from epsilon_lab.engine.decision.trials import EPSILONS, Trials, first_epsilon, fresh_runs
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import MissingResultError, Results, Task
from epsilon_lab.engine.training.experiment import Experiment, TrainModel

# Each attempt to confirm is one more chance to pass by luck, so there are few, and the last ones skip ahead.
_SKIPS_AFTER_FAILURE = (0, 0, 0, 0, 0, 1, 3, 0)
_CLIP_FACTORS = (0.3, 3)
_USUAL_MODELS, _FEWEST_MODELS_LEFT, _SECONDS_TO_CALIBRATE = 24, 2, 0.6


def at_full_size(experiment: Experiment) -> Experiment:
    """A user will train on everyone, and more people need a smaller epsilon. The catalogue keeps the study's sizes."""
    is_open = experiment.settings.train_size is None and not is_catalogued(experiment.data.source)
    return experiment.vary(train_size=experiment.data.units) if is_open else experiment


_NEEDS = {
    "auc": "AUC needs two classes, or one that holds most rows",
    "accuracy": "accuracy needs classes, and this label is an amount",
    "r2": "R² needs a label that is an amount",
}


class Recommend(GroupingTask[Recommendation]):
    limits: Limits
    shadows: int = Field(default=DEFAULT_SHADOWS, ge=FEWEST_SHADOWS, le=MOST_SHADOWS)
    groups: tuple[str, ...] = ()  # Columns whose groups are held to the leakage limit too.

    method_version = 3
    shareable = True

    @classmethod
    def of(
        cls, experiment: Experiment, limits: Limits, shadows: int = DEFAULT_SHADOWS, groups: Sequence[str] = ()
    ) -> Self:
        """The experiment's own epsilon has no say, so it must not split the cache."""
        if not experiment.family.private:
            raise InputError("This model cannot be trained with DP: choose the neural network or the linear model.")
        data, groups = experiment.data, chosen_groups(experiment.data, groups)
        if limits.on not in limits_on(data):
            raise InputError(f"A limit on {_NEEDS[limits.on]}. Set it on the usefulness kept.")
        return cls.from_user(
            experiment=at_full_size(experiment).vary(epsilon=1.0), limits=limits, shadows=shadows, groups=groups
        )

    @property
    def reads_groupings(self) -> bool:
        return bool(self.groups)

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return self.so_far(results).asked

    def so_far(self, results: Results) -> Trials:
        trials = Trials(results, self.limits, self.shadows, self.groups)
        with suppress(MissingResultError):
            _Search(self.experiment, self.limits, trials).run()
        return trials

    def run(self, results: Results) -> Recommendation:
        return _Search(self.experiment, self.limits, Trials(results, self.limits, self.shadows, self.groups)).run()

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
            self._checks.append(self._trials.confirm(chosen, self._limits))
            if self._checks[-1].passed:
                return self._proven(chosen) or self._by_attack(chosen)
            del candidates[: min(skip, max(len(candidates) - 1, 0))]
        if proven := self._last_resort():
            return proven
        if not self._checks:
            return self._no_fit("inaccurate", self._best())
        last = [trial for trial in self._trials.seen.values() if trial.stage == "confirmation"]
        last = [trial for trial in last if trial.epsilon == self._checks[-1].epsilon]
        return self._no_fit("unconfirmed", min(last, key=lambda trial: trial.least_kept))

    def _useful_or_hopeless(self, epsilons: Sequence[float]) -> list[bool]:
        """If the model without DP has learnt nothing, there is nothing to keep at any epsilon."""
        found = self._trials.train([self._start.vary(epsilon=each) for each in epsilons])
        return [each.utility.kept is None or self._limits.enough(each.least_kept) for each in found]

    def _useful(self, experiment: Experiment) -> bool:
        return self._limits.enough(self._trials.train([experiment])[0].least_kept)

    def _best(self) -> Trial:
        return max(self._trials.seen.values(), key=lambda trial: trial.least_kept)

    def _below(self, epsilon: float) -> list[Experiment]:
        smaller = [each for each in EPSILONS if each < epsilon]
        return self._other_settings(smaller[-1]) if smaller else []

    def _other_settings(self, epsilon: float) -> list[Experiment]:
        """If another clip norm or recipe is useful at this epsilon, the best one as far down as it stays so."""
        settings = self._start.settings
        changes: list[dict[str, Any]] = [{"clip": float(f"{settings.clip * by:.6g}")} for by in _CLIP_FACTORS]
        if self._start.family.takes("recipe"):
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

    def _proven(self, confirmed: Experiment) -> Recommendation | None:
        fresh = self._trials.seen[fresh_runs(confirmed)[0]]
        leakage = judge(self._limits.max_advantage, None, fresh.ceiling)
        return self._result("proven", fresh, leakage=leakage, settings=confirmed.settings) if leakage.passed else None

    def _last_resort(self) -> Recommendation | None:
        """The largest epsilon that proves the leakage limit, which the search may have stepped over.

        Every remedy is measured there, so trying it before giving up is what makes them work when followed.
        """
        largest = self._trials.largest_proven(self._start)
        if not (largest and self._useful(largest)):
            return None
        check = self._trials.confirm(largest, self._limits)
        if check.passed or not self._checks:
            self._checks.append(check)
        return self._proven(largest) if check.passed else None

    def _by_attack(self, confirmed: Experiment) -> Recommendation:
        """One attack at most: trying larger epsilons until one slips through would only reward luck."""
        if proven := self._last_resort():
            return proven
        run = fresh_runs(confirmed)[0]
        if self._limits.models > 1:  # An attack on one model says nothing of an attacker who has them all.
            fresh = self._trials.seen[run]
            return self._no_fit("too many", fresh, most_models=self._trials.most_models(fresh.budget))
        attacked, fresh = self._trials.attack(run), self._trials.seen[run]
        leakage = judge(self._limits.max_advantage, attacked, fresh.ceiling)
        if leakage.passed:
            return self._no_fit("unproven", fresh, leakage=leakage, observed=confirmed.settings)
        return self._no_fit("leaks", fresh, leakage=leakage)

    def _no_fit(self, outcome: Outcome, evidence: Trial, **more: Any) -> Recommendation:
        if (largest := self._trials.largest_proven(self._start)) is None:
            return self._result(outcome, evidence, **more)
        [trial] = self._trials.train([largest])
        rows = more_rows(largest, self._limits, self._trials, lucky_below=evidence.epsilon if self._checks else 0)
        if kept := trial.least_kept:
            kept = min(kept, self._trials.confirm(largest, self._limits.replace(min_utility=0)).least_kept)
        return self._result(outcome, evidence, largest_proven=trial, proven_kept=kept, more_rows=rows, **more)

    def _result(self, outcome: Outcome, evidence: Trial, **more: Any) -> Recommendation:
        done: dict[str, Any] = {"trials": tuple(self._trials.seen.values()), "confirmations": tuple(self._checks)}
        return Recommendation(limits=self._limits, outcome=outcome, evidence=evidence, **done, **more)
