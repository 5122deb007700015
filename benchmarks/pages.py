"""How soon the dashboard answers, measured in Chromium from an empty store.

python benchmarks/pages.py
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui.page import PAGES
from support.server import Server, open_browser, open_page, wait_until

# Timed inside the page, from the key press to the frame that shows the text.
TIME_TO_TEXT = """pattern => {
    window.shown = new Promise(done => addEventListener('keydown', () => {
        const started = performance.now();
        const look = () => new RegExp(pattern).test(document.querySelector('.answer')?.textContent)
            || performance.now() - started > 30000
            ? done((performance.now() - started) / 1000) : requestAnimationFrame(look);
        look();
    }, {once: true, capture: true}));
}"""

TIME_TO_PAGE = """() => {
    const text = () => document.querySelector('.answer')?.textContent, before = text();
    window.shown = new Promise(done => addEventListener('click', () => {
        const started = performance.now(), seconds = () => (performance.now() - started) / 1000;
        const changed = () => (text() ?? before) != before || seconds() > 10;
        const look = () => changed() ? done(seconds()) : requestAnimationFrame(look);
        look();
    }, {once: true, capture: true}));
}"""


def move_slider(page, key, epsilon):
    page.evaluate(TIME_TO_TEXT, f"At ε = {epsilon} the model .* our ")
    page.get_by_role("slider").press(key)
    seconds = page.evaluate("window.shown")
    time.sleep(1)
    return seconds


def seconds_until(page, selector, started):
    page.wait_for_function("selector => document.querySelector(selector)", arg=selector)
    return time.perf_counter() - started


def show(name, *seconds):
    spread = f" ({min(seconds):.2f} to {max(seconds):.2f}, {len(seconds)} tries)" if len(seconds) > 1 else ""
    print(f"{name}: {statistics.median(seconds):.2f} s{spread}", flush=True)


def explore(page, lab, launched):
    page.goto("/")
    show("First paint after launch", seconds_until(page, ".answer", launched))
    show("First result", seconds_until(page, ".st-key-plot-per-class", launched))
    show("First sweep", seconds_until(page, ".st-key-plot-time", launched))
    wait_until(lambda: not lab.jobs())

    # The sweep has stored every second one of these stops.
    show("A new epsilon", *[move_slider(page, "ArrowRight", epsilon) for epsilon in (2, 3, 5, 10, 30)][::2])
    show("A cached epsilon", *(move_slider(page, "ArrowLeft", epsilon) for epsilon in (10, 5, 3, 2, 1)))

    attack(page)
    started = time.perf_counter()
    wait_until(lambda: not lab.jobs())
    show("The full attack", time.perf_counter() - started)

    move_slider(page, "ArrowRight", 2)
    attack(page)
    move_slider(page, "ArrowLeft", 1)
    show(
        "A new epsilon during an attack",
        *[move_slider(page, "ArrowLeft", stop) for stop in (0.5, 0.3, 0.2, 0.1, 0.03)][::2],
    )
    wait_until(lambda: not lab.jobs())


def attack(page):
    page.locator(".st-key-start-attack button").click()
    page.locator(".st-key-progress-attack").wait_for()


def other_pages(page, lab):
    """The first round lets each page compute what it shows by itself."""
    seconds = {title: [] for title in [*PAGES][::-1]}
    for _ in range(4):
        for title, taken in seconds.items():
            link = page.locator(".st-key-navigation").get_by_role("link", name=title, exact=True)
            page.evaluate(TIME_TO_PAGE)
            link.click()
            taken.append(page.evaluate("window.shown"))
            time.sleep(1)
            wait_until(lambda: not lab.jobs())
    for title, taken in seconds.items():
        show(f"Page “{title}”, cached", *taken[1:])


def main():
    with tempfile.TemporaryDirectory() as home, open_browser() as browser:
        launched = time.perf_counter()
        with Server(home) as server, open_page(browser, server) as page:
            explore(page, Lab(Path(home)), launched)
            other_pages(page, Lab(Path(home)))


if __name__ == "__main__":
    main()
