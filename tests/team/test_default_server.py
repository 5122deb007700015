import ast
import socket

import psutil
import pytest
from filelock import FileLock
from streamlit.testing.v1 import AppTest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui import page
from epsilon_lab.ui.page import UNEXPECTED
from support.login import APP
from support.server import Server

# Notes each attempt to reach outside, and stops it before anything is sent.
WATCH = """
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        place = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        if place not in ("127.0.0.1", "localhost"):
            print("OUTSIDE", place, file=sys.stderr, flush=True)
            raise OSError("no outside connections")
sys.addaudithook(watch)
print("WATCHING", file=sys.stderr, flush=True)
"""


def handshake(server, host, origin):
    with socket.create_connection(("127.0.0.1", server.port)) as loopback:
        try:
            with connect(f"ws://{host}:{server.port}/_stcore/stream", sock=loopback, origin=origin, proxy=None):
                return 101
        except InvalidStatus as refusal:
            return refusal.response.status_code


def test_it_listens_on_loopback_refuses_foreign_names_and_never_reaches_outside(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    # The lock spares the test the workers' warm-up.
    with FileLock(tmp_path / "scheduler.lock"), Server(tmp_path, PYTHONPATH=str(tmp_path)) as server:
        sockets = psutil.Process(server.process.pid).net_connections()
        assert [tuple(each.laddr) for each in sockets if each.status == "LISTEN"] == [("127.0.0.1", server.port)]
        assert handshake(server, "127.0.0.1", server.url) == 101
        assert handshake(server, "rebound.invalid", f"http://rebound.invalid:{server.port}") == 403
        assert handshake(server, "127.0.0.1", "https://foreign.invalid") == 403
    assert "WATCHING" in server.log.read_text()
    assert "OUTSIDE" not in server.log.read_text()


def test_no_page_uses_what_reads_a_path_or_fetches_an_address():
    by_path = {"file_source", "store_file", "read_file", "LocalFile", "ImageFile", "PurchaseLog"}
    by_address = {"Published", "Weights", "fetch", "urlopen", "requests", "httpx", "pooch"}
    for script in (APP, *APP.parent.glob("pages/*.py"), *APP.parent.glob("ui/**/*.py")):
        nodes = list(ast.walk(ast.parse(script.read_text())))
        names = {getattr(node, field, None) for node in nodes for field in ("id", "attr", "name", "module")}
        assert not names & {*by_path, *by_address, "open", "read_bytes"}, script


@pytest.mark.parametrize("script", ["app.py", "pages/data.py", "pages/pooling.py", "pages/studies.py"])
def test_a_path_in_the_address_is_not_read(script, tmp_path, monkeypatch):
    table = tmp_path / "private.csv"
    table.write_text("salary,label\n1,0\n2,1\n")
    with Lab(tmp_path / "home") as lab:
        monkeypatch.setattr(page, "dashboard_lab", lambda: lab)
        monkeypatch.setattr(page.access, "admit", lambda: None)
        monkeypatch.setattr(page, "link", lambda *_: None)
        shown = AppTest.from_file(APP.parent / script, default_timeout=120)
        shown.query_params.update(dict.fromkeys(("data", "file", "pool_file"), str(table)), pool_data="table")
        shown.run()
        assert not shown.exception and UNEXPECTED not in [error.value for error in shown.error]
        assert (lab.jobs(), lab.store.keys()) == ([], [])
