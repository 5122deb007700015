"""Every command and every page on one table of simulated stays, each way from an empty store and in a user's order.

python benchmarks/whole_path.py PATIENTS [--amount] [--only commands|pages]
"""

import argparse
import re
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import expect

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from epsilon_lab.engine.catalogue.patients import simulate_stays
from epsilon_lab.engine.jobs.lab import Lab
from support.command import Command
from support.server import Server, choose, download, navigate, open_browser, open_page, wait_until

TABLE, LIMITS, PATIENCE = "stays.csv", ("--max-advantage", "0.25", "--min-utility", "0.6"), 900


@contextmanager
def timed(name):
    started = time.perf_counter()
    yield
    print(f"{name}: {time.perf_counter() - started:.1f} s", flush=True)


def commands(label, amount):
    command, data = Command("commands"), (TABLE, "--label", label, *["--amount"] * amount)

    def run(*words, again=False):
        for name in [words[0], "  stored"][: 1 + again]:
            with timed(name):
                done = command.run(*words, timeout=PATIENCE)
            assert done.returncode == 0, done.stderr

    run("describe", *data)
    for verb in ("estimate", "attack", "sweep", "canary", "remedies"):
        run(verb, *data, again=True)
    run("recommend", *data, *LIMITS, again=True)
    run("report", *data, *LIMITS, "--out", "report.html", again=True)
    run("train", *data, "--epsilon", 1, "--out", "model.json")
    run("predict", "model.json", TABLE, "--out", "scores.csv")
    scores = pd.read_csv("scores.csv").drop(columns="row")
    scores.assign(label=pd.read_csv(TABLE)[label], member=np.arange(len(scores)) % 2).to_csv("own.csv", index=False)
    run("audit", "own.csv", again=True)
    run("shadows", *data, "--out", "splits.csv")
    run("ledger")
    run("cache")


def pages(label, amount):
    with open_browser() as browser, Server(Path("pages").absolute()) as server, open_page(browser, server) as page:
        lab = Lab(server.home)
        page.set_default_timeout(1000 * PATIENCE)

        def press(title):
            page.get_by_role("button", name=title).first.click()

        def says(pattern):
            expect(page.locator(".answer")).to_contain_text(re.compile(pattern), timeout=1000 * PATIENCE)

        wait_until(lambda: lab.jobs())
        wait_until(lambda: not lab.jobs())  # The workers are then warm, as they are while a user looks for a file.
        page.goto("/data")
        says("Upload the table")
        with timed("Your data"):
            page.locator("input[type=file]").set_input_files(TABLE)
            says("We will protect")
        if amount:
            choose(page, "What should the model predict", label)
            page.get_by_text("Amounts, such as").click()
            page.get_by_text("predicts the amount itself").wait_for()
        with timed("Explore"):
            press("Save and explore")
            says("the model .* our quick estimate")
        with timed("Audit"):
            navigate(page, "Audit")
            page.get_by_text("Which records stand out?").wait_for()
        navigate(page, "Decide")
        page.goto(f"{page.url}&max_leakage=25&min_accuracy=60")
        says("Set two limits")
        with timed("Decide: the search"):
            press("Find my ε")
            says("Use ε")
        with timed("Decide: the report"):
            press("Next: sign the report")
            press("Create the report")
            download(page, "Download the report")
        with timed("Decide: the model"):
            press("Take the model")
            press("Train the model")
            download(page, "Download the model")
        with timed("Models"):
            press("Score new rows")
            page.locator("input[type=file]").set_input_files(TABLE)
            download(page, "Download the predictions")
        for title, answer in {"Explore": "our ", "Audit": "[Ll]eak", "Decide": "ready", "Your data": "."}.items():
            with timed(f"{title}, again"):
                navigate(page, title)
                says(answer)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patients", type=int)
    parser.add_argument("--amount", action="store_true", help="predict the number of medicines")
    parser.add_argument("--only", choices=("commands", "pages"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path(TABLE).write_bytes(simulate_stays(options.patients))
        for way in (commands, pages):
            if options.only in (None, way.__name__):
                way("Medicines" if options.amount else "Outcome", options.amount)


if __name__ == "__main__":
    main()
