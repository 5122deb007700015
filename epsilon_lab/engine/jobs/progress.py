"""How a running task tells how far it is, and learns that it was cancelled."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None] | None] = ContextVar("progress_listener", default=None)


class Cancelled(BaseException):
    """Unwinds a task that nobody waits for any more."""


def report_progress(fraction: float) -> None:
    """Call often in long tasks. It raises `Cancelled`, which stops the task and keeps its worker warm."""
    if tell := listener.get():
        tell(fraction)
