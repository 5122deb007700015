import json
import shlex

from playwright.sync_api import expect

from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import InMemory
from support.scripted_search import Script

PURPOSE = "Triage <script>document.title='ran'</script> ![](http://127.0.0.1:1/x)\nSecond line"


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_from_a_spreadsheet_and_limits_to_an_opened_report(page, command, spreadsheet, tmp_path, monkeypatch):
    # The page proposes the answers last given for a file. Giving them here keeps other tests from deciding the label.
    answers = ("--label", "<u>the outcome", "--person", "patient", "--drop=-note", "--type", "ward=category")
    command.json("estimate", spreadsheet, *answers, "--model", "linear", "--epochs", 4)
    page.goto("/data")
    page.locator("input[type=file]").set_input_files(spreadsheet)
    page.get_by_role("button", name="Save and decide").click()
    expect(page.get_by_text("Set your limits")).to_be_visible()
    # Only to keep the test short.
    page.goto(f"{page.url}&model=linear&epochs=4")
    for title, value, echo in (("Most leakage", "30", "at most 50 of"), ("Least accuracy", "70", "at least 70%")):
        page.get_by_role("spinbutton", name=title).fill(value)
        page.keyboard.press("Enter")
        expect(page.get_by_text(echo)).to_be_visible()
    page.get_by_role("button", name="Find my ε").click()
    answer = page.locator(".answer")
    expect(answer).to_contain_text("the one on leakage is proven")
    headline = answer.inner_text()

    page.get_by_label("What is the model for?").fill(PURPOSE)
    page.get_by_label("Who reviews it?").fill("<i>Privacy office")
    page.get_by_role("button", name="Create the report").click()
    html, fields = download(page, "Download the report", tmp_path), download(page, "The same as JSON", tmp_path)
    report = json.loads(fields.read_text())
    epsilon = f"{report['decision']['epsilon']:g}"
    assert report["decision"]["limits"] == {"max_advantage": 0.3, "min_utility": 0.7, "on": "kept"}
    assert (report["purpose"], report["decision"]["headline"]) == (PURPOSE, headline)

    opened, requests = page.context.new_page(), []
    opened.on("request", lambda request: requests.append(request.url))
    opened.goto(html.as_uri())
    expect(opened.locator(".headline")).to_have_text(headline)
    expect(opened.locator("h1")).to_have_text(spreadsheet.name)
    assert opened.locator(".typed").all_inner_texts() == [PURPOSE, "<i>Privacy office"]
    assert opened.locator(".command").text_content() == report["command"]
    assert opened.locator(".tried tbody tr").count() == len(report["tried"])
    assert (opened.locator("script, img, u").count(), requests) == (0, [html.as_uri()])
    opened.close()
    monkeypatch.chdir(spreadsheet.parent)
    again = command.json(*shlex.split(report["command"])[1:])
    for part in ("data", "decision", "guarantee", "leakage"):
        assert again[part] == report[part]

    page.get_by_role("button", name="Pin this run").click()
    expect(page.get_by_role("table")).to_contain_text(f"ε = {epsilon}")
    page.get_by_role("button", name=f"Use ε = {epsilon} on the other pages").click()
    expect(page.get_by_text("is in use")).to_be_visible()
    page.reload()
    expect(page.get_by_role("table")).to_contain_text(f"ε = {epsilon}")
    expect(answer).to_have_text(headline)
    page.get_by_role("link", name="See it on Explore").click()
    expect(answer).to_contain_text(f"At ε = {epsilon}")


def test_an_observed_limit_counts_only_once_it_is_accepted(page, server):
    lab, script = Lab(server.home), Script(lambda run: 0.99 if run.settings.epsilon >= 1 else 0.5)
    digits = InMemory().compute(Describe(source=CATALOGUE["digits"].source))
    for limit in (0.03, 0.04):
        found = script.search(limit, 0.9, data=digits, model="linear")
        lab.put(script.task, found)
    page.goto("/decide?data=digits&model=linear&max_leakage=3")
    answer = page.locator(".answer")
    expect(answer).to_contain_text("No ε is proven")
    page.get_by_text("Accept ε = 1 without proof").click()
    expect(answer).to_contain_text("only observed, not proven")
    page.get_by_role("spinbutton", name="Most leakage").fill("4")
    page.keyboard.press("Enter")
    expect(answer).to_contain_text("No ε is proven")


def test_a_bad_limit_in_the_address_can_be_corrected(page):
    page.goto("/decide?data=digits&max_leakage=nan")
    expect(page.get_by_text("A limit must be a number from 0 to 100")).to_be_visible()
    page.get_by_role("spinbutton", name="Most leakage").fill("5")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Find my ε")).to_be_visible()


def test_what_is_epsilon_follows_its_slider(page):
    page.goto("/epsilon?example_epsilon=0.01")
    expect(page.locator(".answer")).to_contain_text("a risk of 2% into at most 2.021%")
    expect(page.get_by_text("of 1,000 said yes")).to_have_count(2)
    page.get_by_role("slider", name="Epsilon").press("ArrowRight")
    expect(page.locator(".answer")).to_contain_text("At ε = 0.03")
