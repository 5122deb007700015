"""The client's own table, with which giving and getting both begin."""

from typing import Any, NamedTuple

import streamlit as st

from epsilon_lab.engine.aggregation.desk import CheckOwnTable, OwnCard
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.ui.jobs import follow, has_failed
from epsilon_lab.ui.pooling import description
from epsilon_lab.ui.pooling.steps import next_button
from epsilon_lab.ui.pooling.table import QUESTION_WIDTH, choose_table, person_control
from epsilon_lab.ui.text import plain
from epsilon_lab.ui.upload import OpenFile, preview_section, unread_sentence


class Client(NamedTuple):
    file: OpenFile
    check: CheckOwnTable
    card: OwnCard

    @property
    def schema(self) -> Schema:
        return self.check.public

    @property
    def task_fields(self) -> dict[str, Any]:
        return dict(self.check)


def client_section(lab: Lab) -> Client | str:
    """Or, until the table has been read under the shared description, a sentence on what is missing."""
    file = choose_table(lab, description.OWN_TABLE, "Your own table. It never leaves this machine")
    if file is None:
        return "Upload your own table."
    if (preview := preview_section(lab, file, show_rows=False)) is None:
        return unread_sentence(lab, file)
    if (schema := description.current(lab)) is None:
        next_button("agree")
        return "This table has no shared description yet."
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=QUESTION_WIDTH):
            besides = [schema.label, *(column.name for column in schema.columns)]
            person = person_control(file, preview, besides=besides)
        remarks = st.empty()
    if person is None:
        return "Say who is a person in this table."
    check = CheckOwnTable(upload=file.upload, options=file.options, public=schema, person=person or None)
    follow(lab, [check], "Checking the table", key="pool-check", start="at once", priority=Priority.QUICK)
    if (card := lab.get(check)) is None:
        return "This table does not fit the shared description." if has_failed(lab, check) else "Checking the table."
    remarks.caption(plain(" ".join([f"The table is read by the shared description “{schema.name}”.", *card.notes])))
    return Client(file, check, card)
