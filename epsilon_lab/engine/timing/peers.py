"""Other DP libraries, each timed in an environment of its own because none installs beside current TensorFlow."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.timing.steps import TimeStep

# The variables that name each peer's Python.
PEER_VARIABLES = {"tf-privacy": "EPSILON_LAB_TF_PRIVACY", "opacus": "EPSILON_LAB_OPACUS"}
PEER_TITLES = {"tf-privacy": "TensorFlow Privacy", "opacus": "Opacus"}

_TIMER = Path(__file__).with_name("peer_timer.py")


def configured_peers() -> list[str]:
    return [peer for peer, variable in PEER_VARIABLES.items() if os.environ.get(variable)]


class PeerTiming(Record):
    no_dp_seconds: float  # Per step.
    dp_seconds: dict[str, float]  # By the library's mode.

    @property
    def fastest_mode(self) -> str:
        return min(self.dp_seconds, key=self.dp_seconds.__getitem__)

    @property
    def fastest_seconds(self) -> float:
        return self.dp_seconds[self.fastest_mode]


class TimePeer(Task[PeerTiming]):
    peer: str
    step: TimeStep  # A linear model or one hidden layer, trained with Adam.

    exclusive = local = True

    def run(self, results: Results) -> PeerTiming:
        return time_peer(self.peer, self.step)

    def seconds(self) -> float:
        return 20.0


def time_peer(peer: str, step: TimeStep, timer: Path | None = None) -> PeerTiming:
    """`timer` replaces our script with another that takes the same options and prints the same lines."""
    (features,), hidden, classes, _ = step.architecture
    shape = {"rows": 10_000, "features": features, "hidden": sum(hidden), "classes": classes, "batch": step.batch_size}
    variable = PEER_VARIABLES[peer]
    words = [os.environ.get(variable, ""), "-I", str(timer or _TIMER), peer, *(f"--{k}={v}" for k, v in shape.items())]
    lines = _output(words)
    if not lines:
        raise LabError(f"{PEER_TITLES[peer]} did not run. Check that {variable} names the Python of its environment.")
    seconds = {line["mode"]: line["ms_per_step"] / 1000 for line in map(json.loads, lines)}
    return PeerTiming(no_dp_seconds=seconds.pop("no-dp"), dp_seconds=seconds)


def _output(words: list[str]) -> list[str]:
    """The lines of a program that succeeds. Cancelling the task ends it."""
    with (
        suppress(OSError),
        subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as run,
    ):
        try:
            while True:
                report_progress(0.5)
                with suppress(subprocess.TimeoutExpired):
                    output = run.communicate(timeout=0.2)[0]
                    return [] if run.returncode else output.splitlines()
        finally:
            run.kill()
    return []
