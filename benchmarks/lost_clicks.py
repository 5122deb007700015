"""How often a click that leaves a polling page is lost, with the guard in ui/polls.py and without it.

python benchmarks/lost_clicks.py [CLICKS]
"""

import random
import sys
import tempfile
from pathlib import Path

import psutil
from playwright.sync_api import TimeoutError as GaveUp

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))

from support.server import Server, open_browser, open_page  # noqa: E402

LAUNCH = """from epsilon_lab.ui import polls
from streamlit.web.cli import main
if not {guarded}: polls.drop_late_polls = lambda: None
main()"""
SETTLE_MS, LOST_AFTER_MS = 400, 6000


def lost(page, clicks):
    """Leaves Explore by the navigation, at a random moment between two polls."""
    links, count = page.locator(".st-key-navigation").get_by_role("link"), 0
    for _ in range(clicks):
        page.locator(".st-key-progress-data, .st-key-progress-estimate").first.wait_for()
        page.wait_for_timeout(SETTLE_MS * random.random())
        links.filter(has_text="Models").click()
        try:
            page.get_by_text("Give a trained model").wait_for(timeout=LOST_AFTER_MS)
            page.wait_for_timeout(SETTLE_MS)
            count += not page.get_by_text("Give a trained model").count()
        except GaveUp:
            count += 1
        links.filter(has_text="Explore").click()
    return count


def main(clicks=200):
    for guarded in (False, True):
        words = [sys.executable, "-c", LAUNCH.format(guarded=guarded), "run", str(ROOT / "app.py")]
        words += ["--server.headless", "true", "--server.port"]
        with (
            tempfile.TemporaryDirectory() as home,
            Server(home, words=words) as server,
            open_browser() as browser,
            open_page(browser, server) as page,
        ):
            page.goto("/?data=digits")
            page.locator(".st-key-progress-estimate").wait_for()
            workers = psutil.Process(server.process.pid).children()
            for worker in workers:
                worker.suspend()  # The page then polls for good.
            try:
                print(f"{'With' if guarded else 'Without'} the guard: {lost(page, clicks)} of {clicks}", flush=True)
            finally:
                for worker in workers:
                    worker.kill()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
