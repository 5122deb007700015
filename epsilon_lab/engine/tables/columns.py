"""One column of a user's table: its proposed type, and its cells read as any type."""

import re
from collections.abc import Mapping, Set
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.data.description import ColumnType, DecimalMark, DescribedColumn, Role
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.options import ReadOptions

# Numbers or dates are proposed despite a few stray cells, or a few words such as "unknown" in up to a tenth of them.
_NEARLY_ALL, _MOSTLY, _FEW_WORDS = 0.99, 0.9, 5
_SAMPLE = 200
_MOST_BOOLEAN_SPELLINGS = 50
# Rows that must speak for a decimal mark or a date order. One changed row can then lead to a question, but never from
# one reading of the others to another.
CONVINCING = 3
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
    decimal: DecimalMark | None = None  # The choices that mattered.
    day_first: bool | None = None
    date_forms: tuple[str, ...] = ()
    doubt: str = ""  # Why the values cannot be trusted until the user chooses.


class Column:
    """What `described` settles is never guessed, so each cell is then read by itself. `kind` overrules its type."""

    def __init__(
        self,
        name: str,
        raw: pa.ChunkedArray,
        options: ReadOptions,
        kind: ColumnType | None = None,
        described: DescribedColumn | None = None,
    ) -> None:
        self.name, self.raw, self.options, self.described = name, raw, options, described
        self.likely_decimal: DecimalMark | None = None  # What the rest of the file suggests.
        self._chosen_type = kind or (described.type if described else None)
        self._whole = raw  # With the cells that `described` marks as missing.
        self._readings: dict[ColumnType, Reading] = {}
        self._decimal, self._date_forms = options.decimal, None
        if described and described.type == self._chosen_type:
            self._decimal = options.decimal or described.decimal or ("." if described.used else None)
            if options.day_first is None and (described.date_forms or described.used):
                self._date_forms = described.date_forms
        if described and described.missing:
            at, texts = self.spellings
            marks = set(cells.meanings(described.missing, "number"))
            marked = np.array([meaning in marks for meaning in cells.meanings(texts.to_pylist(), "number")])
            self.raw = pc.if_else(marked[at], None, raw)
            del self.spellings

    @cached_property
    def type(self) -> ColumnType:
        return self._chosen_type or self.proposed_type

    def describe(self, role: Role, *, sensitive: bool) -> DescribedColumn:
        """How it is being read. Raises `InputError` for an input that the file lets be read two ways."""
        if role == "input" and self.type != "category":
            self.values()
        return DescribedColumn(
            name=self.name,
            type=self.type,
            role=role,
            sensitive=sensitive,
            decimal=self._settled_decimal if self.type == "number" else None,
            date_forms=self.read("date").date_forms if self.type == "date" else (),
            **(self.described.model_dump(include={"missing", "offset"}) if self.described else {}),
        )

    def described_as(self, described: DescribedColumn) -> "Column":
        """Itself where that is how it was already read, which spares reading it again."""
        if self.type == described.type and (self.type == "category" or not self.read(self.type).doubt):
            as_read = self.describe(described.role, sensitive=described.sensitive)
            if as_read.replace(name=described.name) == described:
                return self
        return Column(self.name, self._whole, ReadOptions(), described=described)

    def with_type(self, kind: ColumnType, *, missing: tuple[str, ...]) -> "Column":
        """Its decimal mark and date forms are still found from its cells."""
        described = DescribedColumn(name=self.name, type=kind, role="left out", missing=missing)
        column = Column(self.name, self._whole, self.options, described=described)
        column.likely_decimal = self.likely_decimal
        return column

    @property
    def _settled_decimal(self) -> DecimalMark | None:
        reading = self.read("number")
        return None if reading.doubt else self._decimal or reading.decimal or self.likely_decimal or "."

    @cached_property
    def proposed_type(self) -> ColumnType:
        sample = Column(self.name, self.raw.drop_null()[:_SAMPLE], self.options)
        sample.likely_decimal = self.likely_decimal
        kind: ColumnType
        for kind in ("boolean", "date", "number") if sample._counts_days else ("boolean", "number", "date"):
            if kind == "boolean" and len(sample.spellings[1]) > _MOST_BOOLEAN_SPELLINGS:
                continue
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
        return self.groups_as(self.type, cells.MISSING if self.type == "category" else cells.MISSING_UNLESS_CATEGORY)

    @cached_property
    def classes(self) -> Groups:
        """Its groups as a label."""
        return self.groups if self.type == "category" else self.groups_as(self.type, cells.MISSING_AMONG_CLASSES)

    def groups_as(self, kind: ColumnType, missing: Set[str]) -> Groups:
        at, texts = self.spellings
        if kind == "number":
            numbers = np.full(len(texts), np.nan)
            numbers[at] = self.read("number").values
        spellings = cells.spell_numbers(texts, numbers) if kind == "number" else texts.to_pylist()
        meanings = cells.meanings(spellings, "boolean" if kind == "boolean" else "category")
        names: dict[str, str] = {}
        for index in np.argsort(-np.bincount(at, minlength=len(meanings)), kind="stable").tolist():
            if meanings[index] not in missing and meanings[index] not in names:
                names[meanings[index]] = cells.tidy(spellings[index])
        keys = {meaning: cells.key(name) if kind == "boolean" else meaning for meaning, name in names.items()}
        ordered = sorted(names, key=lambda meaning: natural_order(keys[meaning]))
        position = {meaning: code for code, meaning in enumerate(ordered)}
        codes = np.array([position.get(meaning, -1) for meaning in meanings], np.int32)
        return Groups(codes[at], tuple(map(names.__getitem__, ordered)), tuple(map(keys.__getitem__, ordered)))

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        if self.type != "category":
            return np.isnan(self.read(self.type).values)
        at, texts = self.spellings
        return cells.is_missing(texts, cells.MISSING)[at]

    def texts(self, count: int) -> list[str]:
        """The first cells, as the file has them."""
        return [(text or "").strip() for text in self._as_text(self.raw[:count]).to_pylist()]

    @cached_property
    def spellings(self) -> tuple[NDArray[Any], pa.Array]:
        """Per row an index into the distinct texts, so that each text is parsed once. The last is the empty one."""
        coded = pc.dictionary_encode(self.raw).combine_chunks()
        texts = pa.concat_arrays([self._as_text(coded.dictionary).fill_null(""), pa.array([""])])
        at = coded.indices.cast(pa.int32()).fill_null(len(texts) - 1).to_numpy()
        return at.astype(np.min_scalar_type(len(texts))), texts

    def _as_text(self, values: Any) -> Any:
        try:
            return values.cast(pa.string())
        except pa.ArrowException:
            raise InputError(f"Column “{self.name}” holds lists or binary data. Remove it from the file.") from None

    def _plain_numbers(self) -> Reading:
        native = pa.types.is_integer(self.raw.type) or pa.types.is_floating(self.raw.type)
        # 1.234 may be a thousand and more, which only the slow way notices.
        if native or (pa.types.is_string(self.raw.type) and (self._decimal or self.likely_decimal) == "."):
            try:
                self.raw[:_SAMPLE].cast(pa.float64(), safe=False)
                values = self.raw.cast(pa.float64(), safe=False).to_numpy()
                return Reading(values, np.zeros(len(values), bool))
            except pa.ArrowInvalid:
                pass
        return self._from_text("number")

    def _from_text(self, kind: ColumnType) -> Reading:
        at, texts = self.spellings
        found: dict[str, Any] = {}
        if kind == "boolean":
            values = np.array([cells.BOOLEANS.get(cells.key(text), np.nan) for text in texts.to_pylist()])
        elif kind == "number":
            marks = [self._decimal] if self._decimal else [".", ","]
            readings = {mark: cells.parse_numbers(texts, mark) for mark in marks}
            values, found["decimal"], example = _likelier(readings, texts, at, self.likely_decimal)
            if example:
                found["doubt"] = f"“{example}” in column “{self.name}” can be read two ways. Choose the decimal mark."
        elif self._date_forms is not None:
            values, found["date_forms"] = cells.parse_dates(texts, self._date_forms), self._date_forms
        else:
            orders = [True, False] if self.options.day_first is None else [self.options.day_first]
            dotted = pc.match_substring_regex(texts, r"^\s*\d\d?\.\d\d?\.").to_numpy(False)[at].sum()
            serials = self._chosen_type == "date" or self._named_like_date
            dates = {order: cells.find_dates(texts, order, serials=serials) for order in orders}
            days = {order: dates[order][0] for order in orders}
            values, found["day_first"], example = _likelier(days, texts, at, True if dotted >= CONVINCING else None)
            if example:
                found["doubt"] = f"“{example}” in column “{self.name}” can be read two ways. Choose the date order."
            else:
                found["date_forms"] = dates.get(found["day_first"], dates[orders[0]])[1]
        return Reading(
            values[at], (np.isnan(values) & ~cells.is_missing(texts, cells.MISSING_UNLESS_CATEGORY))[at], **found
        )


def _likelier(
    readings: Mapping[Any, Floats], texts: pa.Array, at: NDArray[Any], likely: Any
) -> tuple[Floats, Any, str]:
    """The reading that explains more rows, the choice behind it if that mattered, and a cell left in doubt."""
    choices = list(readings.items())
    (first, one), (second, other) = choices[0], choices[-1]
    differing = (one != other) & ~(np.isnan(one) & np.isnan(other))
    if not differing.any():
        return one, None, ""
    two_ways = differing & ~np.isnan(one) & ~np.isnan(other)
    lead = int(np.isnan(other)[at].sum() - np.isnan(one)[at].sum())
    if lead and (favoured := first if lead > 0 else second) != likely:
        likely = favoured if abs(lead) >= CONVINCING or not two_ways.any() else None
    if likely is None:
        return one, None, texts[np.argmax(two_ways if two_ways.any() else differing)].as_py().strip()
    return readings[likely], likely, ""


def natural_order(key: str) -> tuple[bool, float, str]:
    is_number = _DECIMAL.fullmatch(key)
    return not is_number, float(key) if is_number else 0.0, key
