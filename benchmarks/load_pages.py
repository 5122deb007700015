"""The dashboard under strain: page times as the store grows, then ten browser sessions at once.

python benchmarks/load_pages.py [--results 1000] [--sessions 10]

The store is filled with copies of one real result under other seeds. A page's time runs from the click on its link
to the end of its script.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from epsilon_lab.engine.attacks.tasks import QuickAttack
from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.utility import MeasureUtility

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.server import Server, open_browser, open_page, wait_until

PAGES = ("Your data", "Audit", "Decide", "Explore")
ERRORS = "[data-testid=stException], [data-testid=stAlertContentError]"
VISIT = """link => new Promise(done => {
    const app = document.querySelector('[data-testid=stApp]'), started = performance.now();
    new MutationObserver(() => app.dataset.testScriptState == 'notRunning' && done(performance.now() - started))
        .observe(app, {attributeFilter: ['data-test-script-state']});
    link.click();
})"""


def visit(page, title: str) -> float:
    return page.locator(".st-key-navigation").get_by_role("link", name=title).evaluate(VISIT)


def page_times(page, lab: Lab) -> None:
    for title in PAGES:
        visit(page, title)
        wait_until(lambda: not any(job.active for job in lab.jobs()), seconds=600)
    rounds = [[visit(page, title) for title in PAGES] for _ in range(3)]
    medians = (statistics.median(taken) for taken in zip(*rounds, strict=True))
    times = ", ".join(f"{title} {ms:.0f} ms" for title, ms in zip(PAGES, medians, strict=True))
    print(f"{len(lab.store.keys())} results: {times}", flush=True)


def fill(lab: Lab, count: int) -> None:
    real = Experiment(data=lab[Describe(source=CATALOGUE["digits"].source)])
    for kind in (TrainModel, QuickAttack, MeasureUtility):
        result = lab[kind(experiment=real)]
        for seed in range(count // 3):
            lab.put(kind(experiment=real.vary(seed=10_000 + seed)), result)


def crowd(browser, server: Server, sessions: int) -> None:
    """Each trains a model of its own. Leaving `open_page` fails on any exception in the server's log."""
    started = time.monotonic()
    with ExitStack() as stack:
        pages = [stack.enter_context(open_page(browser, server)) for _ in range(sessions)]
        for seed, page in enumerate(pages, 1):
            page.goto(f"/?data=digits&seed={seed}", wait_until="commit")
        for page in pages:
            page.get_by_text("the model is right").wait_for(timeout=600_000)
        errors = sum(page.locator(ERRORS).count() for page in pages)
    print(f"{sessions} sessions: all answered after {time.monotonic() - started:.0f} s, with {errors} errors shown")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=int, default=1000, help="0 skips this part")
    parser.add_argument("--sessions", type=int, default=10)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        Server(home, workers=arguments.workers) as server,
        open_browser() as browser,
    ):
        lab = Lab(server.home)
        if arguments.results:
            with open_page(browser, server) as page:
                page.goto("/?data=digits")
                page.get_by_text("the model is right").wait_for()
                page_times(page, lab)
                fill(lab, arguments.results)
                page_times(page, lab)
        crowd(browser, server, arguments.sessions)


if __name__ == "__main__":
    main()
