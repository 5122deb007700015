"""What reaches Streamlit, and what is answered before it."""

import json
import os
import socket
from urllib.parse import urlsplit

import pytest
from starlette.datastructures import Headers
from streamlit.web.server.server_util import get_cookie_secret
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from epsilon_lab.engine import loopback
from epsilon_lab.ui import gate
from support.login import LIST, LOGIN

PASSED = "passed"
PAGE, SOCKET, MEDIA = ("GET", "/"), (None, "/_stcore/stream"), ("GET", "/media/report.html")
UPLOAD = ("PUT", "/_stcore/upload_file/session/file")
ALL = (PAGE, SOCKET, MEDIA, UPLOAD)


@pytest.fixture
def ask(own_connection):
    def ask(method, path, query="", **headers):
        """The status, or the headers of a redirection."""
        sent = []

        async def streamlit(*_):
            sent.append({"status": PASSED})

        async def receive():
            pytest.fail("the body was read")

        async def send(message):
            sent.append(message)

        scope = {"type": "http", "method": method} if method else {"type": "websocket"}
        scope |= {
            "path": path,
            "query_string": query.encode(),
            "headers": Headers({"Host": "localhost", **headers}).raw,
        }
        # Nothing here waits, so it needs no event loop.
        with pytest.raises(StopIteration):
            gate.Gate(streamlit)(scope | own_connection, receive, send).send(None)
        status = 403 if sent[0].get("type") == "websocket.close" else sent[0]["status"]
        return Headers(raw=sent[0]["headers"]) if status == 307 else status

    return ask


def signed_in(email, secret=None):
    claims = json.dumps({"is_logged_in": True, "email": email, "email_verified": True})
    return f"_streamlit_user={create_signed_value(secret or get_cookie_secret(), '_streamlit_user', claims).decode()}"


def test_only_the_owners_connections_pass(configure, ask, become_stranger):
    configure()
    assert [ask(*request) for request in ALL] == [PASSED] * 4
    assert gate.private_link() is None
    become_stranger()
    assert [ask(*request) for request in ALL] == [403] * 4
    assert ask("GET", "/static/js/index.js") == ask("GET", "/_stcore/health") == PASSED
    assert ask("PUT", "/static/js/index.js") == 403


def test_a_closing_connection_belongs_to_nobody():
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()) as client:
            ends = client.getsockname(), server.getsockname()
            assert loopback.client_owner(*ends) == os.geteuid()
        assert loopback.client_owner(*ends) is None


def test_where_owners_cannot_be_looked_up_a_link_admits(configure, ask, monkeypatch):
    configure()
    monkeypatch.setattr(loopback, "KNOWS_OWNERS", False)
    assert [ask(*request, "token=guessed%C3%A9") for request in ALL] == [403] * 4
    onwards = ask("GET", "/audit", f"data=digits&{urlsplit(gate.private_link()).query}")
    assert onwards["location"] == "http://localhost/audit?data=digits"
    assert "HttpOnly" in onwards["set-cookie"]
    assert [ask(*request, Cookie=onwards["set-cookie"].split(";")[0]) for request in ALL] == [PASSED] * 4


@pytest.mark.parametrize("base", ["", "lab"])
def test_with_login_only_a_listed_user_uploads_or_downloads(configure, ask, base):
    configure("0.0.0.0", LOGIN + LIST, base)
    requests = [(method, f"/{base}{path}" if base else path) for method, path in ALL]
    for cookie in ("", signed_in("eve@example.org"), signed_in("kim@example.org", "another secret")):
        assert [ask(*request, Cookie=cookie) for request in requests] == [PASSED, PASSED, 403, 403]
    assert [ask(*request, Cookie=signed_in("kim@example.org")) for request in requests] == [PASSED] * 4


@pytest.mark.parametrize("situation", [{"address": "0.0.0.0"}, {"secrets": LOGIN}], ids=["no login", "half a login"])
def test_a_closed_server_takes_nothing(configure, ask, situation):
    configure(**situation)
    assert [ask(*request) for request in ALL] == [403] * 4
