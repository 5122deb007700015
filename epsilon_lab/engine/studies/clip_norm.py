"""The clip norm, with repeated runs: in a single run under DP, luck can pass for an effect."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean, variance

from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.phrases import at, ceiling_points, points
from epsilon_lab.engine.records import Interval
from epsilon_lab.engine.studies.conclusions import any_differ
from epsilon_lab.engine.studies.experiments import ExperimentStudy, Row, Run, private_epsilon
from epsilon_lab.engine.studies.measurement import Measure, Measurement
from epsilon_lab.engine.studies.study import Line
from epsilon_lab.engine.training.experiment import Experiment

REPEATS = 3
_WHAT = "The clip norm is the most that one person may pull on the model in one step of training."
_T = 2.31  # Student's t at 95% for the quick size's eight degrees of freedom; the full size has more.


class ClipNorm(ExperimentStudy):
    title = "Clip norm"
    question = "Does the limit on one person's pull, the clip norm, change accuracy or leakage?"
    reported = (
        "On CIFAR-10 with MobileNet at ε = 1, accuracy hardly moves. Advantage was lowest at 10 and highest at 0.01, "
        "and 0.0001 was unstable, in one run each."
    )
    varies = ("clip",)

    def runs(self, bases: Sequence[Experiment]) -> Iterator[Run]:
        [base] = bases
        epochs = base.settings.epochs or (80 if base.settings.recipe == "classic" else None)
        for repeat in range(REPEATS):
            for clip in (1e-4, 1e-3, 1e-2, 0.1, 1, 10) if self.full else (1e-4, 1e-2, 1, 10):
                replicate = REPEATS * base.settings.replicate + repeat
                varied = base.vary(epsilon=private_epsilon(base), clip=clip, epochs=epochs, replicate=replicate)
                yield Run(varied, f"Run {repeat + 1}", clip)

    def measure(self, run: Run) -> Task[Measurement]:
        is_repeat = run.experiment.settings.replicate % REPEATS
        return Measure(experiment=run.experiment, shadows=0 if is_repeat else self.shadows)

    def method(self) -> str:
        return super().method() + (" The second and third runs have the k-means estimate only." if self.shadows else "")

    def line(self, row: Row) -> Line:
        return {"clip_norm": row.x, **super().line(row)}

    def conclude(self, rows: Sequence[Row]) -> str:
        first_runs = rows[: len(rows) // REPEATS]
        clips = [row.x for row in first_runs]
        accuracy = over_repeats([[row.found.utility.accuracy for row in rows if row.x == clip] for clip in clips])
        (worst, worst_clip), *_, (best, best_clip) = sorted(zip(accuracy, clips, strict=True), key=lambda p: p[0].value)
        leaks = any_differ([row.attack.advantage for row in first_runs])
        return (
            f"The clip norm {'changes' if any_differ(accuracy) else 'makes no clear difference to'} accuracy: over "
            f"{REPEATS} runs it averages from {worst.value:.1%} at {worst_clip:g} to {best.value:.1%} at "
            f"{best_clip:g}.\n{_WHAT} Leakage differs by {'more' if leaks else 'no more'} than chance, and peaks "
            f"at {points(max(row.attack.advantage.value for row in rows))} points. The guarantee does not depend on "
            f"the clip norm: {at(rows[0].epsilon)} it is at most {ceiling_points(rows[0].found.ceiling or 1)} points."
        )


def over_repeats(groups: Sequence[Sequence[Interval]]) -> list[Interval]:
    """Each group's mean, with an interval that covers the rows and the spread between runs."""
    between_runs = _T * math.sqrt(fmean(variance(one.value for one in group) for group in groups) / REPEATS)
    means = [fmean(one.value for one in group) for group in groups]
    halves = [math.hypot(between_runs, (group[0].high - group[0].low) / 2) for group in groups]
    return [Interval(value=mean, low=mean - half, high=mean + half) for mean, half in zip(means, halves, strict=True)]
