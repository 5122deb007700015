"""`tables/rows.py` in ONNX: from a table's columns to its numbers, flags and category slots."""

import sys
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.data.description import DescribedColumn, Description
from epsilon_lab.engine.shipping.onnx_graph import Graph, Value
from epsilon_lab.engine.shipping.onnx_hash import digest
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.rows import (
    MONTHS,
    cell_digest,
    hashed_parts,
    hashed_text,
    months_of,
    ordered_inputs,
    slot_of,
)

_BYTES_PER_LETTER = 7
_DAYS_IN_400_YEARS = 146_097  # After which the calendar repeats.
_WHOLE_NUMBER = r'[\s"]*[-+]?\d+[.,]0{1,2}[\s"]*'


class Cells(NamedTuple):
    """Each value is [rows], and they stand in the order of a `Dataset`'s columns."""

    numbers: list[Value]  # float64, NaN where missing.
    flags: list[Value]  # 0 for no, 1 for missing and 2 for yes.
    slots: list[Value]


def read_cells(graph: Graph, description: Description, width: int) -> Cells:
    """Adds the graph's inputs: numbers, and dates as days, are float64. All else is text."""
    types = {"number": np.float64, "date": np.float64, "category": object, "boolean": object}
    given = {
        each: graph.Reshape(graph.input(types[each.type], ["rows", 1], each.name), [-1])
        for each in description.columns
        if each.role == "input"
    }
    columns = ordered_inputs(description)
    amounts = {each: _amounts(graph, each, given[each]) for each in columns if each.type in ("number", "date")}
    worded = [each for each in columns if each not in amounts]
    codes = dict(zip(worded, _codes(graph, worded, [given[each] for each in worded], width), strict=True))
    slots = []
    for part in hashed_parts(description):
        if part.column in codes:
            slots.append(codes[part.column])
            continue
        days, period = amounts[part.column], _DAYS_IN_400_YEARS if part.values == MONTHS else len(part.values)
        by_value = np.array([slot_of(part.name, value, width) for value in (*part.values, "")])
        by_day = months_of(np.arange(period)) if part.values == MONTHS else np.arange(period)
        day = graph.Mod(graph.cast(graph.Floor(days), np.int64), period)
        value = graph.cast(graph.Gather(by_day.astype(np.int8), day), np.int64)
        slots.append(graph.Gather(by_value, graph.Where(graph.IsNaN(days), -1, value)))
    numbers = [graph.Sub(values, float(each.offset)) for each, values in amounts.items()]
    return Cells(numbers, [codes[each] for each in worded if each.type == "boolean"], slots)


def _amounts(graph: Graph, column: DescribedColumn, values: Value) -> Value:
    for meaning in cells.meanings(column.missing, "number") if column.type == "number" else ():
        try:
            values = graph.Where(graph.Equal(values, float(meaning)), np.nan, values)
        except ValueError:
            continue  # A word, which cannot arrive as a number.
    return values


def _codes(graph: Graph, columns: Sequence[DescribedColumn], texts: Sequence[Value], width: int) -> list[Value]:
    """A category's slot, or a flag's level. The distinct texts of all columns are hashed together."""
    if not columns:
        return []
    distinct, _, positions = zip(*(graph.Unique(each, sorted=0, outputs=3) for each in texts), strict=True)
    counts = [graph.Shape(each) for each in distinct]
    names = [hashed_text(cells.key(each.name), "") for each in columns]
    openings = np.array([[*name, *[-1] * (max(map(len, names)) - len(name))] for name in names])
    whose = graph.Concat(*(graph.Expand(at, count) for at, count in enumerate(counts)), axis=0)
    hashes = digest(
        graph, graph.Concat(graph.Gather(openings, whose), _keys(graph, graph.Concat(*distinct, axis=0)), axis=1)
    )
    by_column = graph.Split(hashes, graph.Concat(*counts, axis=0), outputs=len(columns))
    codes = [_code(graph, column, each, width) for column, each in zip(columns, by_column, strict=True)]
    return list(map(graph.Gather, codes, positions))


def _code(graph: Graph, column: DescribedColumn, hashes: Value, width: int) -> Value:
    name, marks = cells.key(column.name), set(map(cells.key, column.missing))

    def look_up(codes: dict[str, int], default: int) -> Value:
        keys = [int.from_bytes(cell_digest(name, text), "little", signed=True) for text in codes]
        signed = graph.cast(hashes, np.int64)
        return graph.LabelEncoder(signed, keys_int64s=keys, values_int64s=[*codes.values()], default_int64=default)

    if column.type == "boolean":
        return look_up({text: int(2 * value) for text, value in cells.BOOLEANS.items() if text not in marks}, 1)
    # The slot is the digest's bytes, read with the highest first, modulo the width.
    shifted = graph.BitShift(graph.Unsqueeze(hashes, [1]), np.arange(0, 64, 8, dtype=np.uint64), direction="RIGHT")
    digits = graph.cast(graph.BitwiseAnd(shifted, np.uint64(255)), np.int64)
    slots = graph.Mod(graph.MatMul(digits, np.array([pow(256, 7 - at, width) for at in range(8)])), width)
    missing = look_up(dict.fromkeys(sorted(cells.MISSING | marks), slot_of(name, "", width)), -1)
    return graph.Where(graph.Less(missing, 0), slots, missing)


def _keys(graph: Graph, texts: Value) -> Value:
    """`cells.key` of each text, as its UTF-8 bytes with -1 in the gaps."""
    letters = graph.Tokenizer(graph.StringConcat(texts, " "), mark=0, mincharnum=1, pad_value="", separators=[""])
    folded = _folded_letters()
    codes = graph.LabelEncoder(letters, keys_strings=list(folded), values_int64s=[*folded.values()], default_int64=0)

    def counts() -> tuple[Value, Value]:
        """How many letters, spaces aside, stand up to each place and from it on."""
        solid = graph.cast(graph.Not(graph.Or(graph.Equal(codes, 0), is_("\x20"))), np.int64)
        return graph.CumSum(solid, 1), graph.CumSum(solid, 1, reverse=1)

    def is_(letter: str) -> Value:
        return graph.Equal(codes, ord(letter))

    def matches(pattern: str) -> Value:
        return graph.Unsqueeze(graph.RegexFullMatch(texts, pattern=pattern), [1])

    before, after = counts()
    at_an_end = graph.Or(graph.Equal(before, 1), graph.Equal(after, 1))
    codes = graph.Where(graph.And(matches(r'(?s)\s*".*"\s*'), graph.And(at_an_end, is_('"'))), 0, codes)
    before, after = counts()
    outside = graph.Equal(graph.Mul(before, after), 0)
    repeated = graph.And(is_(" "), graph.Equal(graph.Pad(codes, [0, 1, 0, -1]), ord(" ")))
    closing_stop = graph.And(is_("."), graph.And(graph.Equal(after, 1), graph.Greater(before, 1)))
    past_mark = graph.Greater(graph.CumSum(graph.cast(graph.Or(is_("."), is_(",")), np.int64), 1), 0)
    decimals = graph.And(matches(_WHOLE_NUMBER), past_mark)
    codes = graph.Where(graph.Or(graph.Or(outside, repeated), graph.Or(closing_stop, decimals)), 0, codes)

    unpacked = graph.Mod(graph.Div(graph.Unsqueeze(codes, [2]), 256 ** np.arange(_BYTES_PER_LETTER)), 256)
    return graph.Flatten(graph.Where(graph.Equal(unpacked, 0), -1, unpacked))


@cache
def _folded_letters() -> dict[str, int]:
    """Each letter's part of a key: its bytes, as a little-endian number. ONNX has no operator that gives them."""
    folded = {}
    for letter in map(chr, range(1, sys.maxunicode + 1)):
        if unicodedata.category(letter) not in ("Cn", "Co", "Cs") and letter != "\ufeff":
            key = b" " if letter.isspace() else unicodedata.normalize("NFKC", letter).casefold().encode()
            folded[letter] = int.from_bytes(key[:_BYTES_PER_LETTER], "little")
    return folded
