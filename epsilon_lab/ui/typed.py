"""Numbers as people type them. Streamlit's own box turns 7,5 into 75, and shows a value that it has refused."""

import math
import re
from typing import NamedTuple

import streamlit as st

from epsilon_lab.engine.errors import InputError, shortened
from epsilon_lab.ui import choices

_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,. '’\xa0]\d{3})+")


def read(text: str, title: str, *, whole: bool = False, low: float = -math.inf, high: float = math.inf) -> float:
    """A comma or a point marks decimals, or in a whole number thousands."""
    text = text.strip().removesuffix("%").strip()
    refusal = f"{title} cannot be “{shortened(text)}”:"
    if _THOUSANDS.fullmatch(text) and whole:
        text = re.sub(r"\D", "", text)
    elif re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InputError(
            f"{refusal} that can be read two ways. Write {text.replace(',', '')} or {text.replace(',', '.')}."
        )
    try:
        value = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = math.nan
    if not (math.isfinite(value) and low <= value <= high) or (whole and value % 1):
        within = f" from {low:,.12g} to {high:,.12g}" if high < math.inf else ""
        raise InputError(f"{refusal} it should be a {'whole ' * whole}number{within}.")
    return int(value) if whole else value


def optional(
    text: str, title: str, *, whole: bool = False, low: float = -math.inf, high: float = math.inf
) -> float | None:
    return read(text, title, whole=whole, low=low, high=high) if text.strip() else None


class Box(NamedTuple):
    """A number that is bound to a choice, and can be read on a screen that does not show it."""

    name: str
    label: str
    default: float
    help: str
    low: float
    high: float
    whole: bool = False

    @property
    def text(self) -> str:
        return choices.get(self.name) or choices.as_text(self.default)

    def draw(self) -> None:
        st.text_input(self.label, help=self.help, **choices.bound(self.name, self.text))

    def read(self) -> float:
        return read(self.text, self.label.partition(",")[0], whole=self.whole, low=self.low, high=self.high)


def box(name: str, label: str, default: float, *, help: str, low: float, high: float, whole: bool = False) -> float:
    """It is drawn before it is read, so that a bad value can be corrected where it stands."""
    shown = Box(name, label, default, help, low, high, whole)
    shown.draw()
    return shown.read()
