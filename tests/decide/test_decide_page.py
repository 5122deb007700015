import contextlib
import hashlib
import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect
from sklearn.metrics import roc_auc_score

from epsilon_lab.engine.canary.audit import CanaryAudit
from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.report.approval import LONGEST
from epsilon_lab.engine.report.content import Report
from epsilon_lab.engine.report.rendering import to_html
from epsilon_lab.engine.shipping.onnx_file import to_onnx
from support.scripted_search import Script
from support.server import download, unfold

PURPOSE = "Triage <script>document.title='ran'</script> ![](http://127.0.0.1:1/x)\nSecond line"
PRINTED_WIDTH, PRINTED_HEIGHT = 665, 994  # A4 within its margins, in CSS pixels.


def test_from_a_workbook_to_a_model_and_a_report_that_a_failed_check_withdraws(
    page, server, workbook, spreadsheet, tmp_path, call
):
    page.goto("/data")
    page.locator("input[type=file]").set_input_files(workbook)
    page.get_by_role("button", name="Save and decide").click()
    page.get_by_role("radio", name="Light").click()
    expect(page.get_by_text("at most 45 of")).to_be_visible()
    for title, value, echo in (("Most leakage", "30", "at most 50 of"), ("Least usefulness", "70", "at least 70%")):
        page.get_by_role("textbox", name=title).fill(value)
        page.keyboard.press("Enter")
        expect(page.get_by_text(echo)).to_be_visible()
    unfold(page, "Retraining, groups")
    page.get_by_role("textbox", name="Models to be trained").fill("2")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("models=2"))
    page.get_by_role("button", name="Find my ε").click()
    answer = page.locator(".answer")
    expect(answer).to_contain_text("the one on leakage is proven for all 2 models together")
    headline = answer.inner_text()

    page.get_by_role("button", name="Take the model").click()
    page.get_by_role("button", name="Train the model").click()
    model, again = (download(page, "Download the model").read_bytes() for _ in range(2))
    assert model == again and download(page, "As ONNX").read_bytes() == to_onnx(model)
    expect(answer).to_contain_text("Your model is ready, trained on 800 people")
    expect(page.get_by_text("Training model 2 of 2")).to_be_visible()

    page.get_by_role("button", name="Back to the report").click()
    page.get_by_label("What is the model for?").fill(PURPOSE)
    page.get_by_label("Who gets the model?").fill("<u>The wards")
    page.get_by_label("Who reviews it?").fill("<i>Privacy office")
    page.get_by_role("button", name="Create the report").click()
    html, fields = download(page, "Download the report"), download(page, "The same as JSON")
    expect(page.frame_locator("iframe").locator(".headline")).to_have_text(headline)
    html = Path(shutil.copy(html, tmp_path / "report.html"))
    report = json.loads(fields.read_text())
    epsilon, sha256 = f"{report['decision']['epsilon']:g}", hashlib.sha256(model).hexdigest()
    assert report["decision"]["limits"] == {"max_advantage": 0.3, "min_utility": 0.7, "on": "kept", "models": 2}
    assert (report["purpose"], report["decision"]["headline"]) == (PURPOSE, headline)
    assert report["guarantee"]["budget"]["advantage_ceiling"] < report["guarantee"]["together"]["ceiling"] <= 0.3

    opened, requests = page.context.new_page(), []
    opened.on("request", lambda request: requests.append(request.url))
    opened.goto(html.as_uri())
    expect(opened.locator(".headline")).to_have_text(headline)
    expect(opened.locator("h1")).to_have_text(workbook.name)
    assert all(
        text in opened.locator(".first").inner_text() for text in (sha256, "<i>Privacy office", "up to 2 models")
    )
    assert opened.locator(".typed").all_inner_texts() == [PURPOSE, "<u>The wards"]
    assert opened.locator(".command").first.text_content() == report["command"]
    assert opened.locator(".tried tbody tr").count() == len(report["tried"])
    assert (opened.locator("script, img, u").count(), requests) == (0, [html.as_uri()])
    longest = {name: "Word " * (most // 5) for name, most in LONGEST.items()}
    about = report["data"]["about"] | {"inputs": [f"A long name of column {number}" for number in range(99)]}
    opened.set_content(to_html(Report(**report | longest | {"data": report["data"] | {"about": about}})).decode())
    opened.emulate_media(media="print")
    opened.set_viewport_size({"width": PRINTED_WIDTH, "height": PRINTED_HEIGHT})
    assert opened.locator(".lines").bounding_box()["y"] + 20 < PRINTED_HEIGHT
    opened.close()
    with contextlib.chdir(workbook.parent):
        again = call(*shlex.split(report["command"])[1:])
    for part in ("data", "decision", "guarantee", "leakage", "approval"):
        assert again[part] == report[part]

    page.get_by_role("button", name="Take the model").click()
    page.get_by_role("button", name="Score new rows").click()
    page.locator("input[type=file]").set_input_files(spreadsheet)
    expect(answer).to_contain_text("Scored 1,600 rows")
    predictions = pd.read_csv(download(page, "Download the predictions"))
    outcomes = pd.read_csv(spreadsheet, sep=";")["<u>the outcome"]
    assert list(predictions) == ["row", "prob_<img src=x>", "prob_=1+1"]
    assert roc_auc_score(outcomes == "=1+1", predictions["prob_=1+1"]) > 0.8
    page.get_by_role("radio", name="Ledger").click()
    expect(page.get_by_role("cell", name=sha256[:12])).to_be_visible()
    [own] = [each for each in call("ledger")["people"][0]["entries"] if each["table"] == workbook.name]
    assert (own["id"], own["epsilon"], own["unit"]) == (sha256, float(epsilon), "person")

    page.goto("/data")
    page.get_by_role("button", name=f"{workbook.name}, to predict").click()
    expect(answer).to_have_text(headline)
    page.get_by_role("button", name="Your table").click()
    page.get_by_role("button", name="Save and decide").click()
    expect(answer).to_have_text(headline)
    decide = page.url
    unfold(page, "How we know")
    page.get_by_role("button", name="Pin this run").click()
    expect(page.get_by_role("table")).to_contain_text(f"ε = {epsilon}")
    for attack in ("Quick estimate", "Full attack"):
        expect(page.get_by_role("row", name=attack)).to_contain_text(re.compile(r"\d \(.* to .*\)"))
    page.get_by_role("button", name=f"Use ε = {epsilon} on the other pages").click()
    expect(page.get_by_text("is in use")).to_be_visible()
    page.reload()
    expect(page.get_by_role("table")).to_contain_text(f"ε = {epsilon}")
    unfold(page, "How we know")
    page.get_by_role("link", name="See it on Explore").click()
    expect(answer).to_contain_text(f"At ε = {epsilon}")

    lab = Lab(server.home)
    [audit] = [each for each in lab.store.tasks(CanaryAudit) if each.experiment.data.about.title == workbook.name]
    lab.put(audit, lab[audit].replace(exceeds_claim=True, empirical_epsilon=99))
    page.goto(f"{decide}&decide_step=model")
    expect(answer).to_contain_text(f"Do not rely on ε = {epsilon}")
    expect(page.get_by_role("button", name="Take the model")).to_be_disabled()
    page.get_by_role("button", name="Create the report").click()
    expect(page.frame_locator("iframe").locator(".signing")).to_contain_text("No model.")


def test_an_observed_limit_counts_only_once_it_is_accepted_and_a_remedy_takes_one_click(page, server):
    lab, script = Lab(server.home), Script(lambda run: 0.99 if run.settings.epsilon >= 1 else 0.5)
    digits = InMemory().compute(Describe(source=CATALOGUE["digits"].source))
    for limit in (0.03, 0.04, 0.1):
        found = script.search(limit, 0.9, data=digits, model="linear")
        lab.put(script.task, found)
    page.goto("/decide?data=digits&model=linear&max_leakage=3")
    answer = page.locator(".answer")
    expect(answer).to_contain_text("No ε is proven")
    page.get_by_text("Accept ε = 1 without proof").click()
    expect(answer).to_contain_text("only observed, not proven")
    page.get_by_role("textbox", name="Most leakage").fill("4")
    page.keyboard.press("Enter")
    expect(answer).to_contain_text("No ε is proven")

    page.get_by_role("button", name="3 points, 90% usefulness: no ε is proven").click()
    expect(answer).to_contain_text("only observed, not proven")
    page.get_by_text("Accept ε = 1 without proof").click()
    page.get_by_role("button", name="Accept more leakage: 10.0 points").click()
    expect(answer).to_contain_text("Use ε = 1")


def test_a_bad_limit_in_the_address_can_be_corrected(page):
    page.goto("/decide?data=digits&model=forest&max_leakage=nan")
    expect(page.get_by_text("it should be a number from 0 to 100")).to_be_visible()
    page.get_by_role("textbox", name="Most leakage").fill("7,5")
    page.keyboard.press("Enter")
    expect(page.get_by_text("at most 27.5 of")).to_be_visible()
    expect(page.get_by_role("button", name="Find my ε")).to_be_visible()


def test_what_is_epsilon_follows_its_slider(page):
    page.goto("/epsilon?example_epsilon=0.01&risk=7")
    page.get_by_role("button", name="Reset the risk").click()
    expect(page.locator(".answer")).to_contain_text("a risk of 2% into at most 2.021%")
    expect(page.get_by_text("of 1,000 said yes")).to_have_count(2)
    page.get_by_role("slider", name="Epsilon").press("ArrowRight")
    expect(page.locator(".answer")).to_contain_text("At ε = 0.03")
    page.go_back()
    expect(page.locator(".answer")).to_contain_text("At ε = 0.01")
