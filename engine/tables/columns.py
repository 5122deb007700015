"""One column of a user's table: its proposed type, and its cells read as any type."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.options import ColumnType, ReadOptions

# Numbers or dates are proposed despite a few stray cells, or a few words such as "unknown" in up to a tenth of them.
_NEARLY_ALL, _MOSTLY, _FEW_WORDS = 0.99, 0.9, 5
_SAMPLE = 200
_DATE_WORDS = {"date", "datum", "datetime", "timestamp", "dob", "born", "birthdate", "birthday", "joined"}
_DECIMAL = re.compile(r"[-+]?\d+(\.\d+)?")


class Groups(NamedTuple):
    """A column's distinct values, whatever their letter case and spacing, in natural order."""

    codes: NDArray[np.int32]  # Per row, an index into `names`; -1 where missing.
    names: tuple[str, ...]  # The commonest spelling of each.
    keys: tuple[str, ...]

    @property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.names))


class Reading(NamedTuple):
    values: Floats  # NaN where missing or unreadable. Dates are days since 1970.
    unreadable: NDArray[np.bool_]
    decimal: str | None = None  # The choices that mattered.
    day_first: bool | None = None
    doubt: str = ""  # Why the values cannot be trusted until the user chooses.


class Column:
    def __init__(self, name: str, raw: pa.ChunkedArray, options: ReadOptions, kind: ColumnType | None = None) -> None:
        self.name, self.raw, self.options = name, raw, options
        self.likely_decimal: str | None = None  # What the rest of the file suggests.
        self._chosen_type = kind
        self._readings: dict[ColumnType, Reading] = {}

    @cached_property
    def type(self) -> ColumnType:
        return self._chosen_type or self.proposed_type

    @cached_property
    def proposed_type(self) -> ColumnType:
        sample = Column(self.name, self.raw.drop_null()[:_SAMPLE], self.options)
        sample.likely_decimal = self.likely_decimal
        kind: ColumnType
        for kind in ("boolean", "date", "number") if sample._counts_days else ("boolean", "number", "date"):
            # The sample rules a type out cheaply, unless it holds nothing but marks for missing.
            if not sample.share_readable(kind) < (1 if kind == "boolean" else 0.5) and self._fits(kind):
                return kind
        return "category"

    @property
    def _named_like_date(self) -> bool:
        words = cells.words_of(self.name)
        return not _DATE_WORDS.isdisjoint(words) or (len(words) > 1 and words[-1] in ("at", "on"))

    @property
    def _counts_days(self) -> bool:
        """Numbers that are dates: 20240115, or under a date's name a spreadsheet's 45306."""
        return self.only_holds(19_000_101, 20_991_231) or (self._named_like_date and self.only_holds(10_000, 73_050))

    def only_holds(self, low: float, high: float) -> bool:
        numbers = self.read("number").values
        numbers = numbers[~np.isnan(numbers)]
        return len(numbers) > 0 and bool(low <= numbers.min() and numbers.max() <= high)

    def _fits(self, kind: ColumnType) -> bool:
        share = self.share_readable(kind)
        if kind == "boolean" and share != 1:
            del self._readings[kind]
            return False
        return share >= _NEARLY_ALL or (
            share >= _MOSTLY and len(pc.unique(self.raw.filter(self.read(kind).unreadable))) <= _FEW_WORDS
        )

    @property
    def nearly_numbers(self) -> bool:
        """Proposed as categories although most cells are numbers."""
        return self.proposed_type == "category" and "number" in self._readings and self.share_readable("number") > 0.5

    def share_readable(self, kind: ColumnType) -> float:
        """Of the cells that are not missing; NaN without any."""
        reading = self.read(kind)
        readable = np.count_nonzero(~np.isnan(reading.values))
        present = readable + np.count_nonzero(reading.unreadable)
        return readable / present if present else np.nan

    def values(self, kind: ColumnType | None = None) -> Floats:
        """As numbers, 0 and 1, or days. Raises `InputError` where the file allows two readings."""
        reading = self.read(kind or self.type)
        if reading.doubt:
            raise InputError(reading.doubt)
        return reading.values

    def read(self, kind: ColumnType) -> Reading:
        if kind not in self._readings:
            self._readings[kind] = self._plain_numbers() if kind == "number" else self._from_text(kind)
        return self._readings[kind]

    @cached_property
    def groups(self) -> Groups:
        at, texts = self._distinct
        spellings = texts.to_pylist()
        if self.proposed_type == "number":
            numbers = np.full(len(spellings), np.nan)
            numbers[at] = self.read("number").values
            spellings = list(map(_one_spelling, spellings, numbers.tolist()))
        keys = [cells.key(text) for text in spellings]
        missing = cells.MISSING if self.proposed_type == "category" else cells.MISSING_UNLESS_CATEGORY
        names: dict[str, str] = {}
        for index in np.argsort(-np.bincount(at, minlength=len(keys)), kind="stable").tolist():
            if keys[index] not in missing and keys[index] not in names:
                names[keys[index]] = cells.tidy(spellings[index])
        ordered = sorted(names, key=natural_order)
        position = {name: code for code, name in enumerate(ordered)}
        codes = np.array([position.get(name, -1) for name in keys], np.int32)
        return Groups(codes[at], tuple(names[name] for name in ordered), tuple(ordered))

    def count_missing(self) -> int:
        if self.type != "category":
            return int(np.isnan(self.read(self.type).values).sum())
        at, texts = self._distinct
        return int(cells.is_missing(texts, cells.MISSING)[at].sum())

    def texts(self, count: int) -> list[str]:
        """The first cells, as the file has them."""
        return [(text or "").strip() for text in self._as_text(self.raw[:count]).to_pylist()]

    @property
    def _distinct(self) -> tuple[NDArray[Any], pa.Array]:
        """Per row an index into the distinct texts, so that each text is parsed once. The last is the empty one."""
        coded = pc.dictionary_encode(self.raw).combine_chunks()
        texts = pa.concat_arrays([self._as_text(coded.dictionary).fill_null(""), pa.array([""])])
        return coded.indices.cast(pa.int32()).fill_null(len(texts) - 1).to_numpy(), texts

    def _as_text(self, values: Any) -> Any:
        try:
            return values.cast(pa.string())
        except pa.ArrowException:
            raise InputError(f"Column “{self.name}” holds lists or binary data. Remove it from the file.") from None

    def _plain_numbers(self) -> Reading:
        native = pa.types.is_integer(self.raw.type) or pa.types.is_floating(self.raw.type)
        # 1.234 may be a thousand and more, which only the slow way notices.
        if native or (pa.types.is_string(self.raw.type) and (self.options.decimal or self.likely_decimal) == "."):
            try:
                self.raw[:_SAMPLE].cast(pa.float64(), safe=False)
                values = self.raw.cast(pa.float64(), safe=False).to_numpy()
                return Reading(values, np.zeros(len(values), bool))
            except pa.ArrowInvalid:
                pass
        return self._from_text("number")

    def _from_text(self, kind: ColumnType) -> Reading:
        at, texts = self._distinct
        found: dict[str, Any] = {}
        if kind == "boolean":
            values = np.array([cells.BOOLEANS.get(cells.key(text), np.nan) for text in texts.to_pylist()])
        elif kind == "number":
            marks = [self.options.decimal] if self.options.decimal else [".", ","]
            readings = {mark: cells.parse_numbers(texts, mark) for mark in marks}
            values, found["decimal"], example = _likelier(readings, texts, self.likely_decimal)
            if example:
                found["doubt"] = f"“{example}” in column “{self.name}” can be read two ways. Choose the decimal mark."
        else:
            orders = [True, False] if self.options.day_first is None else [self.options.day_first]
            dotted = pc.any(pc.match_substring_regex(texts, r"^\s*\d\d?\.\d\d?\.")).as_py()
            serials = self._chosen_type == "date" or self._named_like_date
            dates = {order: cells.parse_dates(texts, order, serials=serials) for order in orders}
            values, found["day_first"], example = _likelier(dates, texts, dotted or None)
            if example:
                found["doubt"] = f"“{example}” in column “{self.name}” can be read two ways. Choose the date order."
        return Reading(
            values[at], (np.isnan(values) & ~cells.is_missing(texts, cells.MISSING_UNLESS_CATEGORY))[at], **found
        )


def _likelier(readings: Mapping[Any, Floats], texts: pa.Array, likely: Any) -> tuple[Floats, Any, str]:
    """The reading that explains more cells, the choice behind it if that mattered, and a cell left in doubt."""
    choices = list(readings.items())
    (first, one), (second, other) = choices[0], choices[-1]
    differing = np.flatnonzero((one != other) & ~(np.isnan(one) & np.isnan(other)))
    if not len(differing):
        return one, None, ""
    if lead := int(np.isnan(other).sum() - np.isnan(one).sum()):
        likely = first if lead > 0 else second
    return (one, None, texts[differing[0]].as_py().strip()) if likely is None else (readings[likely], likely, "")


def natural_order(key: str) -> tuple[bool, float, str]:
    is_number = _DECIMAL.fullmatch(key)
    return not is_number, float(key) if is_number else 0.0, key


def _one_spelling(text: str, number: float) -> str:
    """Plain digits stay, since a code may start with zeros or be too long for a float."""
    return text if text.strip().isdigit() or not abs(number) < 2**53 else repr(number)
