"""Background work on a page: starting it, its progress, Cancel, and redrawing as results arrive."""

from typing import Any, Literal

import streamlit as st

from epsilon_lab.engine.jobs.lab import Lab, Tasks
from epsilon_lab.engine.jobs.pace import LONG_SECONDS
from epsilon_lab.engine.jobs.queue import Job, Priority
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.phrases import duration, time_left
from epsilon_lab.ui.text import plain

# Longer work waits for a click.
_SECONDS_UNASKED = 60
_POLL_SECONDS = {Priority.QUICK: 0.12, Priority.NORMAL: 0.5, Priority.IDLE: 0.7, Priority.LAST: 1.0}


def follow(
    lab: Lab,
    tasks: Tasks,
    title: str,
    *,
    key: str,
    button: str = "Start",
    start: Literal["at once", "if short", "on click"] = "if short",
    priority: Priority = Priority.NORMAL,
) -> bool:
    """Whether all the tasks are stored. If not, draw their progress, or a button that starts them.

    The page reruns whenever one of them finishes, so call this before reading their results. Work that began by itself
    is dropped when other tasks take its `key`.
    """
    # In this order, since a job leaves the queue once its results are stored.
    job = None if all(task in lab for task in tasks) else lab.job(tasks)
    stored = _stored(lab, tasks)
    _drop_superseded(lab, key, job)
    if stored == len(tasks):
        return True
    if job is None and _goes_unasked(lab, tasks, start):
        job = st.session_state[f"began-{key}"] = lab.submit(tasks, title, priority)
    if job and job.active:
        st.fragment(_progress, run_every=_POLL_SECONDS[priority])(lab, tasks, stored, key)
        return False
    if job and job.error:
        st.error(plain(job.error))
    elif job:
        st.caption(plain(f"{title}: cancelled. Finished work is kept."))
    label = ("Try again" if job.error else "Resume") if job else f"{button} (about {duration(lab.seconds_for(tasks))})"
    prominent = priority < Priority.IDLE and not (job and job.state == "bad input")
    start_button(lab, tasks, title, label, key=key, priority=priority, prominent=prominent)
    return False


def start_button(
    lab: Lab,
    tasks: Tasks,
    title: str,
    label: str,
    *,
    key: str,
    priority: Priority = Priority.NORMAL,
    prominent: bool = True,
) -> None:
    def submit() -> None:
        lab.submit(tasks, title, priority)

    st.button(label, key=f"start-{key}", type="primary" if prominent else "secondary", on_click=submit)


def _progress(lab: Lab, tasks: Tasks, stored: int, key: str) -> None:
    job = lab.job(tasks)
    if job is None or not job.active or _stored(lab, tasks) != stored:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", key=f"progress-{key}"):
        st.progress(min(max(job.progress, 0.0), 1.0), plain(f"{job.title}: {time_left(job.seconds_left)}"))
        st.button("Cancel", key=f"cancel-{key}", type="tertiary", on_click=lab.cancel, args=(job,))


def _goes_unasked(lab: Lab, tasks: Tasks, start: str) -> bool:
    if start == "at once":
        return lab.seconds_for(tasks) <= LONG_SECONDS
    # A page that shows imported results is in a demo, which should not set the laptop training.
    return start == "if short" and not lab.gave_imported and lab.seconds_for(tasks) < _SECONDS_UNASKED


def _stored(lab: Lab, tasks: Tasks) -> int:
    return sum(task in lab for task in tasks)


def _drop_superseded(lab: Lab, key: str, job: Job | None) -> None:
    began = st.session_state.get(f"began-{key}")
    if began and (job is None or job.id != began.id):
        lab.forget(st.session_state.pop(f"began-{key}"))


def has_failed(lab: Lab, *tasks: Task[Any]) -> bool:
    return bool((job := lab.job(tasks)) and job.error)


def is_running(lab: Lab, *tasks: Task[Any]) -> bool:
    job = lab.job(tasks)
    return bool(job and job.active)
