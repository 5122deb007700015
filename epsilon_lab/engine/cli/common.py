"""What all commands share: option groups, waiting for work, and printing."""

import dataclasses
import functools
import inspect
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Annotated, Any

import typer

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.phrases import duration, time_left

if TYPE_CHECKING:
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.jobs.queue import Job
    from epsilon_lab.engine.jobs.task import R, Task

EXIT_FAILED, EXIT_BAD_INPUT, EXIT_OVER_LIMIT = 1, 2, 3

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of a summary.")]
Workers = Annotated[int | None, typer.Option(min=1, max=1024, help="Worker processes. Default: one per core.")]

# Commands that have `--yes` ask before long work, once. The others never do.
_agreed = ContextVar("agreed_to_long_work", default=True)


def _note_agreement(yes: bool) -> bool:
    _agreed.set(yes)
    return yes


Yes = Annotated[bool, typer.Option("--yes", callback=_note_agreement, help="Do not ask before work of over an hour.")]


def grouped(command: Callable[..., Any]) -> Callable[..., Any]:
    """Let a command take a dataclass of options as one parameter, which Typer cannot. Groups may hold groups."""
    flat: list[inspect.Parameter] = []
    groups: dict[str, Callable[..., Any]] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation):
            groups[name] = grouped(parameter.annotation)
            flat += inspect.signature(groups[name]).parameters.values()
        else:
            flat.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(command, updated=())
    def gather(**options: Any) -> Any:
        built = {
            name: build(**{option: options.pop(option) for option in inspect.signature(build).parameters})
            for name, build in groups.items()
        }
        return command(**options, **built)

    gather.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return gather


def open_lab(workers: int | None = None, warm_up: "Task[Any] | None" = None) -> "Lab":
    """A spare worker runs `warm_up` while the first is still reading the data."""
    from epsilon_lab.engine.jobs.lab import Lab

    return Lab(workers=workers, warm_up=warm_up)


@contextmanager
def progress() -> Iterator[Callable[["Job"], None]]:
    """A watcher for `Lab.wait` that writes to standard error: one live line on a terminal, a few lines in a log."""
    live = sys.stderr.isatty()
    due = time.monotonic() + 1

    def show(job: "Job") -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + (0.25 if live else 5)
            line = f"{job.title}: {job.progress:.0%}, {time_left(job.seconds_left)}"
            print(f"\r{line}\x1b[K" if live else line, end="" if live else "\n", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if live:
            print("\r\x1b[K", end="", file=sys.stderr)


def wait(lab: "Lab", tasks: Sequence["Task[Any]"], title: str, *, quick: bool = False) -> None:
    """Compute what is missing. A running dashboard lends its warm workers."""
    from epsilon_lab.engine.jobs.queue import Priority

    _ask_if_long(lab, tasks)
    with progress() as watch:
        lab.wait(tasks, title, Priority.QUICK if quick else Priority.NORMAL, watch)


def _ask_if_long(lab: "Lab", tasks: Sequence["Task[Any]"]) -> None:
    from epsilon_lab.engine.jobs.pace import LONG_SECONDS

    if _agreed.get() or (seconds := lab.seconds_for(tasks)) <= LONG_SECONDS:
        return
    estimate = f"This would take about {duration(seconds)}."
    if not (sys.stdin.isatty() and typer.confirm(f"{estimate} Start it?", err=True)):
        raise InputError(f"{estimate} Nothing was started: choose smaller settings, or add --yes.")
    _agreed.set(True)


def compute(lab: "Lab", task: "Task[R]", title: str, *, quick: bool = False) -> "R":
    while (result := lab.get(task)) is None:
        wait(lab, [task], title, quick=quick)
    return result


def emit(as_json: bool, fields: Mapping[str, Any], summary: Iterable[str]) -> None:
    """`fields` may hold records."""
    if as_json:
        from pydantic_core import to_json

        print(json.dumps(json.loads(to_json(fields), parse_constant=lambda _: None), indent=2))
    else:
        for line in summary:
            print(printable(line))


def printable(line: str) -> str:
    """Control characters in users' text never reach the terminal."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in line)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
