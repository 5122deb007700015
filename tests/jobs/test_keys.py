import math
from typing import Annotated

import pytest
from pydantic import Field, ValidationError, model_serializer

from epsilon_lab.engine.jobs import task as task_module
from epsilon_lab.engine.jobs.task import AnyTask, Task
from epsilon_lab.engine.records import AddedLater, Nothing, Record, as_in_key


class Inner(Task[Nothing]):
    def run(self, results):
        return Nothing()


class Outer(Inner):
    method_version = 1

    source: AnyTask


class Before(Record):
    size: int = 1


class After(Before):
    limit: Annotated[float, AddedLater] = Field(0.5, gt=0)
    part: Annotated[Before | None, AddedLater] = None
    tasks: Annotated[tuple[AnyTask, ...], AddedLater] = ()


class DumpsItsParts(Record):
    parts: tuple[After, ...]

    @model_serializer
    def _serialise(self):
        return [part.model_dump(mode="json") for part in self.parts]


def test_a_field_added_later_is_in_the_key_only_when_it_is_used():
    assert as_in_key(DumpsItsParts(parts=(After(), After(limit=0.5)))) == [as_in_key(Before())] * 2
    assert as_in_key(After(limit=2, part=Before())) == {"size": 1, "limit": 2, "part": {"size": 1}}


def test_a_field_added_later_is_stored_and_checked_like_any_other():
    assert After().model_dump() == {"size": 1, "limit": 0.5, "part": None, "tasks": ()}
    full = After(limit=math.inf, part=Before(), tasks=(Inner(),))
    assert After.model_validate_json(full.model_dump_json()) == full
    with pytest.raises(ValidationError):
        After(limit=0)


def test_a_second_kind_of_one_name_is_refused():
    with pytest.raises(TypeError, match="already uses the name Inner"):
        type("Inner", (Inner,), {"__module__": "elsewhere"})
    assert task_module.KINDS["Inner"] is Inner


def test_a_new_method_changes_the_keys_of_its_kind_and_of_tasks_that_hold_it(monkeypatch):
    monkeypatch.setattr(task_module, "_key", task_module._key.__wrapped__)
    tasks = Inner(), Outer(source=Inner())
    before = [task.key for task in tasks]
    monkeypatch.setattr(Outer, "method_version", 2)
    assert [task.key in before for task in tasks] == [True, False]
    monkeypatch.setattr(Outer, "method_version", 1)
    monkeypatch.setattr(Inner, "method_version", 2)
    assert [task.key in before for task in tasks] == [False, False]
