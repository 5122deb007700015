import csv
import io
from unittest import mock

import pandas as pd
import pytest
import streamlit as st
from playwright.sync_api import expect

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.own_model.splits_file import write_splits
from epsilon_lab.engine.phrases import points
from epsilon_lab.engine.tables.answers import Answers
from epsilon_lab.engine.tables.table import read_table
from epsilon_lab.engine.tables.uploads import store_upload
from epsilon_lab.ui import choices, controls
from epsilon_lab.ui.jobs import follow
from support.attack_cases import predictions_for, visits
from support.made_up_data import Blobs
from support.server import unfold

SMALL = "data=digits&model=linear&train_size=300"


def test_the_audit_page_runs_every_attack_and_the_canaries(page):
    page.goto(f"/audit?{SMALL}&epsilon=2&show_groups=True&show_proven=True&show_canary=True")
    expect(page.get_by_text("Which records stand out?")).to_be_visible()
    expect(page.locator(".answer")).to_contain_text("eak detected")
    expect(page.locator(".st-key-plot-leaks")).to_contain_text("Proven ceiling")
    unfold(page, "How did each attack do?")
    for plot in ("attacks", "roc", "scores", "group-accuracy", "group-leakage"):
        expect(page.locator(f".st-key-plot-{plot} .main-svg").first).to_be_visible()
    proven, table = page.get_by_test_id("stTable").all()
    expect(proven).to_contain_text("Singling out")
    expect(page.locator(".st-key-plot-roc")).to_contain_text("Proven ceiling")
    for attack in ("k-means", "Shokri", "Loss threshold", "Label-only", "LiRA", "RMIA", "Combined"):
        expect(table).to_contain_text(attack)
    # 300 non-members can show a rate of 1%, but not one of 0.1%.
    expect(table.get_by_text("not measurable")).to_have_count(6)
    expect(page.get_by_test_id("stMetric").filter(has_text="Claimed ε")).to_contain_text("at most 2")
    expect(page.get_by_test_id("stMetric").filter(has_text="Empirical ε")).to_contain_text("at least 0.")

    with page.expect_download() as download:
        page.locator(".st-key-download-attacks button").first.click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [row["Members"] for row in rows] == ["300"] * 7
    [headline] = {float(row["Headline"]) for row in rows}
    assert headline == max(float(row["Advantage"]) for row in rows)
    expect(page.locator(".st-key-plot-leaks")).to_contain_text(points(headline))
    expect(page.get_by_text(f"The headline is the highest line: {points(headline)} (")).to_be_visible()
    for row in rows:
        assert round(300 * float(row["Advantage"])) == int(row["True positives"]) - int(row["False positives"])
    expect(page.get_by_role("button", name="Compare with no DP")).to_be_visible()


def test_a_users_own_model_goes_from_its_predictions_to_a_report(page, server):
    lab = Lab(server.home)
    splits = write_splits(read_table(visits().encode()), Answers(label="ill", person="patient"), None, 4, 0)[0]
    # Saved unlike another test's copy, whose splits the shared store would remember.
    returned = predictions_for(pd.read_csv(io.BytesIO(splits))).to_csv(index=False, sep="\t").encode()
    page.goto(f"/audit?view=own&claimed_epsilon=0.1&predictions={store_upload(lab, 'r.csv', returned).digest}")
    expect(page.locator(".aside")).to_have_text("Add the splits that they were trained on.")
    page.locator("input[type=file]").set_input_files({"name": "s.csv", "mimeType": "text/csv", "buffer": splits})
    expect(page.locator(".answer")).to_contain_text("The claim of ε = 0.1 is refuted. Leak detected")
    expect(page.locator(".st-key-plot-leaks")).to_contain_text("Claimed ceiling")
    page.get_by_role("button", name="Next: compare remedies").click()
    expect(page.locator(".st-key-plot-remedies")).to_contain_text("Labels only")
    page.get_by_role("button", name="Next: get the report").click()
    page.get_by_role("button", name="Create the report").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    report = download.value.path().read_text("utf-8")
    assert all(text in report for text in ("Over the limit of 10 points", "The attacks refute it", "Rounding"))


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("hidden", "1,024", (1024,)),
        ("hidden", "64,128 32", (64, 128, 32)),
        ("clip", "0,5", 0.5),
        ("train_size", "10 000", 10_000),
        ("epsilon", "No DP", None),
    ],
)
def test_settings_are_read_as_people_type_them(name, text, value, monkeypatch):
    monkeypatch.setattr(st, "session_state", {"choices": {name: text}})
    monkeypatch.setattr(choices, "showing", lambda *_: {})
    assert getattr(controls.settings_controls(controls.DataChoice("Blobs", Blobs()), hide=()), name) == value


def test_the_canary_command(command):
    found = command.json("canary", "digits", "--model", "linear", "--train-size", 300, "--epsilon", 2)
    assert found["empirical_epsilon"] < found["claimed_epsilon"] <= 2
    assert found["correct"] > 0.55 * found["guesses"]
    assert "no epsilon to audit" in command.refused("canary", "digits", "--epsilon", "none")


def test_an_attack_goes_on_for_the_tab_that_watches_when_the_one_that_began_it_moves_on(tmp_path, monkeypatch):
    monkeypatch.setattr(Lab, "_schedule", lambda _: mock.Mock())  # Nothing is run, so the jobs stay in the queue.
    lab, first, second = Lab(tmp_path), {}, {}
    before, after = ([Describe(source=Blobs(rows_each=each))] for each in (1, 2))
    for tab, tasks in ((first, before), (second, before), (first, after), (second, before)):
        monkeypatch.setattr(st, "session_state", tab)
        follow(lab, tasks, "Attacking", key="attack")
    assert lab.job(before).active and lab.job(after).active
