"""A user's table on the Pooling page: choosing it, the questions about its columns, and what is made from it."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal

import streamlit as st

from epsilon_lab.engine.aggregation.sources import SavedSchema
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.phrases import listed
from epsilon_lab.engine.tables.inspection import Preview
from epsilon_lab.engine.tables.stored import saved_datasets
from epsilon_lab.engine.tables.uploads import UploadReceipt
from epsilon_lab.ui import choices
from epsilon_lab.ui.choices import bound
from epsilon_lab.ui.text import plain
from epsilon_lab.ui.upload import OpenFile, file_control

QUESTION_WIDTH = 240  # Pixels.
_NO_COLUMN = "(no column)"
_ANSWERS = ("saved", "label", "client", "person", "shared", "drop")


def choose_table(lab: Lab, name: str, prompt: str) -> OpenFile | None:
    """An upload, a saved table, or a file that was pooled before. The choice `name` holds its hash."""
    saved = {source.identity: (title, source) for title, source in saved_datasets(lab).items()}
    if file := file_control(lab, name, prompt):
        if chosen := saved.get(choices.get(_about(name, "saved")) or ""):
            return file._replace(options=file.options.replace(description=chosen[1].options.description))
        return file
    choices.choose(**{_about(name, answer): None for answer in _ANSWERS})
    titles = {key: title for key, (title, _) in saved.items()}
    pooled = {key.split("/")[1] for key in lab.store.keys(SavedSchema)} - {each.subject for _, each in saved.values()}
    for digest in sorted(pooled):
        if receipt := lab.get(UploadReceipt(digest=digest)):
            titles[digest] = receipt.name + f" ({digest[:4]})" * (receipt.name in titles.values())
    title, placeholder = "Or choose a saved table", "Choose a table"
    if titles and (
        key := st.selectbox(title, list(titles), None, titles.__getitem__, f"saved-{name}", placeholder=placeholder)
    ):
        digest = saved[key][1].subject if key in saved else key
        choices.choose(**{name: digest, _about(name, "saved"): key})
        if key in saved and (file := file_control(lab, name, prompt)):
            file.read_as(saved[key][1].options)
        st.rerun()
    return None


def label_control(file: OpenFile, preview: Preview) -> str | None:
    described = file.options.description
    proposed = described.label if described else preview.label
    return column_control(file, preview, "label", "Column to predict", proposed, "An outcome such as yes or no.")


def person_control(file: OpenFile, preview: Preview, besides: Collection[str | None]) -> str | None:
    """None while it is in doubt, and "" for no column."""
    described = file.options.description
    known = described.person if described else preview.person
    doubts = [] if described else [name for name in preview.people_in_doubt if name not in besides]
    likely = known if known and known not in besides else None if doubts else _NO_COLUMN
    help = "Epsilon protects a person only if their rows are known. Each person's first row is kept."
    person = column_control(file, preview, "person", "Person column", likely, help, unset="None: a row is a person")
    if person is None:
        st.warning(plain(f"Say who is a person: {listed(doubts)} may name people who have several rows."))
    return person


def column_control(
    file: OpenFile, preview: Preview, answer: str, title: str, proposed: str | None, help: str, unset: str = ""
) -> str | None:
    """None until there is an answer. With `unset`, "" is one too."""
    name, options = _about(file.choice, answer), [_NO_COLUMN] * bool(unset) + _names(preview)
    value = next((each for each in (choices.get(name), proposed) if each in options), None)
    st.selectbox(
        title,
        options,
        format_func=lambda each: unset if each == _NO_COLUMN else each,
        placeholder="Choose a column",
        help=help,
        **bound(name, value, options),
    )
    return "" if value == _NO_COLUMN else value


def drop_control(file: OpenFile, preview: Preview) -> list[str]:
    # The address holds their positions, as a name may contain any separator.
    name, names = _about(file.choice, "drop"), _names(preview)
    drop = [column for at, column in enumerate(names) if str(at) in (choices.get(name) or "").split("-")]

    def save(dropped: Sequence[str]) -> None:
        choices.choose(**{name: "-".join(str(names.index(column)) for column in dropped)})

    st.multiselect("Leave out", names, placeholder="No column", **choices.showing(name, drop, save))
    return drop


def download(
    title: str, content: Callable[[], bytes], name: str, *, primary: bool = False, help: str | None = None
) -> None:
    kind: Literal["primary", "secondary"] = "primary" if primary else "secondary"
    mime = "text/csv" if name.endswith(".csv") else "application/json"
    st.download_button(
        title, content, name, mime, f"{title}-{name}", help, "ignore", type=kind, icon=":material/download:"
    )


def _about(file: str, answer: str) -> str:
    """The name of a choice that is tied to the file in the choice `file`."""
    return f"{file.removesuffix('_file')}_{answer}"


def _names(preview: Preview) -> list[str]:
    return [column.name for column in preview.columns]
