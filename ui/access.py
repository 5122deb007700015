"""Who may see a page. Without login, only a browser on this machine; with it, only the people listed."""

import functools
import importlib.util
import logging
from collections.abc import Mapping
from typing import Any, NoReturn
from urllib.parse import urlsplit

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from epsilon_lab.engine.loopback import is_loopback
from epsilon_lab.ui.text import answer, plain

_LOGIN_SETTINGS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")
# Whoever guesses it can sign a cookie in anyone's name.
_SHORTEST_COOKIE_SECRET = 32


class NotAdmittedError(Exception):
    """The page has told the visitor why, and must show nothing more."""


class _ClosedError(Exception):
    """Nobody may enter. The reason is for the server's log, not for a stranger."""


def admit() -> str | None:
    """The signed-in user's e-mail address, or None on one's own machine. Anyone else's page ends here."""
    try:
        allowed = _allowed()
    except _ClosedError as reason:
        logging.getLogger(__name__).error("Epsilon Lab is closed: %s. See docs/deployment.md.", reason)
        answer("This server is not open yet.", "Whoever runs it must set up sign-in. Its log says what is missing.")
        raise NotAdmittedError from None
    if allowed is None:
        return None
    if not st.user.get("is_logged_in"):
        answer("Sign in to Epsilon Lab.", "Colleagues who sign in here cannot see your files or results.")
        st.button("Sign in", type="primary", on_click=st.login)
        raise NotAdmittedError
    email = str(st.user.get("email") or "")
    if st.user.get("email_verified") not in (True, "true"):
        _turn_away("Your sign-in provider has not verified your e-mail address.")
    if not _is_listed(email, allowed):
        _turn_away(f"{email} is not on the list. Ask whoever runs this server to add it.")
    return email


def recheck(email: str) -> None:
    """Fragments, dialogs and callbacks run without the page's top, so they are sent back there if the list changed."""
    try:
        listed = _is_listed(email, _allowed() or [])
    except _ClosedError:
        listed = False
    if not listed:
        st.rerun()


def account(email: str) -> None:
    with st.popover("Account", type="tertiary"):
        st.caption(plain(f"Signed in as {email}"))
        st.button("Sign out", on_click=st.logout)


def _turn_away(why: str) -> NoReturn:
    answer("This account may not enter.", why)
    st.button("Sign out", on_click=st.logout)
    raise NotAdmittedError


def _is_listed(email: str, allowed: list[str]) -> bool:
    # Outside ASCII, two different addresses can have one lower case.
    name, _, domain = email.lower().partition("@")
    return email.isascii() and bool(name) and not {email.lower(), f"@{domain}"}.isdisjoint(allowed)


def _allowed() -> list[str] | None:
    """None where no login is needed. Once any is configured it applies on loopback too, for a proxy's sake."""
    login, access = _section("auth"), _section("access")
    if login is None and access is None:
        if not _is_own_machine():
            raise _ClosedError("it can be reached from other machines, and secrets.toml sets up no login")
        return None
    if missing := [name for name in _LOGIN_SETTINGS if not (login or {}).get(name)]:
        raise _ClosedError(f"[auth] in secrets.toml lacks {', '.join(missing)}")
    if len(str(st.secrets["auth"]["cookie_secret"])) < _SHORTEST_COOKIE_SECRET:
        raise _ClosedError(f"cookie_secret must be at least {_SHORTEST_COOKIE_SECRET} random characters")
    allowed = (access or {}).get("allowed")
    if not (isinstance(allowed, list) and allowed):
        raise _ClosedError('secrets.toml must list who may enter: [access] allowed = ["name@example.org"]')
    if not _can_sign_in():
        raise _ClosedError("login needs: pip install '.[login]' in a checkout")
    return [str(entry).strip().lower() for entry in allowed]


@functools.cache
def _can_sign_in() -> bool:
    return all(importlib.util.find_spec(name) for name in ("authlib", "httpx"))


def _section(name: str) -> Mapping[str, Any] | None:
    try:
        section = st.secrets.get(name)
    except StreamlitSecretNotFoundError as error:
        # Streamlit takes a file with a typing error for no file, which would turn login off.
        if error.error_id == "no-secrets-found":
            return None
        raise _ClosedError("secrets.toml cannot be read") from None
    return section if section is None or isinstance(section, Mapping) else {}


def _is_own_machine() -> bool:
    headers = st.context.headers
    host = headers.get("Host", "localhost")
    return (
        is_loopback(st.get_option("server.address"))
        and is_loopback(urlsplit(f"//{host}").hostname)
        and urlsplit(headers.get("Origin", f"//{host}")).netloc == host
        and not any(name in headers for name in _PROXY_HEADERS)
    )
