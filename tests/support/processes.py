import os
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from epsilon_lab.engine.jobs.queue import Order
from support.server import wait_until

_SERVER = """
import sys, time
from pathlib import Path
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.queue import Order
Lab(Path(sys.argv[1]), workers=int(sys.argv[2])).serve().submit(Order.read(sys.argv[3]), "Job")
time.sleep(600)
"""


@contextmanager
def serve_in_a_process(home, tasks, *, workers):
    """What the dashboard does, without its pages and warm-ups. It is killed on leaving."""
    server = psutil.Popen([sys.executable, "-c", _SERVER, home, str(workers), Order.write(tasks)])
    try:
        yield server
    finally:
        server.kill()
        server.wait()


def is_gone(process_id):
    try:
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def failure(lab, tasks):
    """The job, once it has stopped."""
    return wait_until(lambda: (job := lab.job(tasks)) and not job.active and job)


def files_holding(folder, text):
    """Other processes may be deleting some."""
    found = []
    for path in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
        with suppress(FileNotFoundError):
            found += [path] * (text.encode() in path.read_bytes())
    return found
