"""Frozen, typed values that are stored as JSON and plain arrays, never as pickles."""

from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    GetCoreSchemaHandler,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    ValidationError,
    ValidationInfo,
)
from pydantic_core import ErrorDetails, core_schema

from epsilon_lab.engine.errors import InputError, shortened

# A context for `model_dump_json`, in which each array stands in the text with its type and shape.
TYPED_ARRAYS = {"typed": True}


def _set_aside(array: NDArray[Any], info: SerializationInfo) -> Any:
    if info.context == TYPED_ARRAYS:
        return {"type": array.dtype.name, "shape": array.shape, "values": array.ravel().tolist()}
    if not info.context or "arrays" not in info.context:
        return array.tolist()
    name = str(len(info.context["arrays"]))
    info.context["arrays"][name] = array
    return name


def _take_back(value: Any, info: ValidationInfo) -> NDArray[Any]:
    if isinstance(value, dict):
        return _typed_array(value)
    return info.context["arrays"][value] if isinstance(value, str) and info.context else np.asarray(value)


def _typed_array(fields: dict[str, Any]) -> NDArray[Any]:
    with suppress(TypeError, KeyError, OverflowError, ValueError):
        if np.dtype(fields["type"]).kind in "biuf":
            return np.array(fields["values"], fields["type"]).reshape(fields["shape"])
    raise ValueError("it should be an array of numbers, with its type and shape")


Array = Annotated[NDArray[Any], PlainValidator(_take_back), PlainSerializer(_set_aside, when_used="json")]

# Not pydantic's context, which is lost where one record's serialiser dumps another.
_WRITING_KEY = ContextVar("writing_key", default=False)
_LEFT_OUT = {"left out of the key": True}


def for_key() -> bool:
    """Whether a value is being serialised for a key, where only what affects the result may appear."""
    return _WRITING_KEY.get()


def as_in_key(record: BaseModel) -> Any:
    """The record as JSON values, with only what affects a result."""
    outside = _WRITING_KEY.set(True)
    try:
        return _without_left_out(record.model_dump(mode="json"))
    finally:
        _WRITING_KEY.reset(outside)


def _without_left_out(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_left_out(part) for name, part in value.items() if part != _LEFT_OUT}
    return [_without_left_out(part) for part in value] if isinstance(value, list) else value


def records_in(value: Any) -> Iterator[BaseModel]:
    """The value and every record inside it."""
    if isinstance(value, BaseModel):
        yield value
        value = dict(value)
    if isinstance(value, dict | tuple | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from records_in(part)


def objects_in(value: Any) -> Iterator[dict[str, Any]]:
    """The same for plain JSON."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from objects_in(part)


class AddedLater:
    """`name: Annotated[int, AddedLater] = 0` stays out of keys at its default, so stored results are still found.

    The default must do what was done before the field existed, and never change.
    """

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        def write(record: BaseModel, value: Any, as_usual: SerializerFunctionWrapHandler, info: Any) -> Any:
            default = type(record).model_fields[info.field_name].get_default(call_default_factory=True)
            return _LEFT_OUT if for_key() and value == default else as_usual(value)

        schema = handler(source)
        writer = core_schema.wrap_serializer_function_ser_schema(
            write, schema=schema, is_field_serializer=True, info_arg=True
        )
        return core_schema.no_info_after_validator_function(lambda value: value, schema, serialization=writer)


_PLAINER = {
    "float_parsing": "it should be a number, such as 0.5",
    "int_parsing": "it should be a whole number",
    "greater_than_equal": "it should be at least {ge:,}",
    "less_than_equal": "it should be at most {le:,}",
    "too_long": "there can be at most {max_length:,}",
    "missing": "this field is missing",
    "extra_forbidden": "there is no such field",
    "model_type": "it should be a JSON object",
    "tuple_type": "it should be a list",
}


def in_plain_words(problem: ErrorDetails) -> str:
    if problem["type"] in _PLAINER:
        return _PLAINER[problem["type"]].format_map(problem.get("ctx", {})).removesuffix(".0")
    return problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="constants", defer_build=True)

    def __bool__(self) -> Literal[True]:
        """Tells the type checker that `result and result.field` is None or the field."""
        return True

    @classmethod
    def from_user(cls, **fields: Any) -> Self:
        """Validate what a user typed; the error names the setting at fault."""
        try:
            return cls(**fields)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = in_plain_words(problem)
            if not problem["loc"]:
                raise InputError(reason) from None
            name = str(problem["loc"][0])
            field = cls.model_fields.get(name)
            title = (field and field.title) or name.replace("_", " ").capitalize()
            raise InputError(f"{title} cannot be {shortened(problem['input'])}: {reason}.") from None

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return self.from_user(**{**dict(self), **changes})


class Nothing(Record):
    """The result of a task that is run for what it needs or does."""


class Interval(Record):
    """A measured value with its 95% interval."""

    value: float
    low: float
    high: float
