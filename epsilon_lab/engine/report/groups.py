"""What DP costs each class and group, on the model whose accuracy a report gives."""

from collections.abc import Sequence
from typing import Any

from epsilon_lab.engine.arrays import rows_by_code
from epsilon_lab.engine.attacks.details import GroupingTask
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.measures.gauges import GaugeName
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.training.baselines import baselines
from epsilon_lab.engine.training.experiment import TrainModel
from epsilon_lab.engine.training.group_costs import Cost, Costs, cost_by_class, cost_by_group
from epsilon_lab.engine.training.held_out import ScoredRows
from epsilon_lab.engine.training.utility import AccuracyTask, MeasureUtility

# Where no column is chosen, those with few values stand in, such as sex or region.
_FEW_VALUES, _MOST_STANDING_IN = 6, 6
_MOST_LISTED = 20


class ColumnCosts(Record):
    column: str | None  # None for the classes, or the bands of an amount.
    measure: GaugeName
    groups: dict[str, Cost]
    unlisted: int  # Those with too few people to measure, who are not named either, or past the clearest losses.


class GroupCosts(Record):
    columns: tuple[ColumnCosts, ...]


class AccuracyByGroup(GroupingTask[GroupCosts], AccuracyTask[GroupCosts]):
    columns: tuple[str, ...] = ()

    shareable = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [*MeasureUtility(experiment=self.experiment).needs(results), self.experiment.data.source]

    def run(self, results: Results) -> GroupCosts:
        target, data = results[TrainModel(experiment=self.experiment)], self.experiment.data
        measure, groupings = data.measure, self._groupings(results)
        compared = ScoredRows.held_out(target), baselines(results, self.experiment, measure)[0].held_out
        few = [name for name, each in groupings.items() if len(each.values) <= _FEW_VALUES][:_MOST_STANDING_IN]
        found = []
        for column in map(groupings.__getitem__, self.columns or few):
            groups = rows_by_code(column.codes[target.rows[~target.member]], len(column.values))
            found.append(_listed(column.name, column.values, cost_by_group(*compared, measure, groups)))
        if measure != "auc" or len(data.classes) > 2:  # Either of two classes has the model's own AUC.
            found.append(_listed(None, data.label_groups, cost_by_class(*compared, measure)))
        return GroupCosts(columns=tuple(found))


def _listed(column: str | None, names: Sequence[str], found: Costs) -> ColumnCosts:
    measure, costs = found
    measured = {name: cost for name, cost in zip(names, costs, strict=True) if cost}
    clearest = sorted(measured, key=lambda name: -measured[name].loss.low)[:_MOST_LISTED]
    groups = {name: cost for name, cost in measured.items() if name in clearest}
    return ColumnCosts(column=column, measure=measure, groups=groups, unlisted=len(names) - len(groups))
