"""The rules, on every page. The address is only configured: nothing here listens."""

from types import SimpleNamespace

import pytest
import streamlit as st
from streamlit import config
from streamlit.runtime.secrets import Secrets
from streamlit.testing.v1 import AppTest

from epsilon_lab.ui import access, page
from support.login import APP

SCRIPTS = [APP, *sorted((APP.parent / "pages").glob("*.py"))]
LOGIN = f"""
[auth]
redirect_uri = "https://lab.example.org/oauth2callback"
cookie_secret = "{"s" * 32}"
client_id = "lab"
client_secret = "secret"
server_metadata_url = "https://provider.invalid/metadata"
"""
LIST = '[access]\nallowed = ["Kim@example.org", "@partner.example"]\n'
CLOSED, SIGN_IN, REFUSED, ENTERED = "not open yet", "Sign in to", "may not enter", "entered"


@pytest.fixture
def visit(tmp_path, monkeypatch):
    def open_lab():
        st.html(ENTERED)
        raise access.NotAdmittedError

    def visit(script=APP, *, address="127.0.0.1", secrets=None, headers=(), **user):
        if secrets:
            (tmp_path / "secrets.toml").write_text(secrets)
        options, as_set = {"server.address": address, "secrets.files": [f"{tmp_path}/secrets.toml"]}, config.get_option
        with monkeypatch.context() as patch:
            for module in (st, config):
                patch.setattr(module, "get_option", lambda name: options.get(name, as_set(name)))
            patch.setattr(Secrets, "_maybe_install_file_watchers", lambda _: None)
            patch.setattr(st, "secrets", Secrets())
            patch.setattr(st, "user", user)
            patch.setattr(st, "context", SimpleNamespace(headers={"Host": "localhost:8501", **dict(headers)}))
            patch.setattr(page, "dashboard_lab", open_lab)
            shown = AppTest.from_file(script, default_timeout=120).run()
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
