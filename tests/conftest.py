import os

# Tests run two at a time, one on each core.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))
os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1", TF_ENABLE_ONEDNN_OPTS="0")
os.environ["TF_USE_LEGACY_KERAS"] = "1"  # As in workers: it halves the time of TensorFlow's import.
# Without bytecode, each of the many processes that tests start would compile the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import gc
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from epsilon_lab.engine.ledger.book import FILE_NAME
from support.command import CommandInProcess
from support.server import Server, open_browser, open_page

gc.set_threshold(50_000)  # Imports make many objects and little garbage.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

# The headless shell draws no window around the page, which saves a second on each test.
BROWSERS = ("chromium-headless-shell", "chromium", "google-chrome")
# A test's tab is closed before optimising its scripts has paid off.
SHORT_LIVED = "--js-flags=--no-opt --no-maglev --min-semi-space-size=64"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process takes the server's tests, and starts with them, so that only one server has to warm up."""
    items.sort(key=lambda item: "server" not in item.fixturenames)
    for item in items:
        group = "server" if "server" in item.fixturenames else f"{item.path.parent.name}.{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))
    gc.freeze()  # Everything is imported by now, and pytest would search it all for garbage five times on leaving.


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
    """The real dashboard, shared by the tests because its workers take seconds to warm up. It gets one core."""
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
    return CommandInProcess(server.home)


@pytest.fixture(scope="session")
def browser():
    path = os.environ.get("EPSILON_LAB_CHROMIUM") or next(filter(shutil.which, BROWSERS), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install Chromium, or set EPSILON_LAB_CHROMIUM")
    with open_browser(path, SHORT_LIVED) as opened:
        yield opened


@pytest.fixture
def page(browser, server):
    """A tab on the server: `page.goto("/audit?data=digits")`. Any exception shown, or outside request, fails."""
    with open_page(browser, server) as opened:
        yield opened
        print(opened.url, opened.locator("body").inner_text())  # Shown if the test fails.
    server.cancel_jobs()
