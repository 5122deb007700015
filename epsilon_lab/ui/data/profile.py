"""What matters about a table before training, and the buttons that save it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epsilon_lab.engine.data.limits import FEWEST_TRAINING_ROWS
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.measures.gauges import measure_for
from epsilon_lab.engine.phrases import counted, listed
from epsilon_lab.engine.tables.inspection import Profile
from epsilon_lab.engine.tables.user_tables import ImportTable, save_dataset
from epsilon_lab.engine.training.recipes import DEFAULT_TRAIN_SIZE
from epsilon_lab.ui import choices, figures, typed
from epsilon_lab.ui.controls import own_data_choice
from epsilon_lab.ui.figures import MOST_NAMED
from epsilon_lab.ui.page import go_to
from epsilon_lab.ui.text import plain

_AHEAD = {"Decide": "Save and decide →", "Explore": "Save and explore"}


def profile_sentence(source: ImportTable, profile: Profile) -> tuple[str, str]:
    """Who is protected comes first: a mistake there voids the guarantee."""
    protected = (
        f"each of the {profile.people:,} people in “{profile.description.person}”, with all their rows."
        if profile.people
        else "each row. Someone who has several rows is protected less."
    )
    columns = counted(len(profile.description.inputs), "column")
    checks = f" Check {counted(len(profile.warnings), 'warning')} first." if profile.warnings else ""
    return (
        f"We will protect {protected}{checks}",
        f"{counted(profile.rows, 'row')} are ready to predict “{source.label}” from {columns}.",
    )


def profile_section(lab: Lab, source: ImportTable, profile: Profile, below: DeltaGenerator) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        (_amounts if profile.description.amount else _classes)(profile)
    with below.expander("More about this table: its name, a sample, how it was read"):
        notes, people = st.columns(2, gap="medium")
    with notes:
        named = _name_and_size(source, profile)
        duplicates = [] if profile.duplicates else ["No row repeats another."]
        st.markdown("\n".join(f"- {plain(note)}" for note in (*profile.notes, *duplicates, profile.encoding)))
    if profile.people:
        with people:
            _rows_per_person(profile)
    with right:
        st.subheader("Before you go on", anchor=False)
        for warning in profile.warnings:
            st.warning(plain(warning))
        st.markdown(plain(f"The model reads {listed(profile.description.inputs, most=30)}."))
        _save_buttons(lab, named, amount=profile.description.amount)


def _name_and_size(source: ImportTable, profile: Profile) -> ImportTable:
    """The table as it would be saved."""
    units, unit = (profile.people, "people") if profile.people else (profile.rows, "rows")
    default = min(DEFAULT_TRAIN_SIZE, units // 2)
    first, second = st.columns(2)
    # Streamlit forgets a widget that is off the screen, as this one is while the table is checked again.
    kept = f"title-{source.subject}"
    title = st.session_state[kept] = first.text_input(
        "Name", st.session_state.get(kept, source.title), key=f"{kept}-input", help="How other pages list this data."
    )
    asked = f"{unit.capitalize()} to train on"
    help = f"If this is empty, Explore starts on {default:,} {unit}, and Decide answers for all {units:,}."
    saved = f"{min(source.train_size, units):,}" if source.train_size else ""
    text = second.text_input(asked, saved, placeholder="All", key=f"size-{source.subject}-{units}", help=help)
    size = typed.optional(text, asked, whole=True, low=FEWEST_TRAINING_ROWS, high=units)
    return source.confirmed(profile.description).replace(title=title.strip() or source.title, train_size=size)


def _save_buttons(lab: Lab, source: ImportTable, *, amount: bool) -> None:
    way = choices.get("for_audit")  # Whoever checks a model of their own may have been sent here for its table.
    ahead = {"Audit": "Save and go back to the audit →"} if way else _AHEAD
    with st.container(horizontal=True):
        clicked = [
            page for page, label in ahead.items() if st.button(label, type="primary" if "→" in label else "secondary")
        ]
    st.caption(f"Saving confirms that the names of the columns{'' if amount else ' and classes'} may be public.")
    if clicked:
        save_dataset(lab, source)
        choices.reset()
        st.session_state.pop(f"description-{source.subject}", None)
        go_to(clicked[0], data=own_data_choice(source), train_size=source.train_size, view=way and "own", way=way)


def _classes(profile: Profile) -> None:
    ranked = sorted(zip(profile.classes, profile.class_counts, strict=True), key=lambda pair: -pair[1])
    (largest, most), (smallest, fewest) = ranked[0], ranked[-1]
    st.subheader("What it will predict", anchor=False, help="Rare classes lose the most accuracy to the noise.")
    sentence = f"One of {len(ranked):,} classes. The rarest, “{smallest}”, has {counted(fewest, 'row')}."
    if measure_for(profile.class_counts, amount=False) == "auc":
        sentence += (
            f" Always guessing “{largest}” is right {most / profile.rows:.0%} of the time, so models are judged by "
            "how well they tell the classes apart."
        )
    st.caption(plain(sentence))
    names = [name for name, _ in ranked]
    rows = [{"Class": name, "Rows": count} for name, count in ranked]
    _bars("Class, largest first", "Rows", names, [count for _, count in ranked], rows, key="rows-per-class")


def _amounts(profile: Profile) -> None:
    st.subheader("What it will predict", anchor=False)
    st.caption("The model predicts the amount itself. Leakage is also tested in each of these ranges.")
    rows = [{"Range": name, "Rows": count} for name, count in zip(profile.classes, profile.class_counts, strict=True)]
    label = figures.label(profile.description.label)
    _bars(label, "Rows", list(profile.classes), list(profile.class_counts), rows, key="rows-per-range")


def _rows_per_person(profile: Profile) -> None:
    st.subheader("Rows per person", anchor=False)
    st.caption(
        f"People have {profile.rows / (profile.people or 1):.1f} rows on average, and at most "
        f"{profile.rows_per_person[-1][0]:,}. Each person counts the same, however many they have."
    )
    bands = [0] * (profile.rows_per_person[-1][0]).bit_length()
    for rows, people in profile.rows_per_person:
        bands[rows.bit_length() - 1] += people
    names = [f"{2**band:,}–{2 ** (band + 1) - 1:,}" if band else "1" for band in range(len(bands))]
    table = [{"Rows": rows, "People": people} for rows, people in profile.rows_per_person]
    _bars("Rows", "People", names, bands, table, key="rows-per-person")


def _bars(x_title: str, y_title: str, names: list[str], counts: list[int], rows: figures.CsvRows, *, key: str) -> None:
    places, labels = list(range(len(names))), figures.axis_labels(names)
    plot = figures.figure(x_title, y_title, height=170)
    plot.add_bar(
        x=places,
        y=counts,
        customdata=labels,
        marker={"color": figures.NEUTRAL, "line": {"width": 0}},
        hovertemplate="%{customdata}: %{y:,}<extra></extra>",
    )
    plot.update_xaxes(tickvals=places, ticktext=labels, showticklabels=len(names) <= MOST_NAMED)
    figures.show(plot.update_layout(showlegend=False), rows, key=key)
