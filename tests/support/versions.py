from functools import lru_cache

from epsilon_lab.engine.jobs import task


def raise_versions(monkeypatch, *kinds):
    """As a later release would. Keys are worked out afresh, and forgotten after the test."""
    monkeypatch.setattr(task, "_key", lru_cache(task._key.__wrapped__))
    for kind, version in [(kind, kind.method_version) for kind in kinds]:
        monkeypatch.setattr(kind, "method_version", version + 1)
