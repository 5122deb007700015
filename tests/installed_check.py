"""Run by `make check-wheel`, against a copy installed outside the checkout."""

import os
from pathlib import Path

import psutil
from playwright.sync_api import expect

from epsilon_lab.engine.locations import APP
from epsilon_lab.ui.page import PAGES
from support.server import Server, navigate, open_page

PROGRAM = Path(os.environ["EPSILON_LAB_INSTALLED"])


def test_it_adds_one_name():
    (record,) = PROGRAM.parents[1].glob("lib/*/site-packages/epsilon_lab-*.dist-info/RECORD")
    names = {line.split("/")[0] for line in record.read_text().splitlines()}
    assert names == {"epsilon_lab", record.parent.name, ".."}


def test_a_checkout_runs_under_plain_streamlit_without_being_installed(browser, tmp_path):
    """In the wheel's environment, with the wheel hidden: what `pip install -r requirements.txt` leaves."""
    (package,) = PROGRAM.parents[1].glob("lib/*/site-packages/epsilon_lab")
    hidden = package.rename(package.with_name("hidden"))
    words = [PROGRAM.with_name("streamlit"), "run", APP, "--server.headless=true", "--server.port"]
    try:
        with Server(tmp_path, words=words) as server, open_page(browser, server) as page:
            page.goto("/?data=digits&model=linear")
            expect(page.locator(".answer")).to_contain_text("our quick estimate")
    finally:
        hidden.rename(package)


def test_it_serves_every_page_themed_and_on_loopback_and_finishes_an_attack(browser, tmp_path):
    with Server(tmp_path, program=PROGRAM) as server, open_page(browser, server) as page:
        listening = [each for each in psutil.Process(server.process.pid).net_connections() if each.status == "LISTEN"]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        page.goto("/?data=digits&model=linear")
        start = page.locator(".st-key-start-attack button")
        expect(start).to_have_css("background-color", "rgb(11, 107, 176)")
        start.click()
        expect(page.locator(".answer")).to_contain_text("our strongest attack")
        for title in PAGES:
            navigate(page, title)
            expect(page.locator(".answer").first).to_be_visible()
        page.goto("/studies?study=time-multiplier")
        expect(page.locator(".answer")).to_be_visible()
