"""A planned model beside what the ledger already holds on its people."""

from typing import Any, NamedTuple

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.ledger import words
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.ledger.entries import Entry
from epsilon_lab.engine.ledger.standing import Standing
from epsilon_lab.engine.phrases import counted
from epsilon_lab.engine.privacy.composition import Total, compose
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.shipping.people import MarkPeople
from epsilon_lab.engine.shipping.training import training_hash
from epsilon_lab.engine.training.experiment import Experiment


class Account(NamedTuple):
    standing: Standing
    budget: Budget  # Of one planned model.
    shipped: tuple[Entry, ...]  # Those of the planned models that exist: they have its rows and its settings.

    @classmethod
    def of(cls, lab: Lab, experiment: Experiment, budget: Budget) -> "Account":
        """Until `account_tasks` are stored, every entry may be of these people."""
        standing, planned = Book.of(lab).standing(lab.get(MarkPeople.of(experiment.data))), training_hash(experiment)
        own = (entry for entry in standing.entries if entry.user == standing.user)
        return cls(standing, budget, tuple(entry for entry in own if entry.trained == planned))

    def total(self, models: int) -> Total:
        """Once that many of the planned models exist."""
        return compose([*self.standing.costs, *[self.budget] * max(models - len(self.shipped), 0)])

    def others(self, models: int) -> int:
        """How many entries are not among that many planned models."""
        return len(self.standing.entries) - min(len(self.shipped), models)

    def cautions(self, models: int, limit: float | None) -> list[str]:
        """`limit` is on the ceiling. One that the planned models pass by themselves is the search's to report."""
        total, said = self.total(models), []
        if (
            limit is not None
            and self.others(models)
            and compose([self.budget] * models).ceiling <= limit < total.ceiling
        ):
            others = counted(self.others(models), "other entry", "other entries")
            said.append(
                f"The ledger has {others} that may be of the same people. All together come to "
                f"{words.amount(total)}, which is over your limit."
            )
        if models > len(self.shipped) and not self.standing.cap.allows(total):
            said.append(f"The ledger's cap of {words.cap_text(self.standing.cap)} will not allow all that is planned.")
        return said


def account_tasks(lab: Lab, experiment: Experiment) -> list[Task[Any]]:
    """An empty ledger needs no comparing, and imported results come without their rows."""
    return [MarkPeople.of(experiment.data)] if Book.of(lab).read().entries and not lab.gave_imported else []
