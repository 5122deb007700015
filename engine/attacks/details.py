"""Who bears the leakage that a full attack found: which groups, and which records."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from epsilon_lab.engine.arrays import Codes, rows_by_code
from epsilon_lab.engine.attacks.leakage import Verdicts, guess
from epsilon_lab.engine.attacks.reference import Evidence
from epsilon_lab.engine.attacks.results import AttackName, Breakdown, ExposedRecord, GroupResult, MostExposed
from epsilon_lab.engine.attacks.scoring import FEWEST_PER_SIDE, score_groups
from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS, FullAttack, shadow_outputs
from epsilon_lab.engine.data.dataset import Grouping
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.measures import intervals
from epsilon_lab.engine.measures.logits import confidence
from epsilon_lab.engine.records import Interval
from epsilon_lab.engine.training.experiment import Experiment, ExperimentTask, TrainModel
from epsilon_lab.engine.training.outputs import Outputs

RECORDS_LISTED = 20
# For ranking records, those that judge a row against its own history come first.
_RANKERS: tuple[AttackName, ...] = ("combined", "lira", "loss")


class GroupBreakdown(ExperimentTask[Breakdown]):
    """Accuracy and the strongest attack's advantage for each value of a column, or for each class."""

    shadows: int = DEFAULT_SHADOWS
    column: str | None = None

    shareable = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        attack = FullAttack(experiment=self.experiment, shadows=self.shadows)
        baseline = TrainModel(experiment=self.experiment.baseline)
        return [attack, *attack.needs(results), baseline, self.experiment.data.source]

    def run(self, results: Results) -> Breakdown:
        attack = FullAttack(experiment=self.experiment, shadows=self.shadows)
        if self.column is None:
            target, headline = results[TrainModel(experiment=self.experiment)], results[attack].headline
            codes, leaks, chance = target.labels, list(headline.per_class), headline.max_class_chance
        else:
            groupings = _groupings(self.experiment, results)
            if self.column not in groupings:
                raise InputError(f"The data has no column “{self.column}” to group by.")
            target, verdicts = _verdicts(attack, results)
            codes = groupings[self.column].codes[target.rows]
            leaks, chance = score_groups(verdicts.strongest, codes, groupings[self.column].values, 0.05)
        baseline = results[TrainModel(experiment=self.experiment.baseline)]
        groups = (
            GroupResult(leakage=leak, accuracy=_accuracy(target, rows), no_dp_accuracy=_accuracy(baseline, rows))
            for leak, rows in zip(leaks, rows_by_code(codes, len(leaks)), strict=True)
        )
        return Breakdown(groups=tuple(groups), max_chance=chance)


class ExposedRecords(ExperimentTask[MostExposed]):
    """The training rows that the attack is surest about. They point at people, so they are never exported."""

    shadows: int = DEFAULT_SHADOWS

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [
            *FullAttack(experiment=self.experiment, shadows=self.shadows).needs(results),
            self.experiment.data.source,
        ]

    def run(self, results: Results) -> MostExposed:
        target, verdicts = _verdicts(FullAttack(experiment=self.experiment, shadows=self.shadows), results)
        ranker = next(name for name in _RANKERS if name in verdicts.by_attack)
        scores = verdicts.by_attack[ranker].scores
        assert scores is not None
        case = Evidence.gather(target, shadow_outputs(results, self.experiment, self.shadows)).target
        members = np.flatnonzero(target.member)
        groupings, records = _groupings(self.experiment, results), []
        for row in members[np.argsort(-scores[members], kind="stable")[:RECORDS_LISTED]]:
            without = case.references[case.held_out[:, row], row]
            records.append(
                ExposedRecord(
                    row=int(target.rows[row]),
                    label=self.experiment.data.classes[target.labels[row]],
                    groups={name: column.values[column.codes[target.rows[row]]] for name, column in groupings.items()},
                    confidence=float(confidence(case.odds[row])),
                    confidence_without=float(np.median(confidence(without))) if len(without) else None,
                    non_members_as_high=int((scores[~target.member] >= scores[row]).sum()),
                )
            )
        return MostExposed(attack=ranker, records=tuple(records))


def _verdicts(attack: FullAttack, results: Results) -> tuple[Outputs, Verdicts]:
    target = results[TrainModel(experiment=attack.experiment)]
    return target, guess(target, attack.runnable, attack.scores(results))


def _groupings(experiment: Experiment, results: Results) -> dict[str, Grouping]:
    groupings = results[experiment.data.source].groupings if experiment.data.groupings else ()
    return {grouping.name: grouping for grouping in groupings}


def _accuracy(model: Outputs, rows: Codes) -> Interval | None:
    held_out = rows[~model.member[rows]]
    people = intervals.among(model.people, held_out)
    if intervals.units(len(held_out), people) < FEWEST_PER_SIDE:
        return None
    return intervals.rate(model.logits[held_out].argmax(axis=1) == model.labels[held_out], people)
