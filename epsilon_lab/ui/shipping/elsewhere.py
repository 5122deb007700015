"""Entering a model that other software trained, and taking such an entry back."""

from typing import Any, NamedTuple

import streamlit as st

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.ledger import words
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.ledger.elsewhere import ASSUMED, LONGEST_NAME, OtherRun
from epsilon_lab.engine.ledger.entries import Marks
from epsilon_lab.engine.shipping.people import MarkPeople
from epsilon_lab.engine.tables.stored import saved_datasets
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.ui import tips, typed
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.text import error_in_place, plain


class _Number(NamedTuple):
    title: str
    usual: str = ""
    help: str | None = None
    whole: bool = False


_ROWS_EACH = _Number(
    "Most rows of one person", "1", "Most libraries give ε for one row. Someone with several is protected less.", True
)
_ASKED = {
    "Its ε and delta": {
        "epsilon": _Number("Epsilon"),
        "delta": _Number("Delta", "0.00001", tips.DELTA),
        "rows_per_person": _ROWS_EACH,
    },
    "Its noise, so that we work out ε": {
        "noise_multiplier": _Number("Noise multiplier", help=ASSUMED),
        "rows": _Number("Training rows", whole=True),
        "batch_size": _Number("Batch size", whole=True),
        "epochs": _Number("Epochs", whole=True),
        "rows_per_person": _ROWS_EACH,
    },
}


def elsewhere_section(lab: Lab, book: Book) -> None:
    tables = saved_datasets(lab)
    left, right = st.columns(2)
    title = left.selectbox("Whose data did it learn from?", tables, None, placeholder="Not sure: count it for everyone")
    known = right.radio("What do you know of it?", _ASKED, horizontal=True)
    marks = _marks(lab, tables[title]) if title else None
    entered = len(book.read().entries)  # A new form after each entry, so that none is entered twice.
    with st.form(f"elsewhere-{entered}", border=False):
        name = st.text_input("Its name", max_chars=LONGEST_NAME)
        with st.container(horizontal=True):
            texts = {
                field: st.text_input(each.title, each.usual, help=each.help) for field, each in _ASKED[known].items()
            }
        if st.form_submit_button("Enter it", disabled=bool(title) and marks is None):
            with error_in_place():
                stated = {
                    field: typed.optional(texts[field], each.title, whole=each.whole)
                    for field, each in _ASKED[known].items()
                }
                with book.charging(OtherRun.stated(**stated).entry(name, title or "", marks)):
                    st.rerun()
    for entry in book.read().entries:
        if entry.kind == "elsewhere" and entry.user == book.user:
            label = plain(f"Remove “{words.title(entry)}”")
            st.button(label, key=f"remove-{entry.release}", type="tertiary", on_click=book.withdraw, args=(entry,))


def _marks(lab: Lab, source: ImportTable) -> Marks | None:
    def result(task: Any) -> Any:
        follow(lab, [task], "Reading the table", key=type(task).__name__, start="at once", priority=Priority.QUICK)
        return lab.get(task)

    card = result(Describe(source=source))
    return card and result(MarkPeople.of(card))
