"""What the text in a cell means, however it is spelt."""

import difflib
import re
import unicodedata
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from epsilon_lab.engine.data.description import SERIAL, ColumnType
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import listed

MISSING = {"", "?", "n/a", "#n/a", "nan", "null"}
# Among categories these may be real answers: NA is Namibia.
MISSING_UNLESS_CATEGORY = MISSING | {"na", "none", "nat", "-", "--", "–", "—", "."}
MISSING_AMONG_CLASSES = MISSING_UNLESS_CATEGORY - {"none"}  # As a label beside 1 and 2, None is an answer.
BOOLEANS = dict.fromkeys(["1", "true", "t", "yes", "y"], 1.0) | dict.fromkeys(["0", "false", "f", "no", "n"], 0.0)

_WHOLE_NUMBER = re.compile(r"([-+]?\d+)[.,]0{1,2}")
_UNITS = r"^[\s$€£¥]+|[\s$€£¥%]+$"
# As in -$5, and as accountants write it: ($5) or 5-.
_NEGATIVE = r"^(?:-[$€£¥](.*)|\([\s$€£¥]*([^)]*?)[\s$€£¥%]*\)|(.*\d)-)$"
_NUMBER = r"^[-+]?((\d+|[1-9]\d{0,2}(\d?(GROUP\d\d)*)(GROUP\d{3})+)(MARK\d*)?|MARK\d+)([eE][-+]?\d+)?$"
_EXAMPLES, _MOST_FORMS = 200, 100
_SERIAL_OF_1970 = 25_569
_GROUP_MARKS = {".": "[, '’]", ",": "[. '’]"}


def tidy(text: str) -> str:
    """Without stray spaces, quotation marks, a closing full stop or a whole number's ".0"."""
    if text.isascii() and text.isalnum():
        return text
    text = " ".join(unicodedata.normalize("NFC", text).replace("\0", "").replace("\ufeff", "").split())
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].strip()
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return whole[1]
    return text.removesuffix(".") or text


def key(text: str) -> str:
    """Equal for two spellings of one name or value."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def find_column(names: list[str], name: str) -> int:
    keys = [key(known) for known in names]
    for wanted in (key(name), f"column {name.strip()}"):
        if wanted in keys:
            return keys.index(wanted)
    close = [names[keys.index(known)] for known in difflib.get_close_matches(key(name), keys, 1)]
    hint = f"Did you mean “{close[0]}”?" if close else f"It has {listed(names, most=20)}."
    if keys[:2] == ["column 1", "column 2"]:
        hint = f"Its columns are numbered from 1 to {len(keys)}, as no header was found. If it has one, say so."
    raise InputError(f"The table has no column “{name}”. {hint}")


def is_missing(texts: pa.Array, marks: set[str]) -> NDArray[np.bool_]:
    lowered = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    return pc.is_in(lowered, pa.array(marks)).to_numpy(zero_copy_only=False)


def parse_numbers(texts: pa.Array, decimal: str) -> NDArray[np.float64]:
    """NaN where a text is no number with that decimal mark. Thousands marks, currency signs and % are passed over."""
    texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
    texts = pc.replace_substring_regex(pc.replace_substring_regex(texts, _UNITS, ""), _NEGATIVE, r"-\1\2\3")
    pattern = _NUMBER.replace("GROUP", _GROUP_MARKS[decimal]).replace("MARK", f"[{decimal}]")
    readable = pc.match_substring_regex(texts, pattern + "|^[-+]?(?i:inf|infinity)$")
    plain = pc.replace_substring_regex(pc.if_else(readable, texts, None), _GROUP_MARKS[decimal], "")
    return pc.replace_substring(plain, decimal, ".").cast(pa.float64()).to_numpy(zero_copy_only=False)


def spell_numbers(texts: pa.Array, numbers: NDArray[np.float64]) -> list[str]:
    """One spelling for each number. Plain digits stay, since a code may start with zeros or be too long for a float."""
    pairs = zip(texts.to_pylist(), numbers.tolist(), strict=True)
    return [text if text.strip().isdigit() or not abs(number) < 2**53 else repr(number) for text, number in pairs]


def meanings(names: Sequence[str], kind: ColumnType) -> list[str]:
    """Like `key`, but among booleans Yes is also TRUE, and among numbers 1.50 is 1.5."""
    keys = [key(name) for name in names]
    if kind == "boolean":
        return [str(int(BOOLEANS[each])) if each in BOOLEANS else each for each in keys]
    if kind == "number":
        texts = pa.array(keys, pa.string())
        return [key(text) for text in spell_numbers(texts, parse_numbers(texts, "."))]
    return keys


def parse_dates(texts: pa.Array, forms: Sequence[str]) -> NDArray[np.float64]:
    """Days since 1970, NaN where a text is no date in these forms or as 2024-01-31. Times are converted to UTC."""
    # One time with nanoseconds would make pandas drop every date that nanoseconds cannot count to.
    texts = pc.replace_substring_regex(pc.utf8_trim_whitespace(texts), r"([.,]\d{6})\d+", r"\1")
    strings, days = pd.Series(texts, dtype="str"), np.full(len(texts), np.nan)
    patterns = {SERIAL: r"^\d{5}(\.\d+)?$", "": r"^\d{4}-\d\d-\d\d"}
    for form in (*forms, ""):
        # Without a digit, pandas would read "now" and "today".
        unread = np.isnan(days) & pc.match_substring_regex(texts, patterns.get(form, r"\d")).to_numpy(False)
        if form == SERIAL:
            days[unread] = strings[unread].astype(float) - _SERIAL_OF_1970
        elif unread.any():
            try:
                dates = pd.to_datetime(strings[unread], format=form or "ISO8601", errors="coerce", utc=True)
            except (ValueError, re.error):
                raise InputError(f"“{form}” is not a date form. Write one such as %d/%m/%Y.") from None
            seconds = dates.dt.tz_localize(None).to_numpy("datetime64[s]")
            days[unread] = (seconds - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    return days


def find_dates(texts: pa.Array, day_first: bool, *, serials: bool) -> tuple[NDArray[np.float64], tuple[str, ...]]:
    """As `parse_dates`, with the forms that it takes. A form is found wherever in the column it first appears."""
    forms, days = [SERIAL] * serials, np.full(len(texts), np.nan)
    untried = np.arange(len(texts))
    while len(untried):
        examples = pd.Series(pc.utf8_trim_whitespace(texts.take(untried[:_EXAMPLES])), dtype="str")
        known = len(forms)
        forms = list(dict.fromkeys([*forms, *_date_formats(examples, day_first)]))[:_MOST_FORMS]
        if len(forms) == known and len(untried) < len(texts):
            break
        days = parse_dates(texts, forms)
        untried = untried[_EXAMPLES:][np.isnan(days[untried[_EXAMPLES:]])]
    return days, tuple(forms)


def _date_formats(examples: Any, day_first: bool) -> list[str]:
    forms: dict[str, None] = {}
    for text in examples[examples.str.fullmatch(r"\d{8}|\w+[-/. ]+\w+[-/., ]+\d.{0,30}")]:
        if re.match(r"\d{4}[-/.\d]", text):
            forms["ISO8601"] = None
        elif short := re.fullmatch(r"\d\d?([-/.])\d\d?\1\d\d( \d\d?:\d\d)?", text):
            order = ["%d", "%m", "%y"] if day_first else ["%m", "%d", "%y"]
            forms[short[1].join(order) + (" %H:%M" if short[2] else "")] = None
        else:
            with warnings.catch_warnings(action="ignore"):
                form = guess_datetime_format(text, dayfirst=day_first) or ""
            # One column has one order: pandas would swap day and month wherever only that gives a date.
            if "%d" in form and "%Y" in form and ("%m" not in form or form.startswith("%d") == day_first):
                forms[form] = None
    return list(forms)


def words_of(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold().replace("e-mail", "email")
    return re.findall(r"[^\W_]+", spaced) or [""]
