"""Fit the client's own model with the others' releases, and take it away."""

from collections.abc import Sequence
from pathlib import PurePath

import streamlit as st

from epsilon_lab.engine.aggregation.consensus import weight
from epsilon_lab.engine.aggregation.desk import FitOwnTable, Inbox, Outbox, Tray, receive
from epsilon_lab.engine.aggregation.exchange import Fitted, of_others
from epsilon_lab.engine.aggregation.files import as_file, fitting_together
from epsilon_lab.engine.aggregation.model import NOT_PRIVATE, PooledModel
from epsilon_lab.engine.aggregation.predictions import predictions, read_new_rows
from epsilon_lab.engine.aggregation.release import Release, digest
from epsilon_lab.engine.aggregation.verdict import PAIR_TEST, fitted_sentence
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.phrases import points
from epsilon_lab.ui import choices, figures
from epsilon_lab.ui.jobs import follow, has_failed
from epsilon_lab.ui.pooling import plots
from epsilon_lab.ui.pooling.client import Client, client_section
from epsilon_lab.ui.pooling.table import download
from epsilon_lab.ui.text import plain
from epsilon_lab.ui.upload import OpenFile, file_control, preview_section

_WHAT = (
    "The other clients' releases give your model a start, and it goes on learning from your rows. It spends nothing."
)
_WORTH = (
    "How much less often your model would pick the real case (its AUC) without that one release, with 95% intervals. "
    "Releases overlap, so these add up to less than the whole gain."
)


def get_view(lab: Lab) -> tuple[str, str]:
    """Draws the view, and returns the page's first sentence with its aside."""
    if isinstance(client := client_section(lab), str):
        return client, _WHAT
    received = _inbox(lab, client)
    theirs, notes = of_others(received, Book.of(lab).made_from(client.card.marks))
    if not theirs:
        return "Upload the other clients' releases.", " ".join([*notes, _WHAT])
    named = sorted((name, digest(release)) for name, release in fitting_together(theirs.items(), client.schema).items())
    task = FitOwnTable(**client.task_fields, releases=tuple(named))
    follow(lab, [task], "Fitting your model", key="pool-fit", start="at once")
    if (fitted := lab.get(task)) is None:
        return "Your model could not be fitted." if has_failed(lab, task) else "Fitting your model.", _WHAT
    left, right = st.columns(2, gap="medium")
    with left:
        _gives_and_gets(lab, client, fitted, list(theirs.values()))
    with right:
        _downloads(lab, client, fitted.model, task.key)
    aside = [PAIR_TEST, "“On its own” is the best model that you could build alone."] if fitted.scores else []
    return fitted_sentence(fitted.scores, len(theirs)), " ".join([*aside, *notes])


def _inbox(lab: Lab, client: Client) -> dict[str, Release]:
    inbox = Inbox(digest=client.check.subject)
    held = (lab.get(inbox) or Tray()).releases
    taken = st.session_state.setdefault("pool-releases-taken", 0)  # A new key empties the uploader.
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    chosen = bar.container() if held else bar
    with bar.popover("Add more releases") if held else bar:
        files = st.file_uploader("The other clients' releases", "json", True, f"releases-{taken}", max_upload_size=1)
    if files:
        st.session_state["pool-releases-taken"] += 1
        refusals = receive(lab, inbox, [(file.name, file.getvalue()) for file in files], client.schema)
        st.session_state[f"refused-{inbox.digest}"] = refusals
        st.rerun()
    for refusal in st.session_state.get(f"refused-{inbox.digest}", ()):
        st.error(plain(refusal))

    def keep_only(names: Sequence[str]) -> None:
        st.session_state.pop(f"refused-{inbox.digest}", None)
        lab.put(inbox, Tray(releases={name: held[name] for name in names}))

    if held:
        shown = choices.showing(f"inbox-{inbox.digest}-{taken}-{len(held)}", list(held), keep_only)
        chosen.multiselect("Releases received", list(held), **shown)
    return held


def _gives_and_gets(lab: Lab, client: Client, fitted: Fitted, theirs: Sequence[Release]) -> None:
    if fitted.worth:
        st.subheader("What each release adds for you", help=_WORTH, anchor=False)
        value, low, high = (points(end) for _, end in fitted.scores["recommended"].gain)
        st.caption(f"Together they add {value} to the percentage above. The truth probably lies from {low} to {high}.")
        rows = [{"Release": name, **figures.interval_cells("AUC added", gain)} for name, gain in fitted.worth.items()]
        figures.show(plots.worth_figure(fitted.worth), rows, key="releases")
    st.subheader("What you give", anchor=False)
    if not (made := (lab.get(Outbox(digest=client.check.subject)) or Tray()).releases):
        st.markdown("You have made no release from this table on this page. “Share your model” makes one.")
        return
    mine = weight(next(reversed(made.values())))
    share = mine / (mine + sum(map(weight, theirs)))
    part = f"{share:.0%}" if 0.01 < share < 0.99 else "under 1%" if share < 0.5 else "over 99%"
    st.markdown(
        f"By its size and ε, your release carries **{part}** of the weight "
        "when it is pooled with these. Each of the other clients sees here what it adds for them."
    )


def _downloads(lab: Lab, client: Client, model: PooledModel, fit_key: str) -> None:
    st.subheader("Your model", anchor=False)
    st.warning(NOT_PRIVATE, icon=":material/lock_open:")
    with st.container(horizontal=True):
        help = "`epsilon-lab predict` scores new rows with this file."
        download("Download the model", lambda: as_file(model), _named(client.file, "model.json"), help=help)
        download(
            "Predictions for your table",
            lambda: predictions(model, client.file.upload.read(lab, client.file.options), []),
            _named(client.file, "predictions.csv"),
        )
    rows = file_control(lab, "pool_new", "New rows to predict. They need no outcome")
    if not (rows and preview_section(lab, rows, show_rows=False)):
        return
    # Kept in the session alone: a stored result would outlive one of the two tables that it comes from.
    asked, notes = (fit_key, rows.upload, rows.options), list[str]()
    if st.session_state.get("pool-predicted", [None])[0] != asked:
        try:
            table = read_new_rows(model, lab[rows.upload].data.tobytes(), rows.options, notes)
            st.session_state["pool-predicted"] = asked, predictions(model, table, notes), notes
        except InputError as error:
            st.error(plain(str(error)))
            return
    _, content, notes = st.session_state["pool-predicted"]
    download("Predictions for the new rows", lambda: content, _named(rows, "predictions.csv"), primary=True)
    if notes:
        st.caption(plain(" ".join(notes)))


def _named(file: OpenFile, ending: str) -> str:
    return f"{PurePath(file.receipt.name).stem}-NOT-PRIVATE-{ending}"
