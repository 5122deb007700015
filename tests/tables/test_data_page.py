import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from epsilon_lab.engine.jobs.lab import Lab
from support.server import choose, navigate, unfold

MARKUP = ["<b>x</b>", "![](x)", "=1+1"]


def upload(page, name, text):
    page.set_input_files("input[type=file]", {"name": name, "mimeType": "text/csv", "buffer": text.encode()})


def bank_calls(rows=400):
    """In the form of the UCI's bank.csv: semicolons, quoted text, and a lopsided label called y."""
    random = np.random.default_rng(0)
    duration = random.integers(5, 900, rows)
    calls = {
        "age": random.integers(18, 90, rows),
        "job": random.choice(["admin.", "services", "unknown"], rows),
        "housing": random.choice(["yes", "no"], rows),
        "duration": duration,
        "y": np.where(duration + random.normal(0, 150, rows) > 750, "yes", "no"),
    }
    return pd.DataFrame(calls).to_csv(index=False, sep=";", quoting=2)


def test_from_an_upload_to_the_trade_off_plot_and_off_the_disk_again(page, server):
    page.goto("/data")
    upload(page, "bank.csv", bank_calls())
    answer = page.locator(".answer")
    expect(answer).to_contain_text("We will protect each row.")
    expect(page.locator(".aside")).to_have_text("400 rows are ready to predict “y” from 4 columns.")
    expect(page.get_by_text("Separator: Semicolon")).to_be_visible()
    digest = re.search("table=([0-9a-f]{32})", page.url)[1]
    page.get_by_role("button", name="Save and explore").click()

    expect(page.locator(".aside")).to_contain_text("bank.csv, 2 classes. Table model, trained on 200 of 400 rows")
    unfold(page, "The figures in detail")
    expect(page.get_by_text(re.compile(r"AUC \d+%.*\d% by guessing", re.DOTALL)).first).to_be_visible()
    expect(page.locator(".st-key-plot-utility .legend").last).to_contain_text("Cases caught")
    for plot in ("utility", "leakage"):
        expect(page.locator(f".st-key-plot-{plot} .point").first).to_be_attached()

    navigate(page, "Your data")
    page.get_by_text("Stored data").click()
    page.locator(f".st-key-delete-{digest} button").click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("Deleted bank.csv and everything")).to_be_visible()
    assert not Lab(server.home).store.keys(subject=digest)
    assert "data=" not in page.url


def test_a_doubt_is_settled_on_the_page_and_markup_stays_text(page):
    rows = "".join(f"{MARKUP[n % 3]};0{n % 7 + 1}/02/2024;u{n // 2}@example.org;E{n % 11}\n" for n in range(60))
    page.goto("/data")
    upload(page, "**x**.csv", "<i>label</i>;day;email;employee_id\n" + rows)
    choose(page, "What should the model predict", "<i>label</i>")
    expect(page.locator(".answer")).to_contain_text("Say who is a person: “email” and “employee_id”")
    choose(page, "Which column identifies a person", "email")
    expect(page.get_by_text("can be read two ways. Choose the date order")).to_be_visible()
    page.get_by_role("button", name="Change how it is read").click()
    choose(page, "Date order", "Day first")
    expect(page.locator(".answer")).to_contain_text("protect each of the 30 people in “email”, with all their rows.")
    expect(page.locator(".aside")).to_have_text("60 rows are ready to predict “<i>label</i>” from 1 column.")
    page.keyboard.press("Escape")
    expect(page.get_by_text("**x**.csv").first).to_be_visible()
    expect(page.locator(".st-key-plot-rows-per-class .xtick")).to_have_text(sorted(MARKUP))
    assert not page.get_by_test_id("stMain").locator("img, b, i, strong:not(.st-key-steps *)").count()
    with page.expect_download() as download:
        page.locator(".st-key-download-rows-per-class button").click()
    assert "'=1+1" in download.value.path().read_text()

    assert "day_first" in page.url
    page.get_by_role("button", name="Save or load the description").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the description").click()
    upload(page, "spec.json", download.value.path().read_text().replace('"role": "person"', '"role": "identifier"'))
    expect(page.locator(".answer")).to_contain_text("We will protect each row.")
    page.keyboard.press("Escape")

    page.goto("/audit?view=own&way=alone")
    expect(page.get_by_text("Download a template for classes")).to_be_visible()
    rows = "".join(
        f"{row % 2},{MARKUP[row // 100]},{(1 - 2 * (row // 100)) * (1 + row % 2 * 5)}\n" for row in range(200)
    )
    upload(page, "scores.csv", "member,label,logit_<b>x</b>\n" + rows)
    expect(page.locator(".answer")).to_contain_text("picks out 100 of every 100 records")
    page.get_by_text("Who is exposed?").click()
    expect(page.get_by_text("Exposed beyond chance: “![](x)” and “<b>x</b>”")).to_be_visible()
