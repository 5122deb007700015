"""Keeps a poll for progress from undoing a click on the navigation.

The browser goes on polling for the old page until the new one answers. Streamlit merges such a poll into the click's
request, page and all.
"""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession

Rerun = Callable[[Any, ClientState | None], None]


def without_late_polls(rerun: Rerun) -> Rerun:
    pages: WeakKeyDictionary[Any, tuple[str, str | None]] = WeakKeyDictionary()

    def request_rerun(session: Any, state: ClientState | None) -> None:
        if state:
            asked, (shown, left) = state.page_script_hash, pages.get(session, ("", None))
            if state.is_auto_rerun and asked == left:
                return
            pages[session] = asked, left if state.is_auto_rerun else None if asked == shown else shown
        rerun(session, state)

    return request_rerun


def drop_late_polls() -> None:
    AppSession.request_rerun = without_late_polls(AppSession.request_rerun)  # type: ignore[method-assign, assignment]
