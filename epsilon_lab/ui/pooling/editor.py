"""A form in which a schema is edited."""

import csv
import json
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epsilon_lab.engine.aggregation.files import parse_schema
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.errors import InputError
from epsilon_lab.ui import typed
from epsilon_lab.ui.choices import as_text
from epsilon_lab.ui.text import plain

_FIGURES = {"centre": "The typical value", "scale": "The spread"}
_NUMBERS: dict[str, Any] = {
    "name": st.column_config.TextColumn("Column", required=True),
    "type": st.column_config.SelectboxColumn(
        "Type",
        options=["number", "boolean", "date"],
        default="number",
        required=True,
        help="Dates are days since 1970.",
    ),
    "centre": st.column_config.TextColumn("Typical value", default="0", required=True),
    "scale": st.column_config.TextColumn(
        "Spread", default="1", required=True, help="How far from the typical value a row usually is."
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
    "values": st.column_config.TextColumn(
        "Values, with commas between",
        width="large",
        help="Put a value that has a comma in double quotes. With none listed, any value is accepted.",
    ),
}


def schema_editor(schema: Schema) -> Schema | None:
    """The edited schema, once it is saved and usable."""
    fields = schema.model_dump(mode="json")
    with st.form(f"schema-{hash(schema)}"):
        name, label, positive, rate = st.columns(4)
        fields["name"] = name.text_input("Name", schema.name)
        fields["label"] = label.text_input("Column to predict", schema.label)
        fields["positive"] = positive.text_input("Value that counts as yes", schema.positive)
        percent = rate.text_input("Share of yes, %", as_text(100 * fields["base_rate"]), help="A rough guess will do.")
        left, right = st.columns(2)
        shown = [each | {key: repr(each[key]).removesuffix(".0") for key in _FIGURES} for each in fields["numbers"]]
        numbers = _grid(left, "Numbers", shown, _NUMBERS)
        shown = [each | {"values": ", ".join(map(_quoted, each["values"]))} for each in fields["categories"]]
        categories = _grid(right, "Categories", shown, _CATEGORIES)
        if not st.form_submit_button("Save the changes", help="The download holds only what has been saved."):
            return None
    try:
        fields["base_rate"] = float(as_text(typed.read(percent, "The share of yes", low=1e-6, high=99.99) / 100))
        fields["numbers"] = [
            each | {key: typed.read(each[key], f"{title} of “{each['name']}”") for key, title in _FIGURES.items()}
            for each in numbers
        ]
        fields["categories"] = [each | {"values": _values(each["values"])} for each in categories]
        return parse_schema(json.dumps(fields).encode(), schema.name)
    except InputError as error:
        st.error(plain(str(error)))
        return None


def _grid(place: DeltaGenerator, title: str, rows: list[dict[str, Any]], config: dict[str, Any]) -> list[Any]:
    place.markdown(f"**{title}**")
    given = pd.DataFrame(rows, columns=list(config))
    edited = place.data_editor(
        given, column_config=config, num_rows="dynamic", hide_index=True, height=280, row_height=30
    )
    return edited.fillna("").to_dict("records")


def _quoted(value: str) -> str:
    return '"' + value.replace('"', '""') + '"' if "," in value or '"' in value else value


def _values(text: str) -> list[str]:
    return [
        value.strip()
        for line in csv.reader(text.splitlines(), skipinitialspace=True)
        for value in line
        if value.strip()
    ]
