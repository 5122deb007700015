import os

# Tests run two at a time, one on each core.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))
os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1", TF_ENABLE_ONEDNN_OPTS="0")

import gc
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from epsilon_lab.engine.ledger.book import FILE_NAME
from support.command import Command
from support.server import Server, open_browser, open_page

gc.set_threshold(50_000)  # Imports make many objects and little garbage.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _never_the_users_store(tmp_path_factory):
    os.environ["EPSILON_LAB_HOME"] = str(tmp_path_factory.mktemp("home"))
    os.environ.pop("EPSILON_LAB_DATA", None)


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets, which are not part of the project."""
    folder = Path(os.environ.get("EPSILON_LAB_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set EPSILON_LAB_TEST_DATA to a folder of the public data sets")
    return folder


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The real dashboard, shared by the tests because its workers take seconds to warm up.

    Each of the two test processes has one, so each gets one core.
    """
    with Server(tmp_path_factory.mktemp("server"), workers=1) as running:
        running.cancel_jobs()  # The first page's default result, which few tests want.
        yield running


@pytest.fixture(autouse=True)
def _own_ledger(request):
    """On the shared server, what an earlier test spent would count against this one's people."""
    if "server" in request.fixturenames:
        (request.getfixturevalue("server").home / FILE_NAME).unlink(missing_ok=True)


@pytest.fixture
def command(server):
    """Runs `epsilon-lab` on the server's store, and so on its warm workers."""
    return Command(server.home)


@pytest.fixture(scope="session")
def browser():
    path = os.environ.get("EPSILON_LAB_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install Chromium, or set EPSILON_LAB_CHROMIUM")
    with open_browser(path) as opened:
        yield opened


@pytest.fixture
def page(browser, server):
    """A tab on the server: `page.goto("/audit?data=digits")`. Any exception shown, or outside request, fails."""
    with open_page(browser, server) as opened:
        yield opened
        print(opened.url, opened.locator("body").inner_text())  # Shown if the test fails.
    server.cancel_jobs()
