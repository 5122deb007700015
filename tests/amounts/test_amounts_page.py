import json
import re

import pandas as pd
from playwright.sync_api import expect
from sklearn.metrics import r2_score

from support.costs import costs
from support.server import choose, download

OF_CLASSES = re.compile(r"(?i)\b(class(es)?|accura\w+|probabilities)\b")


def test_from_a_table_of_costs_to_a_report_and_predictions(page, tmp_path, command):
    table, new, answer = tmp_path / "costs.csv", costs(500, seed=1), page.locator(".answer")
    costs(1500, rows_each=2).to_csv(table, index=False, sep=";", decimal=",")
    page.goto("/data")
    page.locator("input[type=file]").set_input_files(table)
    expect(answer).to_contain_text("each of the 1,500 people")
    for label, said in (("age", "Say whether “age” holds amounts or classes"), ("cost", "each of the 1,500 people")):
        choose(page, "What should the model predict", label)
        expect(answer).to_contain_text(said)
    page.get_by_role("button", name="Save and decide").click()
    page.get_by_role("radio", name="Light").click()
    expect(page).to_have_url(re.compile("min_accuracy=95"))
    page.get_by_role("textbox", name="Least usefulness").fill("60")
    page.keyboard.press("Enter")
    expect(page.get_by_text("at least 60%")).to_be_visible()
    page.get_by_role("button", name="Find my ε").click()
    expect(answer).to_contain_text("Use ε")
    assert not OF_CLASSES.search(page.locator("body").inner_text())

    page.get_by_role("button", name="Next: sign the report").click()
    page.get_by_role("button", name="Create the report").click()
    report = json.loads(download(page, "The same as JSON").read_text())
    text = page.frame_locator("iframe").locator("body").inner_text()
    assert "typically off by" in text and not OF_CLASSES.search(text)
    assert report["utility"]["mean_absolute_error"]["high"] < report["utility"]["guessing_error"]
    assert not report["canary"]["exceeds_claim"] and report["leakage"]["extent"] == "full"

    page.get_by_role("button", name="Take the model").first.click()
    page.get_by_role("button", name="Train the model").click()
    page.get_by_role("button", name="Score new rows").click()
    rows = new.drop(columns="cost").to_csv(index=False, sep=";", decimal=",").encode()
    page.locator("input[type=file]").set_input_files({"name": "new.csv", "mimeType": "text/csv", "buffer": rows})
    predictions = pd.read_csv(download(page, "Download the predictions"))
    assert list(predictions) == ["row", "prediction"] and r2_score(new.cost, predictions.prediction) > 0.15

    found = command.json("estimate", table, "--label", "cost", "--amount", "--epsilon", "3")
    assert 0 < found["r2"]["low"] < found["r2"]["high"] < 1 and "accuracy" not in found
    limits = "--max-advantage=0.1", "--min-accuracy=0.5"
    assert "this label is an amount" in command.refused("recommend", table, "--label=cost", *limits)
