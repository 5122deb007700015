"""Keeps a poll for progress from undoing a move to another page.

The browser goes on polling for the old page until the new one answers. Streamlit merges such a poll into the request
for the new page, page and all.
"""

import weakref
from collections.abc import Callable
from typing import Any

from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import get_script_run_ctx

Rerun = Callable[[Any, ClientState | None], None]

_left: dict[str, str | None] = {}  # By session, the page whose polls are late.


def without_late_polls(rerun: Rerun) -> Rerun:
    def request_rerun(session: Any, state: ClientState | None) -> None:
        if session.id not in _left:
            _left[session.id] = None
            weakref.finalize(session, _left.pop, session.id)
        if state and state.is_auto_rerun:
            if state.page_script_hash == _left[session.id]:
                return
        elif state and state.page_script_hash != session.page_script_hash:
            _left[session.id] = session.page_script_hash
        rerun(session, state)

    return request_rerun


def drop_late_polls() -> None:
    AppSession.request_rerun = without_late_polls(AppSession.request_rerun)  # type: ignore[method-assign, assignment]


def leaving() -> None:
    """For a script that switches pages by itself."""
    if run := get_script_run_ctx():
        _left[run.session_id] = run.page_script_hash


def arrived() -> None:
    """A page that is being drawn has not been left, however the user came back to it."""
    if (run := get_script_run_ctx()) and _left.get(run.session_id) == run.page_script_hash:
        _left[run.session_id] = None
