import socket

import pytest
import streamlit as st
from streamlit import config
from streamlit.runtime.scriptrunner import script_runner
from streamlit.runtime.secrets import Secrets

from epsilon_lab.engine import loopback
from epsilon_lab.ui.launch import skip_component_scan

# Otherwise every run of a page in this process would pay for it.
skip_component_scan()


@pytest.fixture
def configure(tmp_path, monkeypatch):
    """Streamlit's settings in this process. The address is only configured: nothing listens there."""
    as_set = config.get_option
    # Where other tests have loaded Keras, Streamlit would collect all garbage after each run of a page.
    monkeypatch.setattr(script_runner, "_clean_problem_modules", lambda: None)

    def configure(address="127.0.0.1", secrets=None, base=""):
        (path := tmp_path / "secrets.toml").unlink(missing_ok=True)
        if secrets:
            path.write_text(secrets)
        options = {"server.address": address, "secrets.files": [str(path)], "server.baseUrlPath": base}
        for module in (st, config):
            monkeypatch.setattr(module, "get_option", lambda name: options.get(name, as_set(name)))
        monkeypatch.setattr(Secrets, "_maybe_install_file_watchers", lambda _: None)
        monkeypatch.setattr(st, "secrets", Secrets())

    return configure


@pytest.fixture
def own_connection():
    """The two ends of an open connection from this account to itself."""
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        yield {"client": client.getsockname(), "server": server.getsockname()}


@pytest.fixture
def become_stranger(monkeypatch):
    """Makes this account's connections count as another's."""
    owner = loopback.client_owner
    return lambda: monkeypatch.setattr(loopback, "client_owner", lambda *ends: owner(*ends) + 1)
