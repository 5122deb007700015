"""The rules of admission, applied to every request before Streamlit reads its body."""

import json
from contextlib import suppress

import streamlit as st
from starlette.applications import Starlette
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.web.server import server_util
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME
from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

from epsilon_lab.engine import loopback
from epsilon_lab.ui import admission

_REFUSAL = (
    '<!DOCTYPE html><html lang="en"><title>Epsilon Lab</title><meta name="color-scheme" content="light dark">'
    '<body style="font-family: sans-serif; margin: 3rem"><h2>{}</h2><p>{}</p>'
)


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else _intercept(HTTPConnection(scope))
        await (answer or self._app)(scope, receive, send)


def install(app: Starlette) -> bool:
    """Whether it was missing. Unlike `add_middleware`, this works on a running server too."""
    if missing := not isinstance(app.middleware_stack, Gate):
        app.middleware_stack = Gate(app.middleware_stack or app.build_middleware_stack())
    return missing


def private_link() -> str | None:
    """None where the owner needs none."""
    with suppress(admission.RefusedError):
        if not loopback.KNOWS_OWNERS and admission.team() is None:
            return f"{server_util.get_url(st.get_option('server.address') or 'localhost')}/?token={admission.TOKEN}"
    return None


def show_private_link() -> bool:
    if link := private_link():
        print(f"\n  Open Epsilon Lab by this link, and keep it to yourself:\n  {link}\n", flush=True)
    return bool(link)


def _intercept(connection: HTTPConnection) -> ASGIApp | None:
    """The answer to a request that must not go on."""
    scope, base = connection.scope, st.get_option("server.baseUrlPath").strip("/")
    path = scope["path"].removeprefix(f"/{base}" if base else "")
    reads = scope.get("method") in ("GET", "HEAD")
    # The same for everyone, and a page asks for a hundred of them.
    if reads and (path.startswith("/static/") or path == "/_stcore/health"):
        return None
    try:
        if (team := admission.team()) is None:
            admission.require_owner(connection)
            return _keep_token(connection) if reads else None
        # The page that offers to sign in needs no more than these.
        if scope["type"] == "http" and (not reads or path.startswith("/media/")):
            _require_member(connection, team)
    except admission.RefusedError as refusal:
        if scope["type"] == "websocket":
            return WebSocketClose()
        return HTMLResponse(_REFUSAL.format(*refusal.args), 403, {"Connection": "close"})
    return None


def _require_member(connection: HTTPConnection, team: admission.Team) -> None:
    claims = json.loads(_get_signed_cookie_with_chunks(connection.cookies, USER_COOKIE_NAME) or "{}")
    if not claims.get("is_logged_in") or team.objection(claims):
        raise admission.RefusedError("Sign in first.", "Only listed accounts may upload or download.")


def _keep_token(connection: HTTPConnection) -> ASGIApp | None:
    """In a cookie, so that it is not in an address that someone copies."""
    if loopback.KNOWS_OWNERS or "token" not in connection.query_params:
        return None
    onwards = RedirectResponse(connection.url.remove_query_params("token"))
    onwards.set_cookie(admission.token_cookie(), admission.TOKEN, httponly=True)
    return onwards
