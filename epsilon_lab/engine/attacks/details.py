"""Who bears the leakage that a full attack found: which groups, and which records."""

from collections.abc import Sequence
from typing import Any, Generic

import numpy as np

from epsilon_lab.engine.arrays import rows_by_code
from epsilon_lab.engine.attacks.evidence import Evidence
from epsilon_lab.engine.attacks.guessing import guess
from epsilon_lab.engine.attacks.leakage import GROUP_RISK
from epsilon_lab.engine.attacks.results import Breakdown, ExposedRecord, GroupResult, Leakage, MostExposed, Scores
from epsilon_lab.engine.attacks.scoring import Groups
from epsilon_lab.engine.attacks.shadows import AttackTask, SensitiveTask, shadow_outputs
from epsilon_lab.engine.attacks.sides import Sides
from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS, FullAttack
from epsilon_lab.engine.data.dataset import DataCard, Grouping
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import R, Results, Task
from epsilon_lab.engine.measures.logits import confidence
from epsilon_lab.engine.phrases import listed
from epsilon_lab.engine.training.baselines import baseline_tasks, baselines
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.group_costs import cost_by_class, cost_by_group
from epsilon_lab.engine.training.held_out import ScoredRows

RECORDS_LISTED = 20


class GroupingTask(SensitiveTask[R], Generic[R]):
    """Work that reads the columns that rows are grouped by.

    The fingerprint covers only what a model sees, so two files can share it and differ in those. The key tells them
    apart by their source.
    """

    @property
    def reads_groupings(self) -> bool:
        return bool(self.experiment.data.groupings)

    def _also_in_key(self) -> dict[str, Any]:
        return super()._also_in_key() | ({"source": self.experiment.data.source.key} if self.reads_groupings else {})

    def _groupings(self, results: Results) -> dict[str, Grouping]:
        groupings = results[self.experiment.data.source].groupings if self.reads_groupings else ()
        return {grouping.name: grouping for grouping in groupings}


def chosen_groups(data: DataCard, names: Sequence[str] = ()) -> tuple[str, ...]:
    """The columns whose groups are held to a leakage limit: those named, and those described as sensitive."""
    wanted = {*(_grouping_named(data, name) for name in names), *data.about.sensitive}
    return tuple(column for column in data.groupings if column in wanted)


def with_sensitive(data: DataCard, names: Sequence[str]) -> DataCard:
    """These columns are sensitive too: their values are attacked, and their groups are held to a leakage limit."""
    offered = columns_of(data)
    wanted = {_column_named(offered, name, "of this data") for name in names} - set(data.about.sensitive)
    sensitive = (*data.about.sensitive, *(name for name in offered if name in wanted))
    return data.replace(about=data.about.replace(sensitive=sensitive))


def columns_of(data: DataCard) -> list[str]:
    """Those that can be marked as sensitive."""
    return list(dict.fromkeys((*data.about.inputs, *data.groupings)))


def _grouping_named(data: DataCard, name: str) -> str:
    return _column_named(data.groupings, name, "of categories to group by")


def _column_named(columns: Sequence[str], name: str, kind: str) -> str:
    for column in columns:
        if column.casefold() == name.strip().casefold():
            return column
    offered = f"Choose among {listed(columns, most=20)}." if columns else "This data has none."
    raise InputError(f"“{name}” is not a column {kind}. {offered}")


class GroupBreakdown(GroupingTask[Breakdown], AttackTask[Breakdown]):
    """What DP costs, and the worst attack's advantage, for each value of a column or for each class."""

    shadows: int = DEFAULT_SHADOWS
    column: str | None = None

    method_version = 3
    shareable = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        attack = FullAttack(experiment=self.experiment, shadows=self.shadows)
        return [attack, *attack.needs(results), *baseline_tasks(self.experiment), self.experiment.data.source]

    def run(self, results: Results) -> Breakdown:
        attack = FullAttack(experiment=self.experiment, shadows=self.shadows)
        target = results[TrainModel(experiment=self.experiment)]
        measure = self.experiment.data.measure
        compared = ScoredRows.held_out(target), baselines(results, self.experiment, measure)[0].held_out
        if self.column is None:
            headline, worst = results[attack].headline, None
            leaks, chance = headline.per_class, headline.max_class_chance
            used, costs = cost_by_class(*compared, measure)
        else:
            name = _grouping_named(self.experiment.data, self.column)
            columns, sides = self._groupings(results), Sides(target.member, target.people)
            guesses = guess(target, sides, attack.runnable, attack.scores(results))
            codes, values = columns[name].codes[target.rows], columns[name].values
            # Shared among all the columns, so that a user may look at each before choosing.
            groups = Groups(guesses, sides, codes, values, GROUP_RISK / len(columns))
            found, worst = groups.results(), groups.worst(name)
            leaks, chance = found.groups, found.max_chance
            used, costs = cost_by_group(*compared, measure, rows_by_code(codes[~target.member], len(values)))
        paired = tuple(GroupResult(leakage=leak, cost=cost) for leak, cost in zip(leaks, costs, strict=True))
        return Breakdown(measure=used, groups=paired, max_chance=chance, worst=worst)


def attack_tasks(experiment: Experiment, shadows: int, groups: Sequence[str] = ()) -> list[Task[Any]]:
    """The full attack, then its breakdown by each chosen column. `with_groups` joins their results."""
    attack = FullAttack.from_user(experiment=experiment, shadows=shadows)
    columns = chosen_groups(experiment.data, groups)
    return [attack, *(GroupBreakdown(experiment=experiment, shadows=shadows, column=column) for column in columns)]


def with_groups(leakage: Leakage, *breakdowns: Breakdown) -> Leakage:
    return leakage.including(*(each.worst for each in breakdowns))


class ExposedRecords(GroupingTask[MostExposed], AttackTask[MostExposed]):
    """The training rows that the attack is surest about. They point at people, so they are never exported."""

    shadows: int = DEFAULT_SHADOWS

    method_version = 3

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        attack = FullAttack(experiment=self.experiment, shadows=self.shadows)
        return [*attack.needs(results), self.experiment.data.source]

    def run(self, results: Results) -> MostExposed:
        target = results[TrainModel(experiment=self.experiment)]
        found = FullAttack(experiment=self.experiment, shadows=self.shadows).scores(results)
        *_, (strongest, scored) = ((name, each) for name, each in found.items() if isinstance(each, Scores))
        case = Evidence.gather(target, shadow_outputs(results, self.experiment, self.shadows)).target
        members, scores = np.flatnonzero(target.member), scored.target
        groupings, bands, records = self._groupings(results), self.experiment.data.bands, []
        for row in members[np.argsort(-scores[members], kind="stable")[:RECORDS_LISTED]]:
            without = case.references[case.held_out[:, row], row]
            records.append(
                ExposedRecord(
                    row=int(target.rows[row]),
                    label=self.experiment.data.label_groups[target.labels[row]],
                    groups={name: column.values[column.codes[target.rows[row]]] for name, column in groupings.items()},
                    confidence=float(confidence(case.odds[row])),
                    confidence_without=float(np.median(confidence(without))) if len(without) else None,
                    non_members_as_high=int((scores[~target.member] >= scores[row]).sum()),
                    error=bands and float(bands.error(case.odds[row])),
                    error_without=float(np.median(bands.error(without))) if bands and len(without) else None,
                )
            )
        return MostExposed(attack=strongest, records=tuple(records))
