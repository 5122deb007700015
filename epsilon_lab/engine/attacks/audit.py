"""Attack a model of which only the predictions are known."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.attacks.sides import Sides
from epsilon_lab.engine.jobs.task import Results
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.tables.uploads import ReadUpload

if TYPE_CHECKING:
    from epsilon_lab.engine.tables.table import Table

TEMPLATE = """\
member,label,prob_no,prob_yes
1,yes,0.03,0.97
1,no,0.88,0.12
0,yes,0.41,0.59
0,no,0.35,0.65
"""


class Audit(Record):
    leakage: Leakage
    classes: tuple[str, ...]
    member_accuracy: float
    non_member_accuracy: float
    other_columns: tuple[str, ...]  # Those that rows could be grouped by.
    notes: tuple[str, ...]

    @property
    def summary(self) -> str:
        return (
            f"The model is right on {self.member_accuracy:.1%} of {self.leakage.members:,} training rows and "
            f"{self.non_member_accuracy:.1%} of {self.leakage.non_members:,} held-out rows."
        )


class AuditPredictions(ReadUpload[Audit]):
    groups: tuple[str, ...] = ()  # Columns whose groups are each tested for a leak.

    method_version = 3
    shareable = True

    def run(self, results: Results) -> Audit:
        return audit_table(self.upload.read(results, self.options), self.groups)


def audit_table(table: "Table", groups: Sequence[str] = ()) -> Audit:
    from epsilon_lab.engine.attacks.leakage import attack_outputs
    from epsilon_lab.engine.attacks.predictions import read_predictions
    from epsilon_lab.engine.attacks.reversed import refuse_reversed_membership

    read = read_predictions(table, groups)
    outputs, leakage = read.outputs, attack_outputs(read.outputs, read.classes, read.groupings)
    refuse_reversed_membership(outputs, read.classes, leakage)
    right, sides = outputs.logits.argmax(axis=1) == outputs.labels, Sides(outputs.member, outputs.people)
    on_members, on_others = sides.rates(right)
    left_out = f"{leakage.uncompared:.1%} of members are left out, since no held-out row is of their class."
    return Audit(
        leakage=leakage,
        classes=read.classes,
        member_accuracy=on_members.share,
        non_member_accuracy=on_others.share,
        other_columns=read.other_columns,
        notes=(*read.notes, left_out) if leakage.uncompared else read.notes,
    )
