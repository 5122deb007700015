"""The exchange for the page, where a table is an upload and long work is a task. All is deleted with its table."""

import secrets
from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Generic, Literal

from pydantic import Field

from epsilon_lab.engine.aggregation.exchange import Fitted, Offer, OwnTable, fit_with_releases
from epsilon_lab.engine.aggregation.files import fitting_together, parse_release
from epsilon_lab.engine.aggregation.release import Privacy, Release, digest
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.aggregation.simulation import MOST_CLIENTS
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import MissingResultError, R, Results, Task
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.ledger.entries import Marks
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.tables.uploads import Given, ReadUpload

if TYPE_CHECKING:
    from epsilon_lab.engine.jobs.lab import Lab


class Tray(Record):
    version: Literal[1] = 1
    releases: dict[str, Release] = Field(default_factory=dict)  # By the name of their file.


class Outbox(Given[Tray]):
    """The releases made from the table with this hash. The ledger has counted each."""


class Inbox(Given[Tray]):
    """Other clients' releases, for the table with this hash."""


class _OnOwnTable(ReadUpload[R], Generic[R]):
    public: Schema
    person: str | None

    def own(self, results: Results) -> OwnTable:
        return OwnTable(self.upload.read(results, self.options), self.public, self.person)


class OwnCard(Record):
    rows: int
    marks: Marks
    notes: tuple[str, ...]


class CheckOwnTable(_OnOwnTable[OwnCard]):
    def run(self, results: Results) -> OwnCard:
        own = self.own(results)
        return OwnCard(rows=len(own.rows.labels), marks=own.marks, notes=tuple(own.notes))


class MakeOffer(_OnOwnTable[Offer]):
    title: str
    privacy: Privacy
    ticket: str = Field(default_factory=secrets.token_hex)  # So that no stored release is ever taken for a new one.

    def run(self, results: Results) -> Offer:
        return Offer.of(self.own(results), self.title, self.privacy)


class FitOwnTable(_OnOwnTable[Fitted]):
    releases: tuple[tuple[str, str], ...]  # The name and the hash of each, in the inbox.

    method_version = 2

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.upload, Inbox(digest=self.subject)]

    def seconds(self) -> float:
        return 2 + 0.05 * len(self.releases)

    def run(self, results: Results) -> Fitted:
        held = {digest(release): release for release in results[Inbox(digest=self.subject)].releases.values()}
        if not all(hashed in held for _, hashed in self.releases):
            raise MissingResultError
        return fit_with_releases(self.own(results), {name: held[hashed] for name, hashed in self.releases})


def hand_out(lab: "Lab", task: MakeOffer) -> None:
    """Charge the ledger, and only then put the release where it can be downloaded."""
    offer, outbox = lab[task], Outbox(digest=task.subject)
    name = f"{PurePath(task.title).stem}-release-{offer.entry.release[:6]}.json"
    try:
        with Book.of(lab).charging(offer.entry):
            lab.put(outbox, Tray(releases={**(lab.get(outbox) or Tray()).releases, name: offer.release}))
    finally:
        lab.store.delete(task.key)


def receive(lab: "Lab", inbox: Inbox, files: Sequence[tuple[str, bytes]], schema: Schema) -> list[str]:
    """Add the files that fit, and say why each other does not. A name that is taken gets part of the hash."""
    held, refusals = (lab.get(inbox) or Tray()).releases, []
    for name, content in files:
        try:
            if len(held) >= MOST_CLIENTS:
                raise InputError(f"Refused “{name}”: {MOST_CLIENTS} releases are the limit.")
            release = parse_release(content, name)
            unique = f"{name} ({digest(release)[:6]})" if name in held else name
            held = fitting_together([*held.items(), (unique, release)], schema)
        except InputError as error:
            refusals.append(str(error))
    lab.put(inbox, Tray(releases=held))
    return refusals
