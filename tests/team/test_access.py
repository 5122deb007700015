"""The rules, on every page."""

import pytest
import streamlit as st
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from streamlit.testing.v1 import AppTest

from epsilon_lab.ui import access, page
from epsilon_lab.ui.admission import TOKEN, token_cookie
from epsilon_lab.ui.gate import Gate
from support.login import APP, LIST, LOGIN

SCRIPTS = [APP, *sorted((APP.parent / "pages").glob("*.py"))]
TENANT = "https://provider.invalid/ours/v2.0"
CLOSED, SIGN_IN, REFUSED, ENTERED = "not open yet", "Sign in to", "may not enter", "entered"


@pytest.fixture
def visit(configure, own_connection, monkeypatch):
    def open_lab():
        st.html(ENTERED)
        raise access.NotAdmittedError

    def visit(script=APP, *, address="127.0.0.1", secrets=None, headers=(), **user):
        configure(address, secrets)
        sent = Headers({"Host": "localhost:8501", "Cookie": f"{token_cookie()}={TOKEN}", **dict(headers)})
        scope = {"type": "websocket", "headers": sent.raw, "query_string": b"", "app": Starlette(), **own_connection}
        monkeypatch.setattr(access, "_connection", lambda: HTTPConnection(scope))
        monkeypatch.setattr(st, "user", user)
        monkeypatch.setattr(page, "dashboard_lab", open_lab)
        shown = AppTest.from_file(script, default_timeout=120).run()
        assert isinstance(scope["app"].middleware_stack, Gate)
        assert not (shown.exception or shown.sidebar.children or shown.get("page_link"))
        return next(each.proto.body for each in shown.main.get("html") if "<style>" not in each.proto.body)

    return visit


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_every_page_is_behind_the_door(visit, script):
    assert ENTERED in visit(script)
    assert CLOSED in visit(script, address="0.0.0.0")
    assert SIGN_IN in visit(script, address="0.0.0.0", secrets=LOGIN + LIST)


@pytest.mark.parametrize(
    "situation",
    [
        {"address": None},
        {"address": "::"},
        {"address": "lab.example.org"},
        {"address": "unix:///run/lab.sock"},
        {"headers": {"X-Forwarded-For": "192.0.2.7"}},
        {"headers": {"Host": "lab.example.org"}},
        {"headers": {"Origin": "https://lab.example.org"}},
        {"headers": {"Origin": "http://localhost:3000"}},
        {"secrets": LOGIN},
        {"secrets": LIST},
        {"secrets": LOGIN + "[access]\nallowed = []"},
        {"secrets": LOGIN + '[access]\nallowed = "kim@example.org"'},
        {"secrets": LOGIN.replace("s" * 32, "xxx") + LIST},
        {"secrets": LOGIN + LIST + "trusted_issuer = true"},
        {"secrets": LOGIN + LIST + "a typing error"},
    ],
    ids=str,
)
def test_without_a_sound_login_only_this_machine_is_served(visit, situation, caplog):
    assert CLOSED in visit(**situation, is_logged_in=True, email="kim@example.org", email_verified=True)
    assert "Epsilon Lab is closed" in caplog.text


@pytest.mark.parametrize(
    ("email", "verified", "expected"),
    [
        ("kim@Example.org", True, ENTERED),
        ("anyone@partner.example", "true", ENTERED),
        ("kim@example.org", False, REFUSED),
        ("kim@example.org", "false", REFUSED),
        ("kim@example.org", None, REFUSED),
        ("eve@example.org", True, REFUSED),
        ("\N{KELVIN SIGN}im@example.org", True, REFUSED),
        ("eve@not-partner.example", True, REFUSED),
        ("eve@elsewhere.example@partner.example", True, REFUSED),
        ("@partner.example", True, REFUSED),
        (None, True, REFUSED),
    ],
)
def test_only_a_listed_and_verified_address_enters(visit, email, verified, expected):
    assert expected in visit(secrets=LOGIN + LIST, is_logged_in=True, email=email, email_verified=verified)


def test_a_connection_that_met_no_gate_is_checked_by_the_page(visit, become_stranger):
    become_stranger()
    assert "This dashboard" in visit(headers={"Cookie": ""})


@pytest.mark.parametrize(
    ("trusted", "claims", "expected"),
    [
        (TENANT, {"iss": TENANT}, ENTERED),
        (TENANT, {"iss": TENANT, "xms_edov": True}, ENTERED),
        (TENANT, {"iss": TENANT, "xms_edov": False}, REFUSED),
        (TENANT, {"iss": TENANT, "email_verified": False}, REFUSED),
        (TENANT, {"iss": TENANT, "email": "eve@example.org"}, REFUSED),
        (TENANT, {"iss": TENANT, "email": None, "preferred_username": "kim@example.org"}, REFUSED),
        (TENANT, {"iss": TENANT.replace("ours", "theirs")}, REFUSED),
        (TENANT, {}, REFUSED),
        ("", {"iss": ""}, REFUSED),
    ],
    ids=str,
)
def test_one_named_issuer_need_not_say_that_it_verified_the_address(visit, trusted, claims, expected):
    secrets = f'{LOGIN}{LIST}trusted_issuer = "{trusted}"'
    assert expected in visit(secrets=secrets, is_logged_in=True, **{"email": "kim@example.org", **claims})
