import csv
import re

import psutil
from playwright.sync_api import expect

from epsilon_lab.ui.page import PAGES
from support.layout import assert_no_label_is_cut_beside_the_sidebar
from support.server import unfold


def test_change_epsilon_attack_reload_and_see_every_plot(page, server):
    page.goto("/?data=digits&model=linear")
    answer = page.locator(".answer")
    expect(answer).to_contain_text(
        re.compile(r"At ε = 1 the model is right \d+% of the time, against \d+% without DP .* our quick estimate")
    )

    page.get_by_role("slider").press("ArrowRight")
    expect(answer).to_contain_text(re.compile(r"At ε = 2 the model is right .* our quick estimate"))
    expect(page).to_have_url(re.compile("epsilon=2"))

    page.locator(".st-key-start-attack button").click()
    expect(page.locator(".st-key-progress-attack")).to_contain_text("Attacking")
    page.reload()
    expect(answer).to_contain_text(re.compile(r"At ε = 2 .* our strongest attack"))
    unfold(page, "The figures in detail")
    expect(page.get_by_text(re.compile(r"; Shokri −?\d")).last).to_be_visible()
    # While the page redraws, a plot can stand there twice for a moment.
    for plot, legend in (
        ("utility", "Accuracy"),
        ("leakage", "Full attack"),
        ("per-class", "Chance"),
        ("time", "Chosen model"),
    ):
        expect(page.locator(f".st-key-plot-{plot} .legend").last).to_contain_text(legend)
    expect(page.locator(".st-key-plot-utility .scatterlayer .point")).to_have_count(10)

    with page.expect_download() as download:
        page.locator(".st-key-download-trade-off button").last.click()
    rows = {row["Epsilon"]: row for row in csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())}
    assert float(rows["0.01"]["Accuracy"]) < 0.5 < 0.9 < float(rows["No DP"]["Accuracy"])
    assert rows["2"]["Full attack"] and not rows["No DP"]["Ceiling"]
    assert_no_label_is_cut_beside_the_sidebar(page)
    assert not any(
        "tensorflow" in mapped.path for mapped in getattr(psutil.Process(server.process.pid), "memory_maps", list)()
    )


def test_work_can_be_cancelled_and_resumed(page):
    page.goto("/?data=digits&epochs=1000&seed=5")
    page.locator(".st-key-start-attack button").click()
    page.locator(".st-key-cancel-attack button").click()
    expect(page.get_by_text("Attacking: cancelled")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Resume").click()
    expect(page.locator(".st-key-progress-attack")).to_be_visible()


def test_a_bad_setting_is_named_and_can_be_corrected(page):
    page.goto("/?model=linear&train_size=1,000&clip=<b>0</b>")
    expect(page.get_by_role("alert")).to_contain_text("Clip norm cannot be “<b>0</b>”")
    unfold(page, "Advanced")
    page.get_by_role("textbox", name="Clip norm").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator(".aside")).to_contain_text("trained on 1,000 of")


def test_the_address_cannot_name_a_file(page):
    page.goto(f"/?data={__file__}")
    expect(page.get_by_role("alert")).to_contain_text("The data set cannot be")
    expect(page.get_by_role("button", name="Reset all settings")).to_be_visible()


def test_an_example_starts_with_one_click_whatever_was_set_before(page):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto("/?data=digits&model=forest&max_leakage=0")
    links = page.locator(".st-key-navigation").get_by_role("link")
    expect(links).to_have_count(len(PAGES))
    assert len({link.bounding_box()["y"] for link in links.all()}) == 1
    page.locator(".st-key-example-choose button").click()
    expect(page.locator(".answer")).to_contain_text("Searching for the smallest ε")
    expect(page).to_have_url(re.compile(r"/decide\?data=patients-sim&max_leakage=10&min_accuracy=90$"))
