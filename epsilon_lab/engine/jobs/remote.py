"""The part that runs on a Dask worker. Each of its threads keeps a worker process, just as this machine's cores do."""

import json
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import distributed

from epsilon_lab.engine.jobs.executor import AttemptOutcome
from epsilon_lab.engine.jobs.process import Worker
from epsilon_lab.engine.jobs.store import Store

_POLL_SECONDS, _REPORT_SECONDS, _CANCEL_PATIENCE = 0.1, 0.5, 1.0
_OTHER_VERSION = "The cluster runs another version of Epsilon Lab. Install the same one on every machine."

_thread = threading.local()


def run(order: str, key: str, input_keys: list[str], topic: str, *inputs: bytes) -> bytes:
    """The outcome as a line of JSON, then the packed result. Nothing is raised, since Dask would pickle it."""
    host, packed = distributed.get_worker(), b""
    try:
        with tempfile.TemporaryDirectory(dir=host.local_directory) as folder:
            store = Store(Path(folder))
            for input_key, content in zip(input_keys, inputs, strict=True):
                store.put_packed(input_key, content)
            outcome = _supervise(host, store, order, topic)
            packed = store.get_packed(key) or b""
            if not packed and outcome.state == "done":
                outcome = AttemptOutcome("failed", _OTHER_VERSION)
    except Exception as error:
        outcome = AttemptOutcome.of_error(error)
    return json.dumps(outcome).encode() + b"\n" + packed


def _supervise(host: Any, store: Store, order: str, topic: str) -> AttemptOutcome:
    if not (hasattr(_thread, "worker") and _thread.worker.alive):
        _thread.ended = threading.Event()
        _thread.worker = Worker(None, _thread.ended.set)
    name, reported = host.get_current_task(), time.monotonic()
    attempt = _thread.worker.start(store.home, order, "")
    while attempt.outcome is None:
        _thread.ended.wait(_POLL_SECONDS)
        _thread.ended.clear()
        # Dask cannot interrupt a thread. It marks the task, also when whoever asked for it has died.
        if host.state.tasks[name].state == "cancelled":
            attempt.stop(_CANCEL_PATIENCE)
        elif attempt.fraction and time.monotonic() > reported + _REPORT_SECONDS:
            reported = time.monotonic()
            host.log_event(topic, (name, attempt.fraction))
    return attempt.outcome
