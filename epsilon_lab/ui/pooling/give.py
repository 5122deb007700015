"""Make a release, and see what it costs."""

import streamlit as st

from epsilon_lab.engine.aggregation.desk import MakeOffer, Outbox, Tray, hand_out
from epsilon_lab.engine.aggregation.files import as_file
from epsilon_lab.engine.aggregation.release import Privacy, Release, digest
from epsilon_lab.engine.aggregation.verdict import guarantee
from epsilon_lab.engine.errors import OverBudgetError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.ledger import words
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.phrases import counted
from epsilon_lab.ui import choices
from epsilon_lab.ui.jobs import follow, is_running
from epsilon_lab.ui.page import go_to
from epsilon_lab.ui.pooling.client import Client, client_section
from epsilon_lab.ui.pooling.controls import epsilon_control, mechanism_control
from epsilon_lab.ui.pooling.steps import next_button
from epsilon_lab.ui.pooling.table import QUESTION_WIDTH, download
from epsilon_lab.ui.shipping.ledger import show_standing
from epsilon_lab.ui.text import plain

_WHAT = (
    "A release is a small model of your table, with noise in it: the smaller epsilon (ε), the more noise. It "
    "is all that you send to the other clients."
)


def give_view(lab: Lab) -> tuple[str, str]:
    """Draws the view, and returns the page's first sentence with its aside."""
    if isinstance(client := client_section(lab), str):
        return client, _WHAT
    st.subheader("Your release", anchor=False)
    with choices.resettable(), st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        with st.container(width=QUESTION_WIDTH):
            epsilon = epsilon_control("Epsilon (ε) of the release", "pool_spend", 1.0)
        with st.popover("Advanced", type="tertiary"):
            privacy = Privacy.from_user(epsilon=epsilon, mechanism=mechanism_control("pool_release"))
    listing, outbox = st.container(), Outbox(digest=client.check.subject)
    with st.container(horizontal=True):
        if again := outbox in lab:
            next_button("get")
        _make(lab, client, privacy, again=again)
    standing, made = Book.of(lab).standing(client.card.marks), (lab.get(outbox) or Tray()).releases
    units = {entry.release: entry.unit for entry in Book.of(lab).read().entries}
    with listing:
        for at, (name, release) in enumerate(reversed(made.items())):
            _download(name, release, units.get(digest(release), "row"), client, newest=not at)
    st.subheader("In the ledger", anchor=False)
    show_standing(standing)
    if st.button("Open the ledger", type="tertiary", icon=":material/arrow_forward:"):
        go_to("Models", view="ledger")
    if made:
        ready = f"Your release at ε = {next(reversed(made.values())).epsilon:g} is ready to send to the other clients."
        return ready, f"{words.spent(standing)} Downloading it again spends nothing."
    people = counted(client.card.rows, *(("person", "people") if client.check.person else ("row",)))
    return f"A release of these {people} will spend ε = {privacy.epsilon:g}.", f"{_WHAT} {words.spent(standing)}"


def _make(lab: Lab, client: Client, privacy: Privacy, *, again: bool) -> None:
    key, button = f"offer-{client.check.subject}", st.container(width="content")

    def start() -> None:
        st.session_state[key] = MakeOffer(**client.task_fields, title=client.file.receipt.name, privacy=privacy)

    task: MakeOffer | None = st.session_state.get(key)
    if task and follow(lab, [task], "Making the release", key="pool-offer", start="at once"):
        del st.session_state[key]
        try:
            hand_out(lab, task)
            st.rerun()
        except OverBudgetError as refusal:
            st.error(plain(str(refusal)))
    button.button(
        f"Make {'another' if again else 'a'} release, spending ε = {privacy.epsilon:g}",
        type="secondary" if again else "primary",
        help="Each release has fresh noise, and is entered in the ledger for good.",
        disabled=bool(task and is_running(lab, task)),
        on_click=start,
    )


def _download(name: str, release: Release, unit: str, client: Client, *, newest: bool) -> None:
    said = f"It protects each {unit} with ε = {release.epsilon:g}."
    if release.public != client.schema:
        said += " It was made with an earlier description, so it cannot be pooled with this one's releases."
    with st.container(horizontal=True, vertical_alignment="center"):
        title = "Download the release" if newest else "Download an earlier one"
        download(title, lambda: as_file(release), name)
        st.caption(plain(said), help=guarantee(release.mechanism, release.epsilon, release.delta, unit))
