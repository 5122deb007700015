"""What matters about a table before training, and the buttons that save it."""

import streamlit as st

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


def profile_sentence(source: ImportTable, profile: Profile) -> tuple[str, str]:
    rows = counted(profile.rows, "row") + (f" of {profile.people:,} people" if profile.people else "")
    columns = counted(len(profile.description.inputs), "column")
    checks = f" Check {counted(len(profile.warnings), 'warning')} first." if profile.warnings else ""
    return (
        f"{rows} are ready to predict “{source.label}” from {columns}.{checks}",
        f"Epsilon will protect each person in “{profile.description.person}”, with all their rows."
        if profile.people
        else "Epsilon will protect each row.",
    )


def profile_section(lab: Lab, source: ImportTable, profile: Profile) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        (_amounts if profile.description.amount else _classes)(profile)
        if profile.people:
            _rows_per_person(profile)
    with right:
        st.subheader("Before you train", anchor=False, help=plain(profile.encoding))
        for warning in profile.warnings:
            st.warning(plain(warning))
        duplicates = [] if profile.duplicates else ["No row repeats another."]
        reads = f"The model reads {listed(profile.description.inputs, most=30)}."
        st.markdown("\n".join(f"- {plain(note)}" for note in (reads, *profile.notes, *duplicates)))
        _start_control(lab, source, profile)


def _start_control(lab: Lab, source: ImportTable, profile: Profile) -> None:
    units, unit = (profile.people, "people") if profile.people else (profile.rows, "rows")
    most, default = units, min(DEFAULT_TRAIN_SIZE, units // 2)
    first, second = st.columns(2)
    # Streamlit forgets a widget that is off the screen, as this one is while the table is checked again.
    kept = f"title-{source.subject}"
    title = st.session_state[kept] = first.text_input(
        "Name", st.session_state.get(kept, source.title), key=f"{kept}-input", help="How other pages list this data."
    )
    asked = f"{unit.capitalize()} to train on"
    help = "A sample is quicker. With more than half, smaller models stand in for the tests."
    usual = f"{min(source.train_size or default, most):,}"
    text = second.text_input(asked, usual, key=f"size-{source.subject}-{most}", help=help)
    size = int(typed.read(text, asked, whole=True, low=FEWEST_TRAINING_ROWS, high=most))
    left, right = st.columns(2)
    decide = left.button("Save and decide", type="primary", width="stretch", help="Find an epsilon and get a report.")
    explore = right.button("Save and explore", width="stretch", help="See usefulness and leakage at each epsilon.")
    if explore or decide:
        train_size = None if size == default else size
        source = source.confirmed(profile.description).replace(
            title=title.strip() or source.title, train_size=train_size
        )
        save_dataset(lab, source)
        choices.reset()
        st.session_state.pop(f"description-{source.subject}", None)
        go_to("Explore" if explore else "Decide", data=own_data_choice(source), train_size=train_size)
    st.caption(
        f"Saving confirms that the names of the columns{'' if profile.description.amount else ' and classes'} may be "
        "public. "
        + (f"Explore starts on {size:,} {unit}, and Decide answers for all {units:,}." if size == default else "")
    )


def _classes(profile: Profile) -> None:
    ranked = sorted(zip(profile.classes, profile.class_counts, strict=True), key=lambda pair: -pair[1])
    (largest, most), (smallest, fewest) = ranked[0], ranked[-1]
    st.subheader("Rows per class", anchor=False, help="Classes with few rows lose the most accuracy under DP.")
    sentence = f"Of {len(ranked):,} classes the smallest, “{smallest}”, has {counted(fewest, 'row')}."
    if measure_for(profile.class_counts, amount=False) == "auc":
        sentence += (
            f" Always guessing “{largest}” is right {most / profile.rows:.0%} of the time, so models are judged by "
            "how well they rank cases."
        )
    st.caption(plain(sentence))
    names = [name for name, _ in ranked]
    rows = [{"Class": name, "Rows": count} for name, count in ranked]
    _bars("Class, largest first", "Rows", names, [count for _, count in ranked], rows, key="rows-per-class")


def _amounts(profile: Profile) -> None:
    st.subheader("How the amounts are spread", anchor=False)
    st.caption("The model predicts the amount itself. Leakage is also tested in each of these ranges.")
    rows = [{"Range": name, "Rows": count} for name, count in zip(profile.classes, profile.class_counts, strict=True)]
    label = figures.label(profile.description.label)
    _bars(label, "Rows", list(profile.classes), list(profile.class_counts), rows, key="rows-per-range")


def _rows_per_person(profile: Profile) -> None:
    st.subheader("Rows per person", anchor=False)
    st.caption(
        f"People have {profile.rows / (profile.people or 1):.1f} rows on average, and at most "
        f"{profile.rows_per_person[-1][0]:,}. A person's rows stay together, and each training step uses one of them."
    )
    bands = [0] * (profile.rows_per_person[-1][0]).bit_length()
    for rows, people in profile.rows_per_person:
        bands[rows.bit_length() - 1] += people
    names = [f"{2**band:,}–{2 ** (band + 1) - 1:,}" if band else "1" for band in range(len(bands))]
    table = [{"Rows": rows, "People": people} for rows, people in profile.rows_per_person]
    _bars("Rows", "People", names, bands, table, key="rows-per-person")


def _bars(x_title: str, y_title: str, names: list[str], counts: list[int], rows: figures.Rows, *, key: str) -> None:
    places, labels = list(range(len(names))), figures.axis_labels(names)
    plot = figures.figure(x_title, y_title, height=200)
    plot.add_bar(
        x=places,
        y=counts,
        customdata=labels,
        marker={"color": figures.NEUTRAL, "line": {"width": 0}},
        hovertemplate="%{customdata}: %{y:,}<extra></extra>",
    )
    plot.update_xaxes(tickvals=places, ticktext=labels, showticklabels=len(names) <= MOST_NAMED)
    figures.show(plot.update_layout(showlegend=False), rows, key=key)
