"""Make the README's screenshot from a real run: `.venv/bin/python docs/screenshot.py`."""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.server import Server, open_browser, open_page

with (
    tempfile.TemporaryDirectory() as home,
    Server(home) as server,
    open_browser() as browser,
    open_page(browser, server) as page,
):
    page.goto("/")
    page.locator(".st-key-start-attack button").click()
    page.get_by_text("our strongest attack").wait_for()
    page.locator(".st-key-plot-time").wait_for()
    page.mouse.move(0, 0)
    page.wait_for_timeout(1000)
    page.screenshot(path=Path(__file__).with_name("explore.png"))
