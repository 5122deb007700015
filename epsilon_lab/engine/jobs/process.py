"""One worker process, as its parent sees it."""

import json
import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import psutil

from epsilon_lab.engine.jobs.executor import AttemptOutcome
from epsilon_lab.engine.locations import CHECKOUT

# Each core trains a model of its own. This is set in workers alone: a program that imports the engine keeps its own.
ONE_THREAD = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    **dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1"),
    "CUDA_VISIBLE_DEVICES": "-1",
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "TF_CPP_MIN_LOG_LEVEL": "3",
}
MEMORY_PER_WORKER = 1 << 30
WARM_UP = "warm-up"  # In place of a kind of task: it stands for them all.

_CRASHED = "A worker process kept dying, most often a sign of too little memory. Try again, or train on fewer rows."


def _environment() -> dict[str, str]:
    """A checkout runs without being installed, so its workers must be told where it is."""
    paths = os.pathsep.join(str(each) for each in (CHECKOUT, os.environ.get("PYTHONPATH")) if each)
    # Sent to look for the old Keras, TensorFlow does not load the new one, which would double the time of its import.
    return {**os.environ, **ONE_THREAD, "PYTHONPATH": paths, "TF_USE_LEGACY_KERAS": "1"}


class LocalAttempt:
    def __init__(self, worker: "Worker", kind: str) -> None:
        self.kind, self.cold = kind, not worker.is_warm(kind)
        self.fraction = 0.0
        self.outcome: AttemptOutcome | None = None
        self.deadline = math.inf
        self.memory = 0  # The bytes that its task expects to need.
        self._worker = worker

    def stop(self, patience: float) -> None:
        if self.outcome:
            return
        first = self.deadline == math.inf
        self.deadline = min(self.deadline, time.monotonic() + patience)
        if first:
            self._worker.send({})
        if time.monotonic() > self.deadline:
            self._worker.process.kill()


class Worker:
    """On Linux it ends with the thread that created it."""

    def __init__(self, log: Path | None, wake: Callable[[], None]) -> None:
        with log.open("ab") if log else nullcontext() as errors:
            # -P keeps the current folder's files from being imported. In its own group, Ctrl-C does not reach it.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "epsilon_lab.engine.jobs.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=_environment(),
                process_group=0,
            )
        self.run: LocalAttempt | None = None
        self.died_at: float | None = None
        self._finished: set[str] = set()
        self._wake = wake
        threading.Thread(target=self._read_replies, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self.died_at is None

    @property
    def busy(self) -> bool:
        return self.alive and self.run is not None and self.run.outcome is None

    @property
    def warming_up(self) -> bool:
        return self.busy and self.run is not None and self.run.kind == WARM_UP

    @property
    def memory_to_come(self) -> int:
        """What its task has yet to take, and the machine still counts as available."""
        return max(self.run.memory - self._memory_held(), 0) if self.run else 0

    def is_warm(self, kind: str) -> bool:
        return self.alive and not self._finished.isdisjoint((kind, WARM_UP))

    def give_way(self) -> None:
        """To other processes, from now on."""
        with suppress(psutil.Error):
            lower = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None) or psutil.Process().nice() + 15
            psutil.Process(self.process.pid).nice(lower)

    def start(self, store: Path, order: str, kind: str, data_folder: str = "") -> LocalAttempt:
        """A warm-up's result is not saved."""
        self.run = LocalAttempt(self, kind)
        self.send({"store": str(store), "order": order, "save": kind != WARM_UP, "data_folder": data_folder})
        return self.run

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        try:
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()
        except (OSError, ValueError):
            self._died()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()

    def _read_replies(self) -> None:
        assert self.process.stdout
        with suppress(OSError, ValueError), self.process:
            for reply in map(json.loads, self.process.stdout):
                assert self.run
                self.run.fraction = reply.get("fraction", 1.0)
                if "outcome" in reply:
                    outcome = AttemptOutcome(*reply["outcome"])
                    if outcome.state == "done" or self.run.kind == WARM_UP:
                        self._finished.add(self.run.kind)
                    if self._has_outgrown_its_share():
                        self.died_at = time.monotonic()
                        self.process.kill()
                    self.run.outcome = outcome
                    self._wake()
        self._died()

    def _has_outgrown_its_share(self) -> bool:
        """TensorFlow never frees a compiled step, so over a long sweep a worker must be replaced now and then."""
        return self._memory_held() > MEMORY_PER_WORKER

    def _memory_held(self) -> int:
        with suppress(psutil.Error):
            memory = psutil.Process(self.process.pid).memory_info()
            return memory.rss - getattr(memory, "shared", 0)
        return 0

    def _died(self) -> None:
        self.died_at = time.monotonic()
        if self.run and self.run.outcome is None:
            self.run.outcome = (
                AttemptOutcome("stopped") if self.run.deadline < math.inf else AttemptOutcome("retry", _CRASHED)
            )
        self._wake()
