"""Who may enter. Without login, only the account that started the server; with it, only the people listed."""

import functools
import importlib.util
import logging
import os
import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import streamlit as st
from starlette.requests import HTTPConnection
from streamlit.errors import StreamlitSecretNotFoundError

from epsilon_lab.engine import loopback
from epsilon_lab.engine.loopback import is_loopback

_LOGIN_SETTINGS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")
# Whoever guesses it can sign a cookie in anyone's name.
_SHORTEST_COOKIE_SECRET = 32

# Stands in for the owner's account where the system cannot tell who is connecting.
TOKEN = secrets.token_urlsafe()

Claims = Mapping[str, Any]


class RefusedError(Exception):
    """Its two arguments, a sentence and what to do, are for the visitor."""


class ClosedError(RefusedError):
    """Nobody may enter. The reason is for the server's log, not for a stranger."""

    def __init__(self, reason: str) -> None:
        logging.getLogger(__name__).error("Epsilon Lab is closed: %s. See docs/deployment.md.", reason)
        super().__init__(
            "This server is not open yet.", "Whoever runs it must set up sign-in. Its log says what is missing."
        )


class Team(NamedTuple):
    allowed: list[str]
    trusted_issuer: str | None

    def objection(self, claims: Claims) -> str | None:
        """Why this signed-in user may not enter."""
        if not (email := str(claims.get("email") or "")):
            return "Your sign-in provider sent no e-mail address."
        trusted = bool(self.trusted_issuer) and claims.get("iss") == self.trusted_issuer
        # Trust only fills a silence. Microsoft Entra can be set to say, in xms_edov, that an address is unverified.
        said = [claims[name] for name in ("email_verified", "xms_edov") if claims.get(name) is not None]
        if not (trusted or claims.get("email_verified")) or any(each not in (True, "true", "1") for each in said):
            return "Your sign-in provider has not verified your e-mail address."
        # Outside ASCII, two different addresses can have one lower case.
        name, _, domain = email.lower().partition("@")
        if not (email.isascii() and name) or {email.lower(), f"@{domain}"}.isdisjoint(self.allowed):
            return f"{email} is not on the list. Ask whoever runs this server to add it."
        return None


def team() -> Team | None:
    """None where no login is needed. Once any is configured it applies on loopback too, for a proxy's sake."""
    login, access = _section("auth"), _section("access")
    if login is None and access is None:
        return None
    if missing := [name for name in _LOGIN_SETTINGS if not (login or {}).get(name)]:
        raise ClosedError(f"[auth] in secrets.toml lacks {', '.join(missing)}")
    if len(str(st.secrets["auth"]["cookie_secret"])) < _SHORTEST_COOKIE_SECRET:
        raise ClosedError(f"cookie_secret must be at least {_SHORTEST_COOKIE_SECRET} random characters")
    allowed, issuer = ((access or {}).get(name) for name in ("allowed", "trusted_issuer"))
    if not (isinstance(allowed, list) and allowed):
        raise ClosedError('secrets.toml must list who may enter: [access] allowed = ["name@example.org"]')
    if not isinstance(issuer, str | None):
        raise ClosedError("trusted_issuer must be one issuer's address, in quotes")
    if not _can_sign_in():
        raise ClosedError("login needs: pip install '.[login]' in a checkout")
    return Team([str(entry).strip().lower() for entry in allowed], issuer)


def require_owner(connection: HTTPConnection) -> None:
    # First, since the server believes a proxy header on where a connection comes from.
    if not _is_own_machine(connection.headers):
        raise ClosedError("it can be reached from other machines, and secrets.toml sets up no login")
    if loopback.KNOWS_OWNERS:
        if loopback.client_owner(connection.scope["client"], connection.scope["server"]) != os.geteuid():
            raise RefusedError(
                "This dashboard belongs to another account.", "To start one of your own, run epsilon-lab."
            )
    elif not any(
        secrets.compare_digest(shown.encode(), TOKEN.encode())
        for shown in (connection.cookies.get(token_cookie(), ""), connection.query_params.get("token", ""))
    ):
        raise RefusedError("This dashboard opens by its private link.", "The terminal that started it shows the link.")


def token_cookie() -> str:
    """Browsers share cookies among a host's ports, and two dashboards must not overwrite each other's."""
    return f"epsilon_lab_{st.get_option('server.port')}"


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
        raise ClosedError("secrets.toml cannot be read") from None
    return section if section is None or isinstance(section, Mapping) else {}


def _is_own_machine(headers: Mapping[str, str]) -> bool:
    host = headers.get("Host", "localhost")
    return (
        is_loopback(st.get_option("server.address"))
        and is_loopback(urlsplit(f"//{host}").hostname)
        and urlsplit(headers.get("Origin", f"//{host}")).netloc == host
        and not any(name in headers for name in _PROXY_HEADERS)
    )
