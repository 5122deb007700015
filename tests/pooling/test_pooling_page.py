import json
import re

import pandas as pd
from playwright.sync_api import expect

from epsilon_lab.engine.aggregation.files import read_release, read_schema
from epsilon_lab.engine.aggregation.release import digest
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.ui.pooling.plots import short_names
from support.layout import assert_no_label_is_cut_beside_the_sidebar
from support.server import choose, download, unfold


def upload(page, label, name, content):
    field = page.get_by_test_id("stFileUploader").filter(has_text=label).locator("input[type=file]")
    field.set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def test_the_page_answers_by_itself_and_follows_its_controls(page):
    page.goto("/pooling?pool_clients=2&pool_size=1000&pool_epsilon=10")
    answer = page.locator(".answer")
    expect(answer).to_contain_text(re.compile("At ε = 10, .* of 2 simulated clients"))
    expect(page.locator(".aside")).to_contain_text("has 300 rows of its own")
    expect(page.get_by_text("The last step is not private")).to_be_visible()
    expect(page.locator(".st-key-plot-lift-by-epsilon .scatterlayer .trace").first.locator(".point")).to_have_count(4)
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    unfold(page, "The figures in detail")
    expect(page.get_by_text("covers one shared model per client")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_have_count(6)
    with page.expect_download() as started:
        page.locator(".st-key-download-clients button").click()
    assert pd.read_csv(started.value.path())["Gives to each other client, AUC"].count() == 2
    assert_no_label_is_cut_beside_the_sidebar(page)

    page.get_by_text("Established, with all its rows").click()
    expect(page.locator(".aside")).to_contain_text("has all its own rows")


def test_a_users_table_is_pooled_and_its_text_stays_text(page, churn_csv):
    page.goto("/pooling?pool_data=table")
    upload(page, "names the client", "shops.csv", churn_csv({"<b>x</b>": 100, "y": 100, "calm": 50}).encode())
    page.get_by_role("button", name="Change how it is read").click()
    choose(page, "Encoding", "Western European")
    expect(page.get_by_text("Encoding: Western European")).to_be_attached()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Description").click()
    schema = {"name": "Shops", "label": "left", "positive": "yes", "base_rate": 0.3}
    upload(
        page, "Its file", "s.json", json.dumps(schema | {"numbers": [{"name": "a", "centre": 0, "scale": 1}]}).encode()
    )
    expect(page.get_by_text("Description: Shops")).to_be_visible()
    page.keyboard.press("Escape")
    choose(page, "Client column", "shop")
    expect(page.locator(".answer")).to_contain_text("of 3 clients")
    page.reload()
    expect(page.locator(".aside")).to_contain_text("Nothing can be measured for “calm”")
    expect(page.locator(".st-key-plot-clients .ytick").get_by_text("<b>x</b>")).to_be_visible()
    expect(page.get_by_role("combobox", name="Client column")).to_be_visible()
    unfold(page, "The figures in detail")
    expect(page.get_by_text("come from a declared public schema")).to_be_visible()
    expect(page.get_by_text("Encoding: Western European")).to_be_attached()


def test_two_clients_go_through_the_exchange(page, server, churn_csv):
    answer, book = page.locator(".answer"), Book(server.home)
    page.goto("/pooling?pool_view=agree&pool_from=table")
    upload(page, "anyone may see", "open.csv", churn_csv({"open": 200}, seed=1).encode())
    choose(page, "Leave out", "shop")
    page.keyboard.press("Escape")
    page.get_by_text("This table is public.").click()
    page.get_by_role("button", name="Build the description").click()
    page.get_by_role("textbox", name="Name").fill("Churn <b>")
    page.get_by_role("button", name="Save the changes").click()
    expect(answer).to_have_text("“Churn <b>” describes 7 columns, to predict whether “left” is “yes”.")
    schema = download(page, "Download the description")

    page.get_by_role("button", name="Next: share your model").click()
    upload(page, "Your own table", "north.csv", churn_csv({"north": 3000}, seed=2).encode())
    expect(answer).to_have_text("A release of these 3,000 rows will spend ε = 1.")
    before = len(book.read().entries)
    page.get_by_role("button", name="Make a release").click()
    north = download(page, "Download the release")
    expect(page.get_by_test_id("stMetric").filter(has_text="Spent")).to_contain_text("ε = ")
    assert download(page, "Download the release").read_bytes() == north.read_bytes()
    assert [entry.release for entry in book.read().entries[before:]] == [digest(read_release(north))]
    assert read_release(north).public == read_schema(schema)

    # The second client starts a session of its own, with nothing but the two files.
    page.goto("/pooling?pool_view=agree")
    upload(page, "The description", "schema.json", schema.read_bytes())
    expect(answer).to_contain_text("describes 7 columns")
    page.locator(".st-key-step-4 button").click()
    upload(page, "Your own table", "south.csv", churn_csv({"south": 40}, seed=3).encode())
    upload(page, "The other clients' releases", "schema.json", schema.read_bytes())
    expect(page.get_by_text("“schema.json” is not a usable")).to_be_visible()
    upload(page, "The other clients' releases", "north.json", north.read_bytes())
    expect(answer).to_contain_text("With 1 release, your model")
    expect(page.locator(".st-key-plot-releases .ytick")).to_have_text("north.json")
    expect(page.get_by_text("Not private for the rows")).to_be_visible()
    assert json.loads(download(page, "Download the model").read_text())["private"] is False
    assert len(pd.read_csv(download(page, "Predictions for your table"))) == 40
    upload(page, "New rows", "new.csv", b"a,b,c,d,e,f,plan\n2,-2,0,0,0,0,pro\n-2,2,0,0,0,0,pro\n")
    likely, unlikely = pd.read_csv(download(page, "Predictions for the new rows"))["probability"]
    assert likely > 2 * unlikely

    page.locator(".st-key-step-3 button").click()
    page.get_by_role("button", name="Make a release").click()
    south = download(page, "Download the release")
    page.get_by_role("button", name="Use another file").click()
    choose(page, "Or choose a saved table", "north.csv")
    expect(answer).to_contain_text("is ready to send")
    page.get_by_role("button", name="Next: use their models").click()
    upload(page, "The other clients' releases", "south.json", south.read_bytes())
    expect(answer).to_contain_text("With 1 release, your model")
    expect(page.get_by_text("your release carries")).to_be_visible()
    assert len(book.read().entries) == before + 2


def test_long_names_stay_apart():
    names = [f"St Mary's University Hospital, {ward} wing, intensive care unit" for ward in ("north", "south", "sea")]
    names += [f"St Mary's University Hospital {number}" for number in (1, 2)]
    assert len(set(shortened := short_names(names))) == 5 and max(map(len, shortened)) <= 24
