"""The door of every page: what a visitor sees before signing in, or on being turned away."""

import streamlit as st
from starlette.requests import HTTPConnection
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from epsilon_lab.ui import admission, gate
from epsilon_lab.ui.admission import Claims
from epsilon_lab.ui.text import answer, plain


class NotAdmittedError(Exception):
    """The page has told the visitor why, and must show nothing more."""


def admit() -> Claims | None:
    """What the provider said of the signed-in user, or None for the owner. Anyone else's page ends here."""
    if (connection := _connection()) is None:
        raise NotAdmittedError
    # Under a plain `streamlit run` there is no earlier chance, so this connection may not have passed the gate.
    if gate.install(connection.app):
        gate.show_private_link()
    try:
        if (team := admission.team()) is None:
            admission.require_owner(connection)
            return None
    except admission.RefusedError as refusal:
        answer(*refusal.args)
        raise NotAdmittedError from None
    if not st.user.get("is_logged_in"):
        answer("Sign in to Epsilon Lab.", "Colleagues who sign in here cannot see your files or results.")
        st.button("Sign in", type="primary", on_click=st.login)
        raise NotAdmittedError
    if why := team.objection(st.user):
        answer("This account may not enter.", why)
        st.button("Sign out", on_click=st.logout)
        raise NotAdmittedError
    return dict(st.user)


def recheck(user: Claims) -> None:
    """Fragments, dialogs and callbacks run without the page's top, so they are sent back there if the list changed."""
    try:
        welcome = (team := admission.team()) and not team.objection(user)
    except admission.RefusedError:
        welcome = False
    if not welcome:
        st.rerun()


def account(email: str) -> None:
    with st.popover("Account", type="tertiary"):
        st.caption(plain(f"Signed in as {email}"))
        st.button("Sign out", on_click=st.logout)


def _connection() -> HTTPConnection | None:
    """This tab's WebSocket, or None if it has gone. `st.context` leaves out the client's port."""
    context = get_script_run_ctx()
    client = context and runtime.get_instance().get_client(context.session_id)
    return getattr(client, "_websocket", None)
