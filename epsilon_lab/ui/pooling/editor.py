"""A form in which a schema is edited."""

import json
from typing import Any

import pandas as pd
import streamlit as st

from epsilon_lab.engine.aggregation.files import parse_schema
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.errors import InputError
from epsilon_lab.ui.text import plain

_NUMBERS: dict[str, Any] = {
    "name": st.column_config.TextColumn("Column", required=True),
    "type": st.column_config.SelectboxColumn(
        "Type",
        options=["number", "boolean", "date"],
        default="number",
        required=True,
        help="Dates are days since 1970.",
    ),
    "centre": st.column_config.NumberColumn("Typical value", default=0.0, required=True, format="%g"),
    "scale": st.column_config.NumberColumn(
        "Spread", default=1.0, required=True, format="%g", help="How far from the typical value a row usually is."
    ),
    "log": st.column_config.CheckboxColumn(
        "Log scale",
        default=False,
        help="For amounts with a long tail. The two figures are then logarithms: 3 stands for 10, 5.3 for 100 and 7.6 "
        "for 1,000.",
    ),
}
_CATEGORIES: dict[str, Any] = {
    "name": st.column_config.TextColumn("Column", required=True),
    "values": st.column_config.ListColumn("Values", width="large", help="With none listed, any value is accepted."),
}


def schema_editor(schema: Schema) -> Schema | None:
    """The edited schema, once it is saved and usable."""
    fields = schema.model_dump(mode="json")
    with st.form(f"schema-{hash(schema)}"):
        name, label, positive, rate = st.columns(4)
        fields["name"] = name.text_input("Name", schema.name)
        fields["label"] = label.text_input("Column to predict", schema.label)
        fields["positive"] = positive.text_input("Value that counts as yes", schema.positive)
        percent = rate.number_input(
            "Share of yes, %", 0.0, 100.0, 100 * fields["base_rate"], 1.0, "%g", help="A rough guess is enough."
        )
        fields["base_rate"] = float(f"{percent / 100:.14g}")
        kinds = {"numbers": _NUMBERS, "categories": _CATEGORIES}
        for place, (kind, config) in zip(st.columns(2), kinds.items(), strict=True):
            place.markdown(f"**{kind.capitalize()}**")
            given = pd.DataFrame(fields[kind], columns=list(config))
            edited = place.data_editor(
                given, column_config=config, num_rows="dynamic", hide_index=True, height=280, row_height=30
            )
            fields[kind] = edited.to_dict("records")
        if not st.form_submit_button("Save the changes", help="The download holds only what has been saved."):
            return None
    for column in fields["categories"]:
        column["values"] = list(column["values"]) if pd.api.types.is_list_like(column["values"]) else []
    try:
        return parse_schema(json.dumps(fields).encode(), schema.name)
    except InputError as error:
        st.error(plain(str(error)))
        return None
