"""Run tasks on a Dask cluster that shares no disk with this machine. What they read travels as packed bytes."""

import io
import json
import logging
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from epsilon_lab.engine.errors import InputError, LabError
from epsilon_lab.engine.jobs.executor import Attempt, AttemptOutcome, save
from epsilon_lab.engine.jobs.packing import unpack
from epsilon_lab.engine.jobs.progress import Cancelled
from epsilon_lab.engine.jobs.queue import Job, Order
from epsilon_lab.engine.jobs.store import Store
from epsilon_lab.engine.jobs.task import MissingResultError, Task
from epsilon_lab.engine.loopback import is_loopback

try:
    import dask
    import distributed

    from epsilon_lab.engine.jobs import remote
except ImportError:
    raise LabError("A cluster needs Dask. Run pip install '.[dask]' in a checkout.") from None

_CONNECT_SECONDS = 10
_WATCH_SECONDS = 0.3
_KEEP_SECONDS = 600  # How long a worker holds an input that no task uses.
_WORKER_LOST = "The cluster's workers kept dying, or could not run Epsilon Lab. See their logs, then try again."


@dataclass
class _Copy:
    """A stored file in one worker's memory."""

    future: Any
    stamp: object  # The entry's, when it was sent.
    used: float


class _Run:
    def __init__(self, worker: str, *, cold: bool) -> None:
        self.name = f"epsilon-lab-{secrets.token_hex(8)}"
        self.worker, self.cold = worker, cold
        self.fraction = 0.0
        self.outcome: AttemptOutcome | None = None
        self.stopped = False

    def stop(self, patience: float) -> None:
        self.stopped = True


def _connect(address: str) -> Any:
    """TLS is set up by Dask's own settings, `distributed.comm.tls`."""
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if parts.scheme not in ("tcp", "tls") or not parts.hostname or not parts.port:
            raise ValueError
    except ValueError:
        raise InputError(f"{address} is not a Dask scheduler's address, such as tls://host:8786.") from None
    waived = dask.config.get("distributed.comm.require-encryption") is False
    if parts.scheme == "tcp" and not is_loopback(parts.hostname) and not waived:
        raise InputError(
            f"Your data would travel to {address} unencrypted. Use a tls:// address or, on a network you trust, "
            "set DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION=False."
        )
    try:
        return distributed.Client(
            parts.geturl(),
            timeout=_CONNECT_SECONDS,
            security=distributed.Security(require_encryption=parts.scheme == "tls"),
            set_as_default=False,
            deserializers=["msgpack"],
        )
    except Exception as error:
        advice = "its address and the TLS certificates" if parts.scheme == "tls" else "its address"
        raise LabError(f"The Dask scheduler at {address} cannot be reached. Check {advice}.") from error


class DaskExecutor:
    """Each task is pinned to a worker with a free thread, so that a worker is sent each input once."""

    def __init__(self, address: str, wake: Callable[[], None]) -> None:
        self._address, self._wake = address, wake
        self._topic = f"epsilon-lab-{secrets.token_hex(8)}"
        self._client: Any = None
        self._threads: dict[str, int] = {}  # By worker.
        self._runs: dict[str, _Run] = {}
        self._copies: dict[tuple[str, Store, str], _Copy] = {}  # By worker, store and key.
        self._sending: dict[str, threading.Lock] = {}
        self._finished: Counter[tuple[str, str]] = Counter()  # By worker and kind of task.
        self._trouble: LabError | None = None
        self._watcher: threading.Thread | None = None
        self._closing = threading.Event()

    @property
    def slots(self) -> int:
        return sum(self._threads.values()) or 1

    def start(self, job: Job, store: Store, task: Task[Any]) -> Attempt | None:
        if trouble := self._trouble:
            self._trouble = None
            raise trouble
        if not (self._watcher and self._watcher.is_alive()):
            self._watcher = threading.Thread(target=self._watch, daemon=True)
            self._watcher.start()
        threads, busy = self._threads, Counter(run.worker for run in list(self._runs.values()))
        free = [worker for worker in threads if busy[worker] < threads[worker]]
        if not free:
            return None
        kind = type(task).__name__
        worker = max(free, key=lambda worker: self._finished[worker, kind])
        run = _Run(worker, cold=self._finished[worker, kind] < threads[worker])
        self._runs[run.name] = run
        threading.Thread(target=self._attend, args=(run, store, task), daemon=True).start()
        return run

    def is_warm(self, kind: str) -> bool:
        return any(self._finished[worker, kind] for worker in self._threads)

    def close(self) -> None:
        self._closing.set()
        if self._watcher and self._client:
            self._watcher.join(_CONNECT_SECONDS)

    def _watch(self) -> None:
        """Keep the list of workers fresh, and take back what was deleted here or has long gone unused."""
        try:
            self._client = _connect(self._address)
            with self._client:
                self._client.subscribe_topic(self._topic, self._hear)
                while not self._closing.is_set() and self._client.status == "running":
                    self._threads = self._client.nthreads()
                    self._wake()
                    self._take_back_copies()
                    self._closing.wait(_WATCH_SECONDS)
        except LabError as error:
            self._trouble = error
        except Exception:
            logging.getLogger(__name__).info("The cluster was lost", exc_info=True)
        self._threads, self._copies = {}, {}

    def _take_back_copies(self) -> None:
        for (worker, store, key), copy in list(self._copies.items()):
            if worker not in self._threads or copy.used < time.time() - _KEEP_SECONDS or not store.has(key):
                # Dask frees it when the last task that uses it has let go too.
                del self._copies[worker, store, key]

    def _hear(self, event: tuple[float, tuple[str, float]]) -> None:
        name, fraction = event[1]
        if run := self._runs.get(name):
            run.fraction = fraction

    def _attend(self, run: _Run, store: Store, task: Task[Any]) -> None:
        try:
            needs = task.needs(store)
            header, _, packed = self._call(run, store, task, needs).partition(b"\n")
            outcome = AttemptOutcome(*json.loads(header))
            if outcome.state == "done":
                unpack(task, io.BytesIO(packed))
                save(store, task, packed, needs)
                self._finished[run.worker, type(task).__name__] += 1
            elif outcome.state == "retry":
                # If one was damaged, reading it here drops it.
                for need in needs:
                    store.get(need)
        except _WorkerLostError:
            outcome = AttemptOutcome("retry", _WORKER_LOST)
        except (Exception, Cancelled) as error:
            outcome = AttemptOutcome.of_error(error)
        del self._runs[run.name]
        run.outcome = outcome
        self._wake()

    def _call(self, run: _Run, store: Store, task: Task[Any], needs: Sequence[Task[Any]]) -> bytes:
        future = None
        try:
            inputs = self._send(run.worker, store, needs)
            arguments = (Order.write([task]), task.key, [need.key for need in needs], self._topic, *inputs)
            future = self._client.submit(remote.run, *arguments, key=run.name, workers=[run.worker])
            ended = threading.Event()
            future.add_done_callback(lambda _: ended.set())
            while not ended.wait(0.1):
                if run.stopped:
                    raise Cancelled
                if run.worker not in self._threads:
                    raise _WorkerLostError
            if future.status != "finished":
                raise _WorkerLostError
            return bytes(future.result(timeout=_CONNECT_SECONDS))
        except LabError:
            raise
        except (Exception, CancelledError) as error:
            # Until the list of workers is fresh, another attempt would go to the same one.
            time.sleep(2 * _WATCH_SECONDS)
            raise _WorkerLostError from error
        finally:
            with suppress(Exception):
                if future is not None:
                    future.cancel()

    def _send(self, worker: str, store: Store, needs: Sequence[Task[Any]]) -> list[Any]:
        futures = []
        with self._sending.setdefault(worker, threading.Lock()):
            for need in needs:
                stamp, copy = store.stamp(need.key), self._copies.get((worker, store, need.key))
                if not copy or copy.stamp != stamp:
                    if (packed := store.get_packed(need.key)) is None:
                        raise MissingResultError
                    future = self._client.scatter(packed, workers=[worker], hash=False, direct=False)
                    copy = self._copies[worker, store, need.key] = _Copy(future, stamp, time.time())
                copy.used = time.time()
                futures.append(copy.future)
        return futures


class _WorkerLostError(Exception):
    pass
