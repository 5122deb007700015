"""How much longer a training step takes with DP than without, measured on this machine while nothing else runs."""

import hashlib
import platform
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.phrases import counted
from epsilon_lab.engine.privacy.plan import Plan, Schedule
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.training.architecture import SMALL_CNN, Architecture
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.pipeline import unpriced
from epsilon_lab.engine.training.recipes import Optimiser

GRID_FEATURES, GRID_UNITS = (10, 50, 100, 500, 1000), (32, 64, 128, 256, 512)
CNN = Architecture((32, 32, 3), (32,), 10, SMALL_CNN)

_THIS_MACHINE = hashlib.sha256(repr(platform.uname()).encode()).hexdigest()[:8]
# The least and the greatest of six repeats hold their median with 97% confidence.
_REPEATS = 6
_MULTIPLICATIONS_PER_REPEAT = 1.7e9
_MOST_ROWS, _MOST_VALUES = 50_000, 10_000_000


class Timing(Record):
    dp_seconds: float  # Per step.
    no_dp_seconds: float
    multiplier: Interval


class TimeStep(Task[Timing]):
    """Against the same compiled loop without sampling, clipping and noise. Compiling is not counted."""

    architecture: Architecture
    batch_size: int = 100
    optimiser: Literal["adam", "momentum"] = "adam"
    microbatches: int | None = None
    plain: bool = False  # Form every row's gradient, as the first DP libraries did.
    machine: str = _THIS_MACHINE

    method_version = 2
    exclusive = local = True
    cold_seconds = 5.0

    def run(self, results: Results) -> Timing:
        dp, no_dp = time_in_turns([self.prepare(private=True), self.prepare(private=False)])
        ratios = [with_dp / without for with_dp, without in zip(dp, no_dp, strict=True)]
        return Timing(
            dp_seconds=statistics.median(dp),
            no_dp_seconds=statistics.median(no_dp),
            multiplier=Interval(value=statistics.median(ratios), low=min(ratios), high=max(ratios)),
        )

    def seconds(self) -> float:
        return 8.0 if self.architecture.convolutions or self.plain else 3.0

    @property
    def method(self) -> str:
        if self.microbatches:
            return counted(self.microbatches, "microbatch", "microbatches")
        return "Plain per-example method" if self.plain else "Epsilon Lab"

    def prepare(self, *, private: bool) -> Callable[[], float]:
        """Compile, and return a function that trains briefly and gives the seconds per step.

        They are the processor's: by the clock, another program's work would count for one side or the other.
        """
        from epsilon_lab.engine.training.network import Network
        from epsilon_lab.engine.training.trainer import Trainer

        # A step's time does not depend on the values, so they are random and nothing is learnt.
        rng, shape = np.random.default_rng(0), self.architecture.input_shape
        rows = max(min(_MOST_ROWS, _MOST_VALUES // int(np.prod(shape))), 8 * self.batch_size)
        features, labels = rng.random((rows, *shape), np.float32), rng.integers(self.architecture.outputs, size=rows)
        work = self.architecture.multiplications * self.batch_size * (10 if private and self.plain else 1)
        steps = int(np.clip(_MULTIPLICATIONS_PER_REPEAT / work, 4, 1000))
        schedule = Schedule(people=rows, batch_size=self.batch_size, steps=steps)
        plan = Plan(budget=unpriced(schedule), clip=1, microbatches=self.microbatches) if private else schedule
        start = Network.untrained(self.architecture, rng)
        trainer = Trainer(start, features, labels, plan, Optimiser(name=self.optimiser), plain=private and self.plain)
        trainer.fit()

        def seconds_per_step() -> float:
            started = time.process_time()
            trainer.fit()
            return (time.process_time() - started) / steps

        return seconds_per_step


def time_in_turns(runs: Sequence[Callable[[], float]]) -> list[list[float]]:
    """Taking turns lets a drift in the machine's speed fall on all alike."""
    seconds: list[list[float]] = [[] for _ in runs]
    for repeat in range(_REPEATS):
        for run, taken in zip(runs, seconds, strict=True):
            taken.append(run())
        report_progress((repeat + 1) / _REPEATS)
    return seconds


def steps_around(experiment: Experiment) -> list[TimeStep]:
    """The experiment's own DP step first, then the same step for other sizes. Empty for a model without DP.

    Only a network's step is timed, so one on the same data stands in for any other private model.
    """
    if not experiment.family.private:
        return []
    if experiment.family.trainer != "network":
        experiment = experiment.vary(model="mlp")
    recipe = experiment.vary(epsilon=experiment.settings.epsilon or 1).recipe
    assert recipe.optimiser and recipe.optimiser.name != "nesterov"
    own = TimeStep(
        architecture=experiment.architecture,
        batch_size=recipe.batch_size,
        optimiser=recipe.optimiser.name,
        microbatches=experiment.settings.microbatches,
    )
    others = (own.architecture._replace(hidden=hidden) for hidden in ((), (32,), (128,), (512,)))
    return [own, *(own.replace(architecture=other) for other in others if other != own.architecture)]


def grid(
    features: Sequence[int] = GRID_FEATURES, units: Sequence[int] = GRID_UNITS, *, plain: bool = False
) -> list[TimeStep]:
    shapes = (Architecture((width,), (hidden,), 10) for width in features for hidden in units)
    return [TimeStep(architecture=shape, plain=plain) for shape in shapes]


def cnn_steps(microbatches: Sequence[int] = (50, 10, 1)) -> list[TimeStep]:
    """Clipping each row, then ever fewer microbatches."""
    return [TimeStep(architecture=CNN, microbatches=count) for count in (None, *microbatches)]
