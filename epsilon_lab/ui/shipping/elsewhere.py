"""Entering a model that other software trained, and taking such an entry back."""

from typing import Any

import streamlit as st

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.ledger import words
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.ledger.elsewhere import ASSUMED, LONGEST_NAME, OtherRun
from epsilon_lab.engine.ledger.entries import Marks
from epsilon_lab.engine.shipping.people import MarkPeople
from epsilon_lab.engine.tables.stored import saved_datasets
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.ui.jobs import follow
from epsilon_lab.ui.text import TERMS, plain

_CLAIM, _NOISE = "Its ε and delta", "Its noise, so that we work out ε"
_ROWS_EACH = "Most libraries give ε for one row. Someone with several rows is protected less."


def elsewhere_section(lab: Lab, book: Book) -> None:
    tables = saved_datasets(lab)
    left, right = st.columns(2)
    title = left.selectbox("Whose data did it learn from?", tables, None, placeholder="Not sure: count it for everyone")
    known = right.radio("What do you know of it?", (_CLAIM, _NOISE), horizontal=True)
    marks = _marks(lab, tables[title]) if title else None
    entered = len(book.read().entries)  # A new form after each entry, so that none is entered twice.
    with st.form(f"elsewhere-{entered}", border=False):
        name = st.text_input("Its name", max_chars=LONGEST_NAME)
        stated = _numbers(by_noise=known == _NOISE)
        if st.form_submit_button("Enter it", disabled=bool(title) and marks is None):
            try:
                with book.charging(OtherRun.stated(**stated).entry(name, title or "", marks)):
                    st.rerun()
            except InputError as error:
                st.error(plain(str(error)))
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


def _numbers(*, by_noise: bool) -> dict[str, float | None]:
    def number(title: str, value: float | None = None, help: str | None = None) -> float | None:
        return st.number_input(title, value=value, step=1.0, format="%g", help=help)

    with st.container(horizontal=True):
        if by_noise:
            stated = {"noise_multiplier": number("Noise multiplier", help=ASSUMED), "rows": number("Training rows")}
            stated |= {"batch_size": number("Batch size"), "epochs": number("Epochs")}
        else:
            stated = {"epsilon": number("Epsilon (ε)"), "delta": number("Delta", 1e-5, TERMS["delta"])}
        return stated | {"rows_per_person": number("Most rows of one person", 1.0, _ROWS_EACH)}
