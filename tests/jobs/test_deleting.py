"""A tab may go on asking for work on a file that another tab has deleted."""

import os

import pytest

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.decision.pins import pin
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Job, Queue
from epsilon_lab.engine.jobs.scheduler import Scheduler
from epsilon_lab.engine.jobs.store import Store
from epsilon_lab.engine.tables.stored import clear_results, delete_data, stored_data
from epsilon_lab.engine.tables.uploads import UploadReceipt, store_upload
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from support.processes import files_holding
from support.small_tasks import Made

SECRET = "Zebedee"
CONTENT = ("dose,outcome\n" + "".join(f"{row * 0.37:.2f},{SECRET}{'AB'[row % 2]}\n" for row in range(80))).encode()


@pytest.fixture(params=["alone", "signed in", "on a cluster"])
def lab(request, tmp_path, monkeypatch):
    """Its jobs stay in the queue, since nothing schedules them."""
    monkeypatch.setattr(Scheduler, "_tick", lambda _: None)
    with Lab(tmp_path, workers=1, cluster="tcp://127.0.0.1:1" if request.param == "on a cluster" else "") as shared:
        yield shared.for_user("a@example.org") if request.param == "signed in" else shared


def model_on_a_file(lab):
    source = ImportTable(upload=store_upload(lab, f"{SECRET}.csv", CONTENT), title=SECRET, label="outcome")
    for task in (source, Describe(source=source)):
        lab.put(task, task.run(lab))
    return TrainModel(experiment=Experiment(data=lab[Describe(source=source)]))


def test_a_tab_that_is_behind_leaves_no_job_and_no_pin(lab, tmp_path):
    model = model_on_a_file(lab)
    lab.submit([model], "Searching")
    assert tmp_path / "queue-1.sqlite" in files_holding(tmp_path, SECRET)
    delete_data(lab, stored_data(lab)[0])
    assert "deleted" in lab.submit([model], "Searching").error
    for ask in (lambda: lab.run(model), lambda: pin(lab, model.experiment)):
        with pytest.raises(InputError, match="deleted"):
            ask()
    assert files_holding(tmp_path, SECRET) == []


def test_a_job_that_starts_again_during_the_deletion_goes_too(lab, tmp_path, monkeypatch):
    model, delete = model_on_a_file(lab), Store.delete
    monkeypatch.setattr(Store, "delete", lambda *arguments: (lab.submit([model], "Measuring"), delete(*arguments)))
    delete_data(lab, stored_data(lab)[0])
    assert files_holding(tmp_path, SECRET) == []


def test_a_job_that_is_written_just_after_the_deletion_is_taken_back(lab, tmp_path, monkeypatch):
    model, add = model_on_a_file(lab), Queue.add
    monkeypatch.setattr(Queue, "add", lambda *arguments: (delete_data(lab, stored_data(lab)[0]), add(*arguments)))
    lab.submit([model], "Searching")
    assert files_holding(tmp_path, SECRET) == []


@pytest.mark.parametrize("finished", [False, True])
def test_work_that_went_on_after_the_cache_was_cleared_goes_with_its_file(lab, tmp_path, finished):
    model = model_on_a_file(lab)
    lab.submit([model], "Training")
    clear_results(lab)
    if finished:
        lab.put(model, Made())
    delete_data(lab, stored_data(lab)[0])
    assert files_holding(tmp_path, SECRET) == []


def test_a_job_that_an_earlier_deletion_left_behind_goes_at_the_next_start(tmp_path):
    left = Job("id", str(tmp_path), SECRET, "file", 1, 0, 0, True, "", "", "bad input")
    Queue(tmp_path).add(left, [])
    with Lab(tmp_path, workers=1).serve():
        assert files_holding(tmp_path, SECRET) == []


def test_a_colleague_keeps_their_copy_and_their_job(lab):
    colleague = lab.for_user("b@example.org")
    for each in (lab, colleague):
        each.submit([model_on_a_file(each)], "Training")
    delete_data(lab, stored_data(lab)[0])
    assert [(len(each.jobs()), len(stored_data(each))) for each in (lab, colleague)] == [(0, 0), (1, 1)]


@pytest.mark.parametrize("receipt_too", [False, True])
def test_a_truncated_upload_is_read_again_and_keeps_its_name(tmp_path, receipt_too):
    lab = Lab(tmp_path)
    upload = store_upload(lab, "visits.csv", CONTENT)
    for task in (upload, UploadReceipt(digest=upload.digest))[: 1 + receipt_too]:
        os.truncate(lab.store.path(task.key), 300)
    assert lab[store_upload(lab, "visits.csv", CONTENT)].data.tobytes() == CONTENT
    assert [data.name for data in stored_data(lab)] == ["visits.csv"]


def test_an_entry_says_what_it_is_and_which_recipe_it_followed(tmp_path):
    lab = Lab(tmp_path)
    model = model_on_a_file(lab)
    lab.put(model, Made())
    header = lab.store.get_header(model.key)
    assert (header.key, header.kind, header.method) == (model.key, "TrainModel", TrainModel.method_version)
    (_, stored), recipe = header.resolved["experiment"], model.experiment.recipe.model_dump(mode="json")
    assert all(stored[name] == recipe[name] for name in ("hidden", "epochs", "batch_size", "optimiser", "privacy"))


def test_a_known_file_takes_its_newest_name(tmp_path):
    lab = Lab(tmp_path)
    assert store_upload(lab, "draft.csv", b"a,b") == store_upload(lab, "final.csv", b"a,b")
    assert [data.name for data in stored_data(lab)] == ["final.csv"]
