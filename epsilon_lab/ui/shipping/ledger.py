"""What has been spent on each set of people, the cap, and models trained elsewhere."""

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.ledger import words
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.ledger.entries import Cap
from epsilon_lab.engine.ledger.standing import Standing, entry_as_json
from epsilon_lab.engine.phrases import LEAKAGE, ceiling_points, epsilon_bound, listed
from epsilon_lab.ui import figures, tips, typed
from epsilon_lab.ui.choices import as_text
from epsilon_lab.ui.shipping.elsewhere import elsewhere_section
from epsilon_lab.ui.text import error_in_place, plain

_TOTAL = "All that was handed out on these people, counted together. It grows more slowly than the sum of the parts."
_LEFT = (
    "The most that one more table model may spend. Since totals grow slowly, it is more than the cap less the total."
)


def ledger_view(lab: Lab) -> tuple[str, str]:
    """Draws the view, and returns the page's first sentence with its aside."""
    book = Book.of(lab)
    standings, cap = book.standings(), book.read().cap
    for number, standing in enumerate(standings):
        st.subheader(
            plain(f"The people of {listed(standing.tables, 3)}" if standing.tables else "Anyone"), anchor=False
        )
        show_standing(standing)
        _entries(standing, key=f"ledger-{number + 1}")
    with st.expander("Change the cap" if cap.is_set else "Set a cap"):
        _cap_form(book, cap)
    with st.expander("Enter a model trained elsewhere"):
        elsewhere_section(lab, book)
    aside = "Every model and pooling release that leaves Epsilon Lab is entered here. Trials and attacks are not."
    if not standings:
        return "Nothing has been handed out yet, so no privacy has been spent.", aside
    most = max(standings, key=lambda each: each.total.ceiling)
    who = "the most exposed people" if standings[1:] else "these people"
    leak = f"leaks at most {ceiling_points(most.total.ceiling)} points (ε = {epsilon_bound(most.total.epsilon)})"
    return f"Together, all that was handed out on {who} {leak}.", f"{LEAKAGE} {words.remaining(most)}"


def show_standing(standing: Standing) -> None:
    total, left = standing.total, standing.left
    tiles = st.columns(4)
    tiles[0].metric(
        "Spent", f"ε = {epsilon_bound(total.epsilon)}", help=f"{tips.EPSILON} {_TOTAL} Delta is {total.delta:.2g}."
    )
    tiles[1].metric(
        "Leakage, at most", f"{ceiling_points(total.ceiling)} points", help=f"{tips.CEILING} {tips.ADVANTAGE}"
    )
    without = "Nothing" if standing.cap.is_set else "No cap"
    tiles[2].metric("Left for one more model", f"ε = {left.epsilon:g}" if left else without, help=_LEFT)
    if left:
        tiles[3].metric("That model leaks at most", f"{ceiling_points(left.ceiling)} points")
    if caveats := words.caveats(standing):
        st.caption(" ".join(caveats))


def _entries(standing: Standing, key: str) -> None:
    rows = [
        {
            "Date": f"{each.made:%d %b %Y}",
            "What": plain(words.title(each)),
            "From": plain(each.table or "any table"),
            "ε": epsilon_bound(each.epsilon),
            "Most leakage": ceiling_points(each.cost.advantage_ceiling),
            "Fingerprint": each.release[:12],
        }
        for each in reversed(standing.shown)
    ]
    st.table(rows, border="horizontal", hide_index=True, height="content" if len(rows) < 13 else 440)
    figures.download([entry_as_json(each) for each in standing.shown], key=key)


def _cap_form(book: Book, cap: Cap) -> None:
    if book.user:
        st.caption("The cap binds everyone who signs in here, so only whoever runs this server can set it.")
        return
    with st.form("cap", border=False):
        st.caption("Training or releasing is refused if it would take any set of people past either. Empty is no cap.")
        left, right = st.columns(2)
        shown = (as_text(value) if value else "" for value in (cap.advantage and 100 * cap.advantage, cap.epsilon))
        points = left.text_input("Most leakage in all, in points", next(shown), help=tips.CEILING)
        epsilon = right.text_input("Most ε in all", next(shown), help=tips.EPSILON)
        if st.form_submit_button("Save the cap"):
            with error_in_place():
                most = typed.optional(points, "The cap on leakage", low=0.01, high=100)
                advantage = most and round(most / 100, 11)
                book.set_cap(Cap.from_user(epsilon=typed.optional(epsilon, "The cap on epsilon"), advantage=advantage))
                st.rerun()
