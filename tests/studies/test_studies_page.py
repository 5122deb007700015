"""The page and the command, on the real server."""

import csv

from playwright.sync_api import expect

from support.costs import costs
from support.server import download


def test_a_study_runs_from_one_click_and_the_command_agrees(page, command, tmp_path):
    page.goto("/studies?study=epochs&data=digits&recipe=tuned")
    page.get_by_role("combobox", name="Model").click()
    expect(page.get_by_role("option").first).to_be_visible()
    expect(page.get_by_role("option", name="no DP")).to_have_count(0)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Class sizes.").click()
    expect(page.locator(".answer")).to_have_text("Are the smallest classes the most exposed?")
    page.get_by_role("button", name="Run the study (about").click()
    expect(page.get_by_text("Data: Handwritten digits")).to_be_visible()
    table = download(page, "Download data")
    expect(page.locator(".js-plotly-plot")).to_have_count(2)

    outcome = command.json("study", "class-sizes", "digits", "--recipe", "tuned", "--csv", tmp_path / "table.csv")
    answer = outcome["conclusion"].split("\n")[0]
    page.goto(outcome["plot"])
    expect(page.locator(".answer")).to_have_text(answer)
    assert table.read_bytes() == (tmp_path / "table.csv").read_bytes()
    with (tmp_path / "table.csv").open(encoding="utf-8-sig") as file:
        assert sum(int(line["training_rows"]) for line in csv.DictReader(file)) == 1797 // 2


def test_the_full_size_is_estimated_to_take_longer(command):
    quick, full = (command.json("study", "clip-norm", "digits", "--estimate", size) for size in ("--quick", "--full"))
    assert full["estimated_seconds"] > 3 * quick["estimated_seconds"]


def test_bad_requests_name_their_cause(command):
    assert "Choose one of summary" in command.refused("study", "sumary")
    assert "takes no data" in command.refused("study", "time-multiplier", "digits")


def test_the_table_never_overwrites_the_data(command, tmp_path):
    (data := tmp_path / "rows.csv").write_text("a,b")
    assert "would overwrite the data" in command.refused("study", "summary", data, "--csv", data)
    assert data.read_text() == "a,b"


def test_an_amount_is_declined_with_the_reason(command, tmp_path):
    costs(60, 0).to_csv(path := tmp_path / "costs.csv", index=False)
    assert "the studies repeat experiments on classes" in command.refused("study", "epochs", path, "--label", "cost")
