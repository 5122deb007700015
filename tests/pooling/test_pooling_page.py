import json

from playwright.sync_api import expect

from support.layout import assert_no_label_is_cut_beside_the_sidebar


def test_the_page_answers_by_itself_and_follows_its_controls(page):
    page.goto("/pooling?pool_clients=3&pool_size=3000&pool_epsilon=10")
    answer = page.locator(".answer")
    expect(answer).to_contain_text("At ε = 10, starting from 300 rows of their own")
    expect(answer).to_contain_text("of 3 simulated clients")
    expect(page.get_by_text("The last step is not private")).to_be_visible()
    expect(page.get_by_text("covers one shared model per client")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_have_count(5)
    expect(page.locator(".st-key-plot-lift-by-epsilon .scatterlayer .trace").first.locator(".point")).to_have_count(4)
    with page.expect_download() as download:
        page.locator(".st-key-download-clients button").click()
    assert download.value.path().read_text("utf-8-sig").count("Simulated clients") == 3
    assert_no_label_is_cut_beside_the_sidebar(page)

    page.get_by_text("Established, with all its rows").click()
    expect(answer).to_contain_text("with all their rows")


def test_a_users_table_is_pooled_and_its_text_stays_text(page, churn_csv):
    page.goto("/pooling?pool_data=table")
    table = churn_csv({"<b>x</b>": 300, "y": 300, "calm": 50}).encode()
    page.locator("input[type=file]").set_input_files({"name": "shops.csv", "mimeType": "text/csv", "buffer": table})
    page.get_by_role("combobox", name="Client column").click()
    page.get_by_role("option", name="shop").click()
    expect(page.locator(".answer")).to_contain_text("of 3 clients")
    expect(page.locator(".aside")).to_contain_text("AUC is undefined for “calm”")
    expect(page.locator(".st-key-plot-clients .xtick").get_by_text("<b>x</b>")).to_be_visible()

    page.get_by_text("Your table", exact=True).click()
    page.get_by_role("button", name="Change how it is read").click()
    page.get_by_role("combobox", name="Encoding").click()
    page.get_by_role("option", name="Western European").click()
    expect(page.get_by_text("Encoding: Western European")).to_be_attached()
    page.keyboard.press("Escape")
    schema = {"name": "Shops", "label": "left", "positive": "yes", "base_rate": 0.3}
    text = json.dumps(schema | {"numbers": [{"name": "a", "centre": 0, "scale": 1}]}).encode()
    page.locator("input[type=file]").set_input_files({"name": "s.json", "mimeType": "application/json", "buffer": text})
    expect(page.get_by_text("come from a declared public schema")).to_be_visible()
    page.reload()
    expect(page.get_by_text("come from a declared public schema")).to_be_visible()
    expect(page.get_by_text("Encoding: Western European")).to_be_attached()
