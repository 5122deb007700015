"""Uploading a table and previewing it, with the reader's choices open to correction."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import streamlit as st

from epsilon_lab.engine.data import limits
from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Priority
from epsilon_lab.engine.phrases import counted
from epsilon_lab.engine.tables.inspection import Preview, PreviewTable
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.tables.uploads import Receipt, Upload, UploadReceipt, store_upload
from epsilon_lab.ui import choices
from epsilon_lab.ui.jobs import follow, has_failed
from epsilon_lab.ui.text import plain

_FORMATS = (
    "CSV, TSV, Excel, Parquet, Stata, SPSS, SAS, ARFF or JSON Lines, compressed or not, with up to "
    f"{limits.MOST_ROWS:,} rows and {limits.MOST_COLUMNS:,} columns. The file stays on the machine that runs this "
    "dashboard until you delete it."
)
_MOST_COLUMNS_SHOWN = 100
_USUALLY_NONE = ("skip_rows", "subheaders", "row_names")
_CHOICES: dict[str, tuple[str, str, dict[Any, str]]] = {
    "delimiter": (
        "Separator",
        "What stands between cells.",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"},
    ),
    "encoding": (
        "Encoding",
        "Change this if accented letters look wrong.",
        {
            "utf_8": "UTF-8",
            "utf_16": "UTF-16",
            "cp1252": "Western European",
            "cp1250": "Central European",
            "cp1251": "Cyrillic",
            "cp1253": "Greek",
            "cp1254": "Turkish",
            "mac_roman": "Old Mac",
            "cp932": "Japanese",
            "gb18030": "Chinese",
            "cp949": "Korean",
        },
    ),
    "skip_rows": ("Rows above the table", "A title, say.", {count: str(count) for count in range(51)}),
    "header": ("First row", "Whether it names the columns.", {True: "Column names", False: "Data"}),
    "subheaders": ("Further header rows", "With units, say.", {count: str(count) for count in range(11)}),
    "row_names": ("Row names", "Whether the header has no cell for the first column.", {True: "Yes", False: "No"}),
    "decimal": ("Decimal mark", "Whether 1,234 is more than a thousand.", {".": "Point", ",": "Comma"}),
    "day_first": ("Date order", "Whether 01/02/2024 is in February.", {True: "Day first", False: "Month first"}),
}


class OpenFile(NamedTuple):
    upload: Upload
    receipt: Receipt
    options: ReadOptions  # The user's corrections, and the description if there is one.
    choice: str

    def read_as(self, options: ReadOptions) -> None:
        """Corrections stand in the address, so that it gives the same result again. A description is too long."""
        st.session_state[f"description-{self.upload.digest}"] = options.description
        corrections = options.model_dump_json(exclude_none=True, exclude={"description"})
        choices.choose(**{_reading_choice(self.upload.digest): corrections})


def file_control(lab: Lab, name: str, prompt: str) -> OpenFile | None:
    """An uploader until there is a file, which `preview_section` shows. The choice `name` holds its hash."""
    digest = choices.get(name) or ""
    receipt = lab.get(UploadReceipt(digest=digest)) if re.fullmatch("[0-9a-f]{32}", digest) else None
    if receipt and Upload(digest=digest) in lab:
        with choices.resettable():
            options = _options(digest, receipt)
        return OpenFile(Upload(digest=digest), receipt, options, name)
    if file := st.file_uploader(prompt, key=f"uploader-{name}"):
        choices.choose(**{name: store_upload(lab, file.name, file.getvalue()).digest})
        st.rerun()
    st.caption(_FORMATS)
    return None


def _reading_choice(digest: str) -> str:
    return f"read_{digest[:8]}"


def _options(digest: str, receipt: Receipt) -> ReadOptions:
    options = getattr(receipt.datasets[-1], "options", ReadOptions()) if receipt.datasets else ReadOptions()
    description: Description | None = st.session_state.get(f"description-{digest}", options.description)
    if corrections := choices.get(_reading_choice(digest)):
        try:
            options = ReadOptions.from_user(**json.loads(corrections))
        except (ValueError, TypeError, RecursionError):
            raise InputError("The address does not say how the file is read. It may have been cut short.") from None
    return options.replace(description=description)


def preview_section(lab: Lab, file: OpenFile, *, show_rows: bool = True) -> Preview | None:
    """None while the file is being read, or if it cannot be."""
    task = PreviewTable(upload=file.upload, options=file.options)
    bar = st.container(horizontal=True, vertical_alignment="center")
    with st.container(key=f"preview-{file.choice}"):
        follow(lab, [task], "Reading the file", key=f"preview-{file.choice}", start="at once", priority=Priority.QUICK)
        if (preview := lab.get(task)) and show_rows:
            cells = {column.name: column.cells for column in preview.columns[:_MOST_COLUMNS_SHOWN]}
            st.dataframe(cells, height=118, row_height=27, hide_index=True)
    with bar:
        how = f"  \n:gray[:small[{plain(_how_it_was_read(preview))}]]" if preview else ""
        st.markdown(f"{plain(file.receipt.name)}{how}", width="stretch")
        with st.popover("Change how it is read"):
            _reading_controls(file, preview)
        st.button("Use another file", key=f"close-{file.choice}", on_click=choices.choose, kwargs={file.choice: None})
    return preview


def unread_sentence(lab: Lab, file: OpenFile) -> str:
    failed = has_failed(lab, PreviewTable(upload=file.upload, options=file.options))
    return f"{file.receipt.name} could not be read." if failed else f"Reading {file.receipt.name}."


def _how_it_was_read(preview: Preview) -> str:
    chosen = [
        f"{title}: {names.get(value, value)}"
        for field, (title, _, names) in _CHOICES.items()
        if (value := getattr(preview.options, field)) is not None and (value or field not in _USUALLY_NONE)
    ]
    sheet = [f"Sheet: {preview.options.sheet}"] if preview.options.sheet else []
    return " · ".join([counted(preview.rows, "row"), counted(len(preview.columns), "column"), *sheet, *chosen])


def _reading_controls(file: OpenFile, preview: Preview | None) -> None:
    sheets = st.session_state.setdefault(f"sheets-{file.upload.digest}", {})
    sheets.update({sheet: sheet for sheet in (preview.sheets if preview else ())})
    if len(sheets) > 1:
        _reading_control(file, "sheet", "Sheet", "By default, the largest.", sheets)
    columns = st.columns(2)
    for place, (field, choice) in enumerate(_CHOICES.items()):
        with columns[place % 2]:
            _reading_control(file, field, *choice)


def _reading_control(file: OpenFile, field: str, title: str, help: str, names: Mapping[Any, str]) -> None:
    key, value = f"reading-{file.upload.digest}", getattr(file.options, field)
    values = {"Automatic": None} | {name: option for option, name in names.items()}
    shown = "Automatic" if value is None else names.get(value, str(value))
    values[shown] = value

    def save(chosen: str) -> None:
        file.read_as(_options(file.upload.digest, file.receipt).replace(**{field: values[chosen]}))

    st.selectbox(title, list(values), help=help, **choices.showing(f"{key}-{field}", shown, save, values))
