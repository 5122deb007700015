"""The models without DP that a private one is compared with: its own kind and, on a table, well-tuned trees."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.measures.gauges import Measure
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training.experiment import Experiment, ExperimentTask, TrainModel
from epsilon_lab.engine.training.family import training_rows
from epsilon_lab.engine.training.held_out import ScoredRows
from epsilon_lab.engine.training.objective import objective_for, padded
from epsilon_lab.engine.training.outputs import Outputs
from epsilon_lab.engine.training.pipeline import split_for
from epsilon_lab.engine.training.settings import Settings

TUNED_TREES = "Tuned XGBoost"
# Beyond these, the trees would take far longer than the model that they are there to judge.
_MOST_COLUMNS_TIMES_OUTPUTS, _MOST_ROWS = 500, 200_000
_DEPTHS, _MOST_ROUNDS, _PATIENCE = (4, 8), 500, 15
_ONE_IN = 8  # Of the training people, those who choose the depth and the number of rounds.


class TuneTrees(ExperimentTask[Outputs]):
    """XGBoost on the raw columns of an experiment's training rows. Only its held-out rows are scored."""

    cold_seconds = 1.0

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.experiment.data.source]

    def run(self, results: Results) -> Outputs:
        data, recipe = results[self.experiment.data.source], self.experiment.recipe
        rows, member = split_for(recipe, data)
        random, held_out = np.random.default_rng(recipe.seed), rows[~member]
        return Outputs.of(
            _tuned_answers(data, random.permutation(rows[member])[:_MOST_ROWS], held_out),
            data.labels[held_out],
            data.bands,
            rows=held_out,
            member=np.zeros(len(held_out), bool),
            people=None if data.people is None else data.people[held_out],
        )

    def seconds(self) -> float:
        rows = min(training_rows(self.experiment.recipe, self.experiment.data), _MOST_ROWS)
        return 0.05 + 1.5e-6 * rows * _columns_times_outputs(self.experiment)


def _tuned_answers(data: Dataset, training: Codes, held_out: Codes) -> Floats:
    import xgboost

    rows = np.concatenate([training, held_out])
    plain = [part[rows] for part in (data.features, data.numbers) if part is not None]
    codes = (
        [] if data.categories is None else [np.unique(each, return_inverse=True)[1] for each in data.categories[rows].T]
    )
    # Ranks keep apart the numbers that XGBoost's 32 bits would merge, such as 20-digit times.
    inputs = np.column_stack([*(_ranks(column) for part in plain for column in part.T), *codes]).astype(np.float32)
    kinds = ["q"] * (inputs.shape[1] - len(codes)) + ["c"] * len(codes)

    whose = np.unique(training if data.people is None else data.people[training], return_inverse=True)[1]
    part_of = np.append(whose % _ONE_IN == 0, [2] * len(held_out))
    objective = objective_for(data).learn(data.classes, data.labels[training], Allowance(0, SecureStream()))
    targets = objective.targets(data.labels[rows])
    learning, choosing, scored = (
        xgboost.DMatrix(inputs[at], targets[at], feature_types=kinds, enable_categorical=True, nthread=1)
        for at in (part_of == part for part in range(3))
    )
    rate = 0.1 if len(training) < 20_000 else 0.2
    settings = {**objective.boosting_settings(), "eta": rate, "colsample_bynode": 0.5, "nthread": 1}
    boosters: list[xgboost.Booster] = []
    for depth in _DEPTHS:
        report_progress(len(boosters) / len(_DEPTHS))
        stop = xgboost.callback.EarlyStopping(rounds=_PATIENCE, save_best=True)
        watched = {"evals": [(choosing, "choosing")], "callbacks": [stop], "verbose_eval": False}
        boosters.append(xgboost.train(settings | {"max_depth": depth}, learning, _MOST_ROUNDS, **watched))
    margins = min(boosters, key=lambda booster: booster.best_score).predict(scored, output_margin=True)
    return objective.answers(padded(margins, objective.outputs))


def _ranks(values: Floats) -> Floats:
    return np.where(np.isnan(values), np.nan, np.unique(values, return_inverse=True)[1])


def _columns_times_outputs(experiment: Experiment) -> int:
    """0 if the data is not a table."""
    data = experiment.data
    return len(data.about.inputs) * (len(data.classes) if len(data.classes) > 2 else 1)


def baseline_tasks(experiment: Experiment) -> list[Task[Outputs]]:
    own: list[Task[Outputs]] = [TrainModel(experiment=experiment.baseline)]
    if not 0 < _columns_times_outputs(experiment) <= _MOST_COLUMNS_TIMES_OUTPUTS:
        return own
    # Only the split matters to the trees, so every model on it shares them.
    same_split = Settings(model="xgboost", train_size=experiment.recipe.train_size, seed=experiment.settings.seed)
    return [*own, TuneTrees(experiment=Experiment(data=experiment.data, settings=same_split))]


class Baseline(NamedTuple):
    title: str
    held_out: ScoredRows


def baselines(results: Results, experiment: Experiment, measure: Measure) -> tuple[Baseline, Baseline]:
    """The one that "kept" is a share of, and the best."""
    outputs = (results[task] for task in baseline_tasks(experiment))
    titles = experiment.family.title, TUNED_TREES
    found = [Baseline(title, ScoredRows.held_out(each)) for title, each in zip(titles, outputs, strict=False)]
    best = (
        max(found, key=lambda each: each.held_out.sample.mean(each.held_out.gain(measure))) if found[1:] else found[0]
    )
    return best if experiment.family.held_to_the_best else found[0], best
