"""What the store holds, by the data it comes from, and deleting it."""

from contextlib import suppress
from typing import Any, NamedTuple

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import UNFIT, is_given
from epsilon_lab.engine.records import objects_in
from epsilon_lab.engine.tables.uploads import Receipt, Upload, UploadReceipt
from epsilon_lab.engine.tables.user_tables import ImportTable

OTHER = "other"


class StoredData(NamedTuple):
    """A user's file, or other data, with everything derived from it."""

    id: str
    name: str
    subjects: tuple[str, ...]
    size: int  # Bytes.
    stored_at: float | None = None  # Only a user's file has one. All else can be computed again.
    datasets: tuple[str, ...] = ()


class _File(NamedTuple):
    name: str = "Unnamed file"
    stored_at: float = 0.0
    datasets: tuple[str, ...] = ()


class _Card(NamedTuple):
    subject: str  # Of the rows' source.
    origin: str  # The subject of models and attacks.
    title: str


def saved_datasets(lab: Lab) -> dict[str, ImportTable]:
    """Users' tables by title, oldest file first. A title that repeats is numbered."""
    saved: dict[str, ImportTable] = {}
    for receipt in receipts(lab).values():
        for source in _sources(receipt):
            title, number = source.title, 1
            while title in saved:
                number += 1
                title = f"{source.title} ({number})"
            saved[title] = source
    return saved


def stored_data(lab: Lab) -> list[StoredData]:
    """Users' files, newest first, then other data. Two files with the same rows both count their shared results."""
    sizes = {subject: lab.store.usage(subject).size for subject in lab.store.subjects()}
    unlisted, cards, found = set(sizes), _cards(lab), []

    def add(name: str, subjects: list[str], stored_at: float | None = None, datasets: tuple[str, ...] = ()) -> None:
        subjects = list(dict.fromkeys(subjects))
        unlisted.difference_update(subjects)
        size = sum(sizes.get(subject, 0) for subject in subjects)
        found.append(StoredData(subjects[0] or OTHER, name, tuple(subjects), size, stored_at, datasets))

    for digest, file in sorted(_files(lab).items(), key=lambda each: -each[1].stored_at):
        origins = [card.origin for card in cards if card.subject == digest]
        add(file.name, [digest, *origins], file.stored_at, file.datasets)
    for card in cards:
        if card.origin in unlisted:
            add(card.title, [card.origin, card.subject or card.origin])
    if unlisted:
        add("Built-in data, studies and timings", ["", *sorted(unlisted)])
    return found


def delete_data(lab: Lab, data: StoredData) -> None:
    """The file goes last, so that a deletion cut short leaves the rest listed under its name."""
    newer = [card.origin for card in _cards(lab) if card.subject == data.id]
    lab.delete(*dict.fromkeys([*newer, *reversed(data.subjects)]))


def clear_results(lab: Lab) -> int:
    """Delete every result, of any method, and say how many that was."""
    keys = [key for key in lab.store.keys() if not is_given(key)]  # noqa: SIM118
    lab.store.delete(*keys)
    return len(keys)


def _subject(key: str) -> str:
    return key.split("/")[1]


def receipts(lab: Lab) -> dict[str, Receipt]:
    """By digest, oldest first."""
    digests = [_subject(key) for key in lab.store.keys(UploadReceipt)]
    found = [(digest, receipt) for digest in digests if (receipt := lab.get(UploadReceipt(digest=digest)))]
    return dict(sorted(found, key=lambda file: file[1].stored_at))


def _sources(receipt: Receipt) -> list[ImportTable]:
    return [source for source in receipt.datasets if isinstance(source, ImportTable)]


# What follows reads plain JSON, so that what any version stored is found and can be deleted.


def _files(lab: Lab) -> dict[str, _File]:
    # A file whose receipt was damaged must still be listed.
    files = {_subject(key): _File() for key in lab.store.keys(Upload)}
    # This machine's own receipt is read after an imported one.
    for key in sorted(lab.store.keys(UploadReceipt), key=is_given):
        with suppress(*UNFIT):
            receipt = lab.store.get_json(key) or {}
            titles = tuple(str(source["fields"]["title"]) for source in receipt["datasets"])
            files[_subject(key)] = _File(str(receipt["name"]), float(receipt["stored_at"]), titles)
    return files


def _cards(lab: Lab) -> list[_Card]:
    cards = []
    for key in lab.store.keys(Describe):
        with suppress(*UNFIT):
            cards.append(_card(lab.store.get_json(key), _subject(key)))
    # Where a description was cleared or damaged, an experiment's own copy tells whose results these are.
    for subject in set(lab.store.subjects()) - {card.origin for card in cards}:
        for key in lab.store.keys(subject=subject)[:1]:
            with suppress(*UNFIT):
                header = lab.store.get_header(key)
                card = (header.fields if header else {})["experiment"]["data"]
                cards.append(_card(card, upload_named_in(card)))
    return cards


def _card(card: Any, subject: str) -> _Card:
    return _Card(subject, str(card["origin"]), str(card["about"]["title"]))


def upload_named_in(fields: Any) -> str:
    """The hash of the user's file that a task's JSON rests on, if any."""
    return next((str(each["digest"]) for each in objects_in(fields) if "digest" in each), "")
