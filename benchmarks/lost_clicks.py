"""How often a click that leaves a busy page is lost.

python benchmarks/lost_clicks.py link|button [CLICKS]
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

# Twice a second the page believes that a result has arrived, and redraws.
LAUNCH = """import time
from epsilon_lab.ui import jobs
from streamlit.web.cli import main
jobs._stored = lambda *_: int(2 * time.time())
main()"""
LEAVE_BY = {"link": ".st-key-navigation a:has-text('Your data')", "button": ".st-key-begin-choose button"}
SETTLE_MS, LOST_AFTER_MS = 400, 6000


def lost(page, way, clicks):
    arrived, count = page.get_by_text("Upload the table that"), 0
    for _ in range(clicks):
        page.locator(".st-key-progress-data, .st-key-progress-estimate").first.wait_for()
        page.wait_for_timeout(SETTLE_MS * random.random())
        page.locator(LEAVE_BY[way]).click(delay=80)
        try:
            arrived.wait_for(timeout=LOST_AFTER_MS)
            page.wait_for_timeout(SETTLE_MS)
            count += not arrived.count()
        except GaveUp:
            count += 1
        page.locator(".st-key-navigation a:has-text('Explore')").click()
    return count


def main(way, clicks="100"):
    words = [sys.executable, "-c", LAUNCH, "run", str(ROOT / "app.py")]
    words += ["--server.headless", "true", "--server.port"]
    with (
        tempfile.TemporaryDirectory() as home,
        Server(home, words=words) as server,
        open_browser() as browser,
        open_page(browser, server) as page,
    ):
        page.goto("/")
        page.locator(".st-key-progress-estimate").wait_for()
        workers = psutil.Process(server.process.pid).children()
        for worker in workers:
            worker.suspend()  # The page then polls for good.
        try:
            count = lost(page, way, int(clicks))
        finally:
            for worker in workers:
                worker.kill()
        print(f"{count} of {clicks} lost", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
