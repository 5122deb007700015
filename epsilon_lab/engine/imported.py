"""Imported results are shown where this machine has none of its own. Nothing is ever computed from them."""

import time
from collections.abc import Sequence
from typing import Any

from epsilon_lab.engine.data.dataset import DataCard, Describe
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab, Tasks
from epsilon_lab.engine.jobs.store import Store
from epsilon_lab.engine.jobs.task import AnyTask, R, Results, Task
from epsilon_lab.engine.records import Nothing, records_in

IMPORTED = "-imported"


def imported_key(task: Task[Any]) -> str:
    """Workers never look there, so a forged noise multiplier cannot reach the trainer."""
    return task.key + IMPORTED


class ConfirmFirst(Task[Nothing]):
    """Holds back work planned on imported cards until this machine's own data has proved to match them."""

    cards: tuple[DataCard, ...]
    work: tuple[AnyTask, ...]
    asked: float  # So that no earlier confirmation stands in for this one.

    @property
    def subject(self) -> str:
        return self.cards[0].origin

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        descriptions = [Describe(source=card.source) for card in self.cards]
        return [*descriptions, *(self.work if self._match(results) else ())]

    def run(self, results: Results) -> Nothing:
        if not self._match(results):
            raise InputError("The imported results come from other rows than this machine's. Try again to use yours.")
        return Nothing()

    def _match(self, results: Results) -> bool:
        return all(results.get(Describe(source=card.source)) == card for card in self.cards)


class _Imported:
    def get(self, store: Store, task: Task[R]) -> R | None:
        return store.get(task, imported_key(task))

    def has(self, store: Store, task: Task[Any]) -> bool:
        return store.has(imported_key(task))

    def to_queue(self, store: Store, missing: Tasks) -> Tasks:
        cards = {record for record in records_in(missing) if isinstance(record, DataCard)}
        doubted = tuple(card for card in cards if self._is_unconfirmed(store, card))
        return [ConfirmFirst(cards=doubted, work=tuple(missing), asked=time.time())] if doubted else missing

    def _is_unconfirmed(self, store: Store, card: DataCard) -> bool:
        description = Describe(source=card.source)
        return self.has(store, description) and store.get(description) != card


def with_imports(lab: Lab) -> Lab:
    """A lab as one drawing of a page sees it."""
    return lab.with_fallback(_Imported())
