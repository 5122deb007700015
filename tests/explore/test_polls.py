import pytest
from streamlit.proto.ClientState_pb2 import ClientState

from epsilon_lab.ui import polls


class Session:
    """It stands for the script's context too."""

    id = session_id = "one"
    page_script_hash = ""


@pytest.mark.parametrize(
    ("events", "passed"),
    [
        ("a a? b a? b? a?", "a b"),
        ("a b a b? a?", "a"),
        ("a a >b a? b?", "b"),
        ("a a >b b >a b? a?", "a"),
        ("a b >a a?", "a"),
    ],
)
def test_only_polls_from_the_page_that_was_left_are_dropped(monkeypatch, events, passed):
    """A letter is a click that asks for that page, `>b` a script that switches to b, and `a?` a poll."""
    session, polled = Session(), []
    monkeypatch.setattr(polls, "_left", {})
    monkeypatch.setattr(polls, "get_script_run_ctx", lambda: session)
    rerun = polls.without_late_polls(lambda _, state: state.is_auto_rerun and polled.append(state.page_script_hash))
    for event in events.split():
        if event.startswith(">"):
            polls.leaving()
        else:
            rerun(session, ClientState(page_script_hash=event[0], is_auto_rerun="?" in event))
        if "?" not in event:
            session.page_script_hash = event[-1]
            polls.arrived()
    assert polled == passed.split()
