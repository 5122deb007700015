import subprocess
import sys
import time

import pytest

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Order, Priority
from support.processes import is_gone
from support.server import wait_until
from support.small_tasks import SlowToImport, Stopwatch

COMMAND = """
import sys
from pathlib import Path
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Order
with Lab(Path(sys.argv[1])) as lab:
    print(lab.run(Order.read(sys.argv[2])[0]).data_folder)
"""


def test_two_tabs_and_a_command_compute_a_result_once(lab, step, monkeypatch):
    shared = step("shared", held=True)
    wanted = [step(name, after=(shared,)) for name in ("one tab", "another tab", "command")]
    lab.submit(wanted[:1], "One tab")
    lab.submit(wanted[:2], "Another tab")
    with monkeypatch.context() as patch:
        patch.setenv("EPSILON_LAB_DATA", "/data/of/the/command")
        words = [sys.executable, "-c", COMMAND, lab.store.home, Order.write(wanted[2:])]
        command = subprocess.Popen(words, stdout=subprocess.PIPE, text=True)
    wait_until(lambda: len(lab.jobs()) == 3)
    shared.release()
    # The dashboard's worker ran it, but looked for data where the command would have.
    assert command.communicate()[0] == "/data/of/the/command\n"
    lab.wait(wanted, "All")
    assert [len(task.traces()) for task in (shared, *wanted)] == [1, 1, 1, 1]


def test_a_quick_task_never_waits_behind_shadows(lab, step):
    shadows = [step(f"shadow {number}", held=True) for number in range(5)]
    job = lab.submit(shadows, "Attack")
    wait_until(lambda: all(shadow.traces() for shadow in shadows[:2]))
    lab.wait([step("estimate", after=(step("model"),))], "Estimate", Priority.QUICK)
    assert [len(shadow.traces()) for shadow in shadows] == [1, 1, 0, 0, 0]
    assert not any(shadow.traces("ended") for shadow in shadows)
    lab.cancel(job)


def test_cancel_stops_polite_and_deaf_tasks_and_spares_what_another_job_needs(lab, step):
    polite, deaf = step("polite", held=True), step("deaf", held=True, manner="deaf")
    shared = step("shared", held=True)
    lab.submit([shared], "Another job", Priority.QUICK)
    job = lab.submit([polite, deaf, shared, step("waiting")], "Job")
    wait_until(lambda: polite.traces() and deaf.traces() and shared.traces())
    lab.cancel(job)
    # Well short of the patience for work that was merely superseded. benchmarks/load_jobs.py times it.
    wait_until(lambda: polite.traces("ended") and is_gone(deaf.traces()[0].process), seconds=10)
    assert not is_gone(polite.traces()[0].process)
    shared.release()
    lab.run(shared)
    assert (len(shared.traces()), step("waiting").traces(), polite in lab) == (1, [], False)


def test_a_timing_runs_alone_even_among_warm_ups(tmp_path, step):
    warm_up, other, timing = step("warm-up", held=True), step("other", takes=0.1), step("timing", Stopwatch, takes=0.3)
    with Lab(tmp_path / "home", workers=1, warm_up=warm_up).serve() as lab:
        wait_until(lambda: warm_up.traces())
        lab.submit([timing, other], "Timing")
        time.sleep(0.3)
        warm_up.release()
        lab.wait([timing, other], "Timing")
    (began,), (ended,) = timing.traces(), timing.traces("ended")
    assert min(trace.time for trace in warm_up.traces("ended")) < began.time
    assert not [
        trace for trace in (*warm_up.traces(), *warm_up.traces("ended")) if began.time < trace.time < ended.time
    ]
    assert ended.time < other.traces()[0].time


def test_a_timing_that_urgent_work_interrupts_is_thrown_away_and_repeated(lab, step):
    timing, urgent = step("timing", Stopwatch, held=True, manner="deaf"), step("urgent")
    lab.submit([timing], "Timing", Priority.LAST)
    wait_until(timing.traces)
    lab.wait([urgent], "Urgent", Priority.QUICK)
    timing.release()
    lab.run(timing)
    assert len(timing.traces()) == 2
    assert timing.traces()[1].time > urgent.traces("ended")[0].time


def test_time_left_counts_a_cold_workers_imports_once(tmp_path, step):
    first, later = step("first", SlowToImport, takes=0.01), step("later", SlowToImport, takes=10)
    with Lab(tmp_path / "home", workers=1) as lab:
        assert lab.seconds_for([later]) == 11
        lab.run(first)
        # Neither are they added again, nor is that slow first task taken for the pace of the rest.
        assert lab.seconds_for([later]) == 10
        lab.run(step("slower than it says", SlowToImport, held=True), watch=release_after(step, 0.5))
        assert lab.seconds_for([later]) > 11


def release_after(step, seconds):
    due = time.monotonic() + seconds
    return lambda job: time.monotonic() > due and step("slower than it says").release()


def test_users_share_workers_but_no_result_or_job(lab, step):
    ada, bob, task = lab.for_user("ada@example.org"), lab.for_user("bob@example.org"), step("task", held=True)
    job = ada.submit([task], "Ada's file")
    assert ([each.id for each in ada.jobs()], bob.jobs(), bob.job([task])) == ([job.id], [], None)
    task.release()
    with ada:
        ada.run(task)
    assert (task in lab.for_user("Ada@Example.org"), task in bob, task in lab) == (True, False, False)
    bob.run(task)


def test_a_users_guard_comes_before_every_use(lab, step):
    def guard():
        raise PermissionError

    barred = lab.for_user("ada@example.org", guard)
    for use in (barred.get, barred.__contains__, barred.run, lambda task: barred.submit([task], ""), barred.delete):
        with pytest.raises(PermissionError):
            use(step("task"))
