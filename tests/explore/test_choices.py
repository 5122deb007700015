import streamlit as st

from epsilon_lab.ui.choices import showing


def test_a_value_repeated_by_a_replaced_widget_does_not_undo_a_change(monkeypatch):
    state, saved = {}, []
    monkeypatch.setattr(st, "session_state", state)
    old = showing("exact", "1", saved.append)
    state[old["key"]] = "1"

    new = showing("exact", "2", saved.append)
    assert (new["value"], new["key"] != old["key"]) == ("2", True)
    old["on_change"]()
    assert saved == []

    for typed in ("3", "2"):
        state[new["key"]] = typed
        new["on_change"]()
    assert saved == ["3", "2"]
