import ast
import os
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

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


# Hands back a socket that belongs to the account "nobody".
AS_NOBODY = """
import os, pwd, socket
os.setuid(pwd.getpwnam("nobody").pw_uid)
made = socket.socket()
socket.send_fds(socket.socket(fileno=0), [b"."], [made.fileno()])
"""


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    home = tmp_path_factory.mktemp("default")
    (home / "sitecustomize.py").write_text(WATCH)
    # The lock spares the test the workers' warm-up.
    with FileLock(home / "scheduler.lock"), Server(home, PYTHONPATH=str(home)) as server:
        yield server


def strangers_socket():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        subprocess.run([sys.executable, "-S", "-c", AS_NOBODY], stdin=theirs, check=True)
        return socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])


def handshake(server, host, origin, new_socket=socket.socket):
    with new_socket() as loopback:
        loopback.connect(("127.0.0.1", server.port))
        try:
            with connect(f"ws://{host}:{server.port}/_stcore/stream", sock=loopback, origin=origin, proxy=None):
                return 101
        except InvalidStatus as refusal:
            return refusal.response.status_code


def status(server, method, path, new_socket=socket.socket, headers=()):
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.sock = new_socket()
        connection.sock.connect(("127.0.0.1", server.port))
        connection.request(method, path, headers=dict(headers))
        return connection.getresponse().status


def test_it_listens_on_loopback_refuses_foreign_names_and_never_reaches_outside(watched):
    sockets = psutil.Process(watched.process.pid).net_connections()
    assert [tuple(each.laddr) for each in sockets if each.status == "LISTEN"] == [("127.0.0.1", watched.port)]
    assert handshake(watched, "127.0.0.1", watched.url) == 101
    assert handshake(watched, "rebound.invalid", f"http://rebound.invalid:{watched.port}") == 403
    assert handshake(watched, "127.0.0.1", "https://foreign.invalid") == 403
    assert "WATCHING" in watched.log.read_text()
    assert "OUTSIDE" not in watched.log.read_text()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another account")
def test_another_account_is_refused_from_the_first_request(watched):
    assert handshake(watched, "127.0.0.1", watched.url, strangers_socket) == 403
    for path, for_owner in (("/", 200), ("/data", 200), ("/media/chart.png", 404)):
        assert [status(watched, "GET", path, by) for by in (strangers_socket, socket.socket)] == [403, for_owner]
    upload = ("OPTIONS", "/_stcore/upload_file/session/file")
    assert [status(watched, *upload, by) for by in (strangers_socket, socket.socket)] == [403, 204]
    with socket.create_connection(("127.0.0.1", watched.port)) as owners:
        borrowed = {"X-Forwarded-For": "{}:{}".format(*owners.getsockname())}
        assert status(watched, "GET", "/", strangers_socket, borrowed) == 403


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
