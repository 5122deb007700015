import os
import subprocess
import sys

import psutil
import pytest

from epsilon_lab.engine.errors import InputError, LabError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Order
from support.processes import failure, files_holding, is_gone, serve_in_a_process
from support.server import wait_until
from support.small_tasks import Made, Stopwatch

ON_A_SMALL_DISK = """
import shutil, subprocess, sys
from contextlib import suppress
from pathlib import Path
from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Job, Order, Queue

disk, (kept, large, running) = Path(sys.argv[1]), Order.read(sys.argv[2])
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk], check=True)

def fill(*_):
    if running.traces() and not running.traces("ended"):
        with suppress(OSError):
            (disk / "another program's file").write_bytes(bytes(50 << 20))
        running.release()

with Lab(disk / "home", workers=1) as lab:
    lab.run(kept)
    for task in (large, running):
        try:
            lab.run(task, watch=fill)
        except LabError as error:
            print(error)

def fill_again():
    with suppress(OSError), (disk / "another program's file").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(1024))

# From here on the reserve is spent, and the other program takes whatever is freed.
queue, job = Queue(disk / "home"), Job("id", str(disk / "home"), "Zebedee", kept.subject, 1, 0, 0, True, "", "")
queue.add(job, [])
fill_again()
queue.update(job, state="failed")
with Lab(disk / "home", workers=1) as lab:
    print(lab.get(kept).total, lab.store.usage().results)
    delete = lab.store.delete
    lab.store.delete = lambda *keys: (delete(*keys), fill_again())
    lab.delete(kept.subject)
    print(lab.store.usage().results, len(lab.jobs()), shutil.disk_usage(disk).free, (disk / "home/reserve").exists())
    (disk / "another program's file").unlink()
    print(lab.run(running).total)
"""


@pytest.mark.parametrize(
    ("manner", "attempts", "message"),
    [("crashes", 3, "kept dying"), ("greedy", 1, "ran out of memory"), ("buggy", 1, "details are in workers.log")],
)
def test_a_failing_task_says_why_is_not_repeated_for_ever_and_can_be_retried(lab, step, manner, attempts, message):
    good = step("good")
    bad = step("bad", manner=manner, after=(good,))
    lab.submit([bad], "Job")
    assert message in failure(lab, [bad]).error
    lab.run(step("another job"))
    assert len(bad.traces()) == attempts
    bad.release()
    assert lab.run(bad).total == 2
    assert len(good.traces()) == 1


def test_a_worker_that_keeps_growing_is_replaced_between_tasks(tmp_path, step, monkeypatch):
    monkeypatch.setattr("epsilon_lab.engine.jobs.process.MEMORY_PER_WORKER", 200 << 20)
    sweep = [step(name, manner="hoards") for name in "abc"]
    with Lab(tmp_path / "home", workers=1) as lab:
        lab.wait(sweep, "Sweep")
    (first,), (second,), (third,) = (task.traces() for task in sweep)
    assert first.process == second.process != third.process


def test_bad_input_keeps_its_kind_and_message(lab, step):
    with pytest.raises(InputError, match="label column"):
        lab.run(step("task", manner="refuses"))


def test_a_damaged_input_is_computed_again_and_nothing_else_is(lab, step):
    inputs = tuple(step(name) for name in "ab")
    lab.wait(inputs, "Inputs")
    os.truncate(lab.store.path(inputs[0].key), 100)
    assert lab.run(step("sum", after=inputs)).total == 3
    assert [len(task.traces()) for task in inputs] == [2, 1]


def test_a_damaged_job_list_is_named_and_loses_no_result(tmp_path, step):
    Lab(tmp_path).put(step("a"), Made(total=3))
    (tmp_path / "queue-1.sqlite").write_bytes(b"?" * 5000)
    with pytest.raises(LabError, match=r"Deleting .*queue-1.sqlite loses no result"):
        Lab(tmp_path)
    (tmp_path / "queue-1.sqlite").unlink()
    assert Lab(tmp_path).get(step("a")).total == 3


def test_a_full_disk_says_so_harms_nothing_and_can_be_retried(tmp_path, step):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if sys.platform != "linux" or subprocess.run([*own_mounts, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    (tmp_path / "disk").mkdir()
    tasks = step("kept", about="old"), step("L", size=30 << 20), step("running", held=True)
    words = [*own_mounts, sys.executable, "-c", ON_A_SMALL_DISK, tmp_path / "disk", Order.write(tasks)]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    too_large, filled_meanwhile, *afterwards = done.stdout.splitlines()
    assert too_large.startswith("The disk is full") and filled_meanwhile == too_large
    assert (afterwards, done.stderr) == (["1 1", "0 0 0 False", "1"], "")


def test_after_a_worker_and_then_the_server_are_killed_only_unfinished_tasks_run_again(tmp_path, step):
    finished = step("finished")
    held, frozen = step("held", held=True, after=(finished,)), step("frozen", manner="frozen", after=(finished,))
    whole = step("whole", after=(held, frozen))
    with serve_in_a_process(tmp_path / "home", [whole], workers=2) as server:
        wait_until(lambda: held.traces() and frozen.traces())
        psutil.Process(held.traces()[0].process).kill()
        wait_until(lambda: len(held.traces()) == 2)
        workers = server.children()
    assert len(workers) == 2
    wait_until(lambda: all(is_gone(worker.pid) for worker in workers))

    held.release()
    frozen.release()
    with Lab(tmp_path / "home", workers=1).serve() as lab:
        wait_until(lambda: whole in lab and not lab.jobs())
    assert [len(task.traces()) for task in (finished, held, frozen, whole)] == [1, 3, 2, 1]


@pytest.mark.parametrize("job_about", ["file", "a study"])
def test_deleting_data_in_the_middle_of_a_job_leaves_nothing_behind(lab, step, job_about):
    """The study's job is removed last, so its running task does get to the point of saving."""
    secret, kept = "Zebedee", step("kept")
    rows = step(f"{secret} rows", about="file", manner="refuses")
    model = step(f"{secret} model", about="file", after=(rows,), held=True, manner="deaf")
    lab.put(rows, Made())
    lab.run(kept)
    with pytest.raises(LabError):
        lab.run(step(secret, about="file", manner="buggy"))
    (lab.store.path(rows.key).parent / "half-written.part").write_text(secret)
    whole = [step("whole", about=job_about, after=(model,))]
    lab.submit(whole, f"Reading {secret}.csv")
    wait_until(model.traces)
    assert len(files_holding(lab.store.home, secret)) == 4

    (lab.delete if job_about == "file" else lab.store.delete_subjects)("file")
    model.release()
    wait_until(lambda: model.traces("ended"))
    if job_about != "file":
        failure(lab, whole)
        assert lab.store.keys(subject="file") == []
        lab.delete("file")
    # A timing starts only when the last worker is done.
    lab.run(step("after the rest", Stopwatch))
    assert files_holding(lab.store.home, secret) == []
    assert (lab.store.keys(subject="file"), kept in lab) == ([], True)
