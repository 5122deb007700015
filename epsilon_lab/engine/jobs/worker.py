"""A worker process. It takes one task at a time on standard input, and ends the moment that input closes."""

import ctypes
import gc
import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TextIO

from epsilon_lab.engine.jobs.disk import DATA_VARIABLE
from epsilon_lab.engine.jobs.executor import AttemptOutcome, save
from epsilon_lab.engine.jobs.packing import pack
from epsilon_lab.engine.jobs.progress import Cancelled, listener
from epsilon_lab.engine.jobs.queue import Order
from epsilon_lab.engine.jobs.store import Store

_SECONDS_BETWEEN_REPORTS = 0.1
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # At Python's 700, collecting takes a fifth of the time of imports.
_PR_SET_PDEATHSIG = 1
_open_store = lru_cache(maxsize=4)(Store)


def _listen(requests: SimpleQueue[dict[str, Any]], stop: threading.Event) -> None:
    for line in sys.stdin:
        if request := json.loads(line):
            stop.clear()
            requests.put(request)
        else:
            stop.set()
    # The parent is gone, however it died.
    os._exit(0)


def _serve(request: dict[str, Any], stop: threading.Event, replies: TextIO) -> AttemptOutcome:
    last_report = 0.0

    def tell(fraction: float) -> None:
        nonlocal last_report
        if stop.is_set():
            raise Cancelled
        if time.monotonic() > last_report + _SECONDS_BETWEEN_REPORTS:
            last_report = time.monotonic()
            print(json.dumps({"fraction": float(fraction)}), file=replies, flush=True)

    listener.set(tell)
    os.environ[DATA_VARIABLE] = request.get("data_folder", os.environ.get(DATA_VARIABLE, ""))
    try:
        store = _open_store(Path(request["store"]))
        (task,) = Order.read(request["order"])
        needs = task.needs(store)
        result = task.run(store)
        # A timing that was stopped may have shared the machine.
        if stop.is_set():
            raise Cancelled
        if request["save"]:
            save(store, task, pack(task, result), needs)
    except (Exception, Cancelled) as error:
        return AttemptOutcome.of_error(error)
    return AttemptOutcome("done")


def _be_expendable() -> None:
    """Die with the parent even inside a call that holds the interpreter, and before it when memory runs out."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")


def main() -> None:
    _be_expendable()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Whatever a library prints goes to the log, not into the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    requests: SimpleQueue[dict[str, Any]] = SimpleQueue()
    stop = threading.Event()
    threading.Thread(target=_listen, args=(requests, stop), daemon=True).start()
    while True:
        print(json.dumps({"outcome": _serve(requests.get(), stop, replies)}), file=replies, flush=True)


if __name__ == "__main__":
    main()
