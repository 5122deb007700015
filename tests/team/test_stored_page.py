import gzip
import json

from playwright.sync_api import expect

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.decision.pins import pin
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.tables.uploads import store_upload
from epsilon_lab.engine.tables.user_tables import ImportTable, save_dataset
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.transfer import FORMAT, import_results
from support.processes import files_holding
from support.server import wait_until

SECRET = "Zebedee"
ROWS = "".join(f"{row % 2 + row / 997:.3f},{SECRET}{'AB'[row % 2]}\n" for row in range(400))
MARKUP = "<b>x</b> ![](x)"


def test_an_earlier_result_is_read_and_a_file_deleted_while_another_tab_searches_on_it(page, server):
    lab = Lab(server.home)
    upload = store_upload(lab, f"{SECRET}.csv", f"dose,outcome\n{ROWS}".encode())
    source = ImportTable(upload=upload, title=SECRET, label="outcome")
    save_dataset(lab, source)
    for task in (source, Describe(source=source)):
        lab.put(task, task.run(lab))
    # With nothing pinned yet it does not poll, so it will not hear of the deletion.
    idle = page.context.new_page()
    idle.goto(f"/decide?data=own:{SECRET}")
    expect(idle.get_by_role("button", name="Find my ε")).to_be_visible()
    expect(idle.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    # So slow that it is still being measured, and the page asks for it again whenever its job is gone.
    pin(lab, Experiment(data=lab[Describe(source=source)]).vary(epochs=1000, batch_size=2))
    study = {"kind": "Summary", "task": {"upload": dict(upload)}, "result": {"conclusion": f"{SECRET} {MARKUP}"}}
    import_results(lab, gzip.compress(json.dumps({"format": FORMAT, "version": 1, "entries": [study]}).encode()))

    page.goto("/data?bring=stored")
    earlier, option = page.locator(".st-key-earlier").get_by_role("combobox"), page.get_by_role("option", name=SECRET)
    expect(page.locator(".answer")).to_be_visible()
    # Scrolling closes the list, and the browser reports a scroll only with its next frame.
    earlier.evaluate(
        "box => new Promise(done => { box.scrollIntoView(); requestAnimationFrame(() => requestAnimationFrame(done)) })"
    )
    earlier.click()
    option.click()
    expect(page.get_by_text("Do not base a decision on it")).to_be_visible()
    expect(page.get_by_text(f"{SECRET} {MARKUP}")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download all its figures").click()
    assert json.loads(download.value.path().read_text())["result"] == study["result"]
    page.locator(f".st-key-delete-{upload.digest} button").click()

    other = page.context.new_page()
    other.goto(f"/decide?data=own:{SECRET}")
    other.get_by_role("button", name="Find my ε").click()
    for polling in ("search", "pins"):
        expect(other.locator(f".st-key-progress-{polling}")).to_be_visible()
    assert server.home / "queue-1.sqlite" in files_holding(server.home, SECRET)

    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text(f"Deleted {SECRET}.csv and everything")).to_be_visible()
    expect(other.locator("[class*=st-key-progress-]")).to_have_count(0)
    expect(other.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    idle.get_by_role("button", name="Find my ε").click()
    expect(idle.get_by_test_id("stAlertContentError")).to_contain_text(SECRET)
    wait_until(lambda: not files_holding(server.home, SECRET))
