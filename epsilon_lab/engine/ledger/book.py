"""Reading and charging the ledger. It is a file beside the store, so that clearing results resets nothing."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from filelock import FileLock

from epsilon_lab.engine.errors import InputError, LabError, OverBudgetError
from epsilon_lab.engine.files import replacing, trying_to
from epsilon_lab.engine.jobs.disk import make_private_folder
from epsilon_lab.engine.ledger import words
from epsilon_lab.engine.ledger.entries import Cap, Entry, Ledger, Marks
from epsilon_lab.engine.ledger.standing import Standing
from epsilon_lab.engine.privacy.composition import compose
from epsilon_lab.engine.privacy.plan import Cost
from epsilon_lab.engine.tables.json_files import parse_json

if TYPE_CHECKING:
    from epsilon_lab.engine.jobs.lab import Lab

FILE_NAME = "release-ledger.json"
_NEARLY_ALL = 0.8  # Of the smaller table.


class Book(NamedTuple):
    """The ledger as one user sees it. With login there is still one, since colleagues work on the same people."""

    home: Path
    user: str = ""

    @classmethod
    def of(cls, lab: "Lab") -> Self:
        return cls(lab.home, lab.user)

    def read(self) -> Ledger:
        path = self.home / FILE_NAME
        if not path.exists():
            return Ledger()
        try:
            with trying_to("read", path):
                return _parsed(path.read_bytes(), str(path))
        except InputError as error:
            raise InputError(f"{error} Restore it, or move it away to count epsilon from zero.") from None

    def standing(self, marks: Marks | None) -> Standing:
        """Of the people in a table. None stands for someone who is in every one but the catalogue's."""
        return self._standing(self.read(), marks)

    def standings(self) -> list[Standing]:
        """One for each set of people, newest first. Tables that overlap with the same entries are one set."""
        ledger = self.read()
        tables = dict.fromkeys(entry.marks for entry in reversed(ledger.entries) if entry.user == self.user)
        found = [self._standing(ledger, marks) for marks in tables if marks]
        if all(marks.catalogued for marks in tables if marks):
            found.append(self._standing(ledger, None))
        return list({each.entries: each for each in found if each.entries}.values())

    def made_from(self, marks: Marks) -> set[str]:
        """The hashes of what this very table has handed out."""
        own = (entry for entry in self.read().entries if entry.user == self.user)
        return {entry.release for entry in own if entry.marks and entry.marks.shared_rows(marks) >= _NEARLY_ALL}

    def check(self, marks: Marks | None, cost: Cost) -> None:
        """Refuses before long work. Only `charging` has the last word."""
        _check(self.standing(marks), cost)

    @contextmanager
    def charging(self, entry: Entry) -> Iterator[Standing]:
        """Hand the thing out inside the block, so that it never exists without being counted.

        Raises `OverBudgetError` past the cap. A hash that is entered already costs nothing more.
        """
        entry = entry.replace(user=self.user)

        def add(ledger: Ledger) -> Ledger:
            if any((each.release, each.user) == (entry.release, entry.user) for each in ledger.entries):
                return ledger
            if entry.kind != "elsewhere":  # That has been spent, whatever the cap says.
                _check(self._standing(ledger, entry.marks), entry.cost)
            return ledger.replace(entries=(*ledger.entries, entry))

        ledger = self._change(add)
        try:
            yield self._standing(ledger, entry.marks)
        except LabError as error:
            raise LabError(
                f"{error} The ledger was already charged ε = {entry.epsilon:g}, which stays spent."
            ) from None

    def charge_and_write(self, entry: Entry, out: Path, content: bytes) -> Standing:
        """A name that cannot be written to costs nothing."""
        with ExitStack() as opened:
            file = opened.enter_context(replacing(out))
            with self.charging(entry) as standing, opened.pop_all():
                file.buffer.write(content)
        return standing

    def set_cap(self, cap: Cap) -> None:
        self._change(lambda ledger: ledger.replace(cap=cap))

    def withdraw(self, entry: Entry) -> None:
        """Only what was entered by hand can be a mistake."""
        if entry.kind != "elsewhere" or entry.user != self.user:
            raise InputError("Only your own entries of models trained elsewhere can be removed.")
        self._change(lambda ledger: ledger.replace(entries=tuple(each for each in ledger.entries if each != entry)))

    def _change(self, change: Callable[[Ledger], Ledger]) -> Ledger:
        path = self.home / FILE_NAME
        with trying_to("write", path), FileLock(make_private_folder(self.home) / f"{FILE_NAME}.lock"):
            ledger = change(before := self.read())
            if ledger is not before:
                with replacing(path) as file:
                    file.write(Ledger(cap=ledger.cap, entries=ledger.entries).model_dump_json())
        return ledger

    def _standing(self, ledger: Ledger, marks: Marks | None) -> Standing:
        def is_apart(entry: Entry) -> bool:
            if not (marks and entry.marks):
                return any(each.catalogued for each in (marks, entry.marks) if each)
            # Comparing with a colleague's table would tell who is in it.
            comparable = entry.user == self.user or marks.catalogued or entry.marks.catalogued
            return comparable and marks.apart_from(entry.marks)

        return Standing(tuple(entry for entry in ledger.entries if not is_apart(entry)), ledger.cap, self.user)


@lru_cache(maxsize=1)
def _parsed(content: bytes, name: str) -> Ledger:
    return parse_json(Ledger, content, name)


def _check(standing: Standing, cost: Cost) -> None:
    if not standing.cap.allows(total := compose([*standing.costs, cost])):
        raise OverBudgetError(words.refusal(standing, total))
