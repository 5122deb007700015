"""A task is a frozen description of one piece of work. Its hash is the key of its result."""

import hashlib
import importlib
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, TypeAdapter

from epsilon_lab.engine.errors import LabError
from epsilon_lab.engine.records import Record, as_in_key, for_key

R = TypeVar("R", bound=Record)
KINDS: dict[str, type["Task[Any]"]] = {}
DELETED = "The file was deleted. Upload it again."
# What validating JSON as a task or a result raises when it was written for another type, or by a stranger.
UNFIT = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, LabError)


class MissingResultError(LabError):
    """A result that a task builds on is not stored."""

    def __init__(self) -> None:
        super().__init__("A stored result was deleted or damaged. Try again to compute it afresh.")


class Results(ABC):
    """Read access to finished tasks."""

    @abstractmethod
    def get(self, task: "Task[R]") -> R | None: ...

    def __contains__(self, task: "Task[Any]") -> bool:
        return self.get(task) is not None

    def __getitem__(self, task: "Task[R]") -> R:
        result = self.get(task)
        if result is None:
            raise MissingResultError
        return result


class Task(Record, Generic[R]):
    """Subclass as `Task[ResultType]`, with hashable fields.

    The class's name is part of the key, so renaming it hides stored results. The web process imports task modules:
    they import TensorFlow and other slow libraries inside `run`.
    """

    method_version: ClassVar[int] = 1  # Raise it when a change alters the result, even through a task that it needs.
    exclusive: ClassVar[bool] = False  # Runs while no other task does, as timings must.
    local: ClassVar[bool] = False  # Needs this machine's files or clock, so it is never sent to a cluster.
    shareable: ClassVar[bool] = False  # The result holds no rows or per-record scores and may be exported.
    given: ClassVar[bool] = False  # It stands for what a user put in the store, and cannot be computed.
    cold_seconds: ClassVar[float] = 0.0  # What a new worker spends on imports before its first task of this kind.

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "[" in cls.__name__:  # Pydantic makes a class of each `Task[Result]`.
            return
        # Streamlit imports a module again when its file changes.
        if (known := KINDS.get(cls.__name__, cls)).__module__ != cls.__module__:
            raise TypeError(f"{known.__module__} already uses the name {cls.__name__}, which is part of its keys.")
        KINDS[cls.__name__] = cls

    def needs(self, results: Results) -> Sequence["Task[Any]"]:
        """Every task whose result `run` reads.

        Asked again as results arrive, so the list may grow with what is stored. It must be quick.
        """
        return ()

    @abstractmethod
    def run(self, results: Results) -> R: ...

    def seconds(self) -> float:
        """A rough run time on one core, from which progress and time left are estimated."""
        return 0.1

    def memory(self) -> int:
        """Roughly the bytes that it needs, where that may be more than a worker's usual share."""
        return 0

    def seconds_unforeseen(self, results: Results) -> float:
        """The same for the tasks that `needs` cannot name yet."""
        return 0.0

    @property
    def subject(self) -> str:
        """The hash of the data this is derived from. Deleting that data deletes this result."""
        return ""

    @property
    def key(self) -> str:
        return _key(self)

    @classmethod
    def result_type(cls) -> type[R]:
        generics = (getattr(base, "__pydantic_generic_metadata__", {}).get("args") for base in cls.__mro__)
        return next(arguments[0] for arguments in generics if arguments)

    @classmethod
    @cache
    def result_reader(cls) -> TypeAdapter[R]:
        """The type may be a union."""
        return TypeAdapter(cls.result_type())


def is_given(key: str) -> bool:
    """Whether the key is that of something that a user gave or chose, which no method and no clearing touches."""
    return key.endswith("given")


@lru_cache(maxsize=8192)
def _key(task: Task[Any]) -> str:
    described = json.dumps([task.method_version, as_in_key(task)], sort_keys=True)
    return f"{type(task).__name__}/{task.subject}/{hashlib.sha256(described.encode()).hexdigest()[:32]}"


def _write_task(task: Task[Any], info: SerializationInfo) -> dict[str, Any]:
    written = {"kind": type(task).__name__, "fields": task.model_dump(mode="json", context=info.context)}
    # A new method for the inner task gives the outer one a new key too.
    return written | {"method": task.method_version} if for_key() and task.method_version > 1 else written


def _read_task(value: Any) -> Task[Any]:
    if isinstance(value, Task):
        return value
    if value["kind"] not in KINDS:
        # A command imports only the kinds that it runs, but a stored value may name any.
        importlib.import_module("epsilon_lab.engine.kinds")
    if value["kind"] not in KINDS:
        raise ValueError(f"unknown kind of task {value['kind']!r}")
    return KINDS[value["kind"]].model_validate(value["fields"])


# The type of a field that holds a task of any kind.
AnyTask = Annotated[Task[Any], PlainValidator(_read_task), PlainSerializer(_write_task)]


class DerivedTask(Task[R], Generic[R]):
    """Work on the data that another task yields. Deleting that data deletes the result."""

    source: AnyTask

    @property
    def subject(self) -> str:
        return self.source.subject

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.source]


class InMemory(Results):
    """Results held by this process alone, for scripts and tests that need no store or workers."""

    def __init__(self) -> None:
        self.by_key: dict[str, Any] = {}

    def get(self, task: Task[R]) -> R | None:
        return self.by_key.get(task.key)

    def compute(self, task: Task[R]) -> R:
        while task not in self:
            missing = [need for need in task.needs(self) if need not in self]
            for need in missing:
                self.compute(need)
            if not missing:
                self.by_key[task.key] = task.run(self)
        return self[task]
