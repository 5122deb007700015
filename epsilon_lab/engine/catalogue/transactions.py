"""The Purchase recipe on any transaction log: a row of "ever bought" bits per customer, labelled by cluster."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from epsilon_lab.engine.catalogue.logs import read_log
from epsilon_lab.engine.data.dataset import About, Dataset
from epsilon_lab.engine.data.purchase import ITEMS, bits_dataset, cluster_labels
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.tables import cells

MOST_VALUES = 1_000_000  # Of customers, and of items.
ASIDE_ONE_IN = 5


class _Numbering:
    """Numbers a column's values as they appear, and notes a hash of each. Two spellings of a value are one."""

    def __init__(self, column: str) -> None:
        self.column = column
        self.hashes = np.zeros(MOST_VALUES, np.uint64)
        # A cell that repeats the name of the column belongs to a repeated header.
        self._numbers: dict[str | None, int] = dict.fromkeys(
            [None, cells.key(column), *cells.MISSING_UNLESS_CATEGORY], -1
        )
        self.count = 0

    def __call__(self, values: pa.Array) -> NDArray[np.intp]:
        """Each cell's number, or -1 where it is missing."""
        encoded = values.dictionary_encode()
        if pa.types.is_floating(encoded.dictionary.type):
            texts = [None if value is None else f"{value:.17g}" for value in encoded.dictionary.to_pylist()]
        else:
            texts = encoded.dictionary.cast(pa.string()).to_pylist()
        known = self._numbers
        numbers = np.array([known[text] if text in known else self._add(text or "") for text in texts] + [-1])
        return numbers[encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy()]

    def _add(self, text: str) -> int:
        key = cells.key(text)
        if key not in self._numbers:
            if self.count == MOST_VALUES:
                raise InputError(f"Column “{self.column}” has more than {MOST_VALUES:,} different values, the limit.")
            self.hashes[self.count] = int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest())
            self._numbers[key] = self.count
            self.count += 1
        return self._numbers.setdefault(text, self._numbers[key])


def purchase_dataset(path: Path, *, customer: str, item: str, classes: int) -> Dataset:
    """Reads the log twice: to choose the items, then to set the bits.

    The items and the clusters come from customers who are set aside by a hash of their own identifier. So the row of
    every other customer depends on their own purchases alone, which is what epsilon assumes.
    """
    if cells.key(customer) == cells.key(item):
        raise InputError("The customer and the item must be different columns.")
    customers, items = _Numbering(customer), _Numbering(item)
    popularity, incomplete = np.zeros(MOST_VALUES, np.int64), 0
    for who, what, left_out in _lines(path, customers, items, 0.0):
        np.add.at(popularity, what[customers.hashes[who] % ASIDE_ONE_IN == 0], 1)
        incomplete += left_out
    # Ordering by hash makes the result independent of the order of the log.
    ranked = np.lexsort((items.hashes[: items.count], -popularity[: items.count]))
    chosen = ranked[: min(ITEMS, np.count_nonzero(popularity))]
    column_of = np.full(items.count, -1)
    column_of[chosen] = np.arange(len(chosen))
    hashes = customers.hashes[: customers.count]
    aside = hashes % ASIDE_ONE_IN == 0
    if aside.sum() < 2 * classes:
        raise InputError(
            f"Column “{customer}” names {customers.count:,} customers. {classes} classes need well over "
            f"{2 * classes * ASIDE_ONE_IN:,}: choose fewer classes or a longer log."
        )
    row_of = np.argsort(np.lexsort((hashes, ~aside)))
    bits = np.zeros((customers.count, len(chosen)), np.uint8)
    for who, what, _ in _lines(path, customers, items, 0.45):
        wanted = column_of[what] >= 0
        bits[row_of[who[wanted]], column_of[what[wanted]]] = 1

    reference, rows = np.split(bits, [aside.sum()])
    labels = cluster_labels(rows, reference, classes)
    if len(np.unique(labels)) < 2:
        raise InputError(f"Column “{item}” does not tell the customers apart. Choose the column that names products.")
    notes = [f"Kept the {len(chosen):,} most bought of {items.count:,} items."]
    if incomplete:
        notes.append(f"Lines left out for lack of a customer or an item: {incomplete:,}.")
    encoding = (
        f"The items and the classes were fitted on {len(reference):,} customers that no model trains on. They stand "
        "in for public data, and epsilon does not cover them."
    )
    about = About(title=f"Purchase-{classes} from {path.name}", encoding=encoding, notes=tuple(notes))
    return bits_dataset(about, rows, labels)


def _lines(
    path: Path, customers: _Numbering, items: _Numbering, progress: float
) -> Iterator[tuple[NDArray[Any], NDArray[Any], int]]:
    for (buyers, products), share in read_log(path, [customers.column, items.column]):
        report_progress(progress + 0.45 * share)
        who, what = customers(buyers), items(products)
        complete = (who >= 0) & (what >= 0)
        yield who[complete], what[complete], int(np.count_nonzero(~complete))
