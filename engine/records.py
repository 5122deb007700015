"""Frozen, typed values that are stored as JSON and plain arrays, never as pickles."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationError,
    ValidationInfo,
)
from pydantic_core import ErrorDetails

from epsilon_lab.engine.errors import InputError


def _set_aside(array: NDArray[Any], info: SerializationInfo) -> Any:
    if not info.context or "arrays" not in info.context:
        return array.tolist()
    name = str(len(info.context["arrays"]))
    info.context["arrays"][name] = array
    return name


def _take_back(value: Any, info: ValidationInfo) -> NDArray[Any]:
    return info.context["arrays"][value] if isinstance(value, str) and info.context else np.asarray(value)


Array = Annotated[NDArray[Any], PlainValidator(_take_back), PlainSerializer(_set_aside, when_used="json")]


_PLAINER = {
    "float_parsing": "it should be a number, such as 0.5",
    "int_parsing": "it should be a whole number",
    "greater_than_equal": "it should be at least {ge:,}",
    "less_than_equal": "it should be at most {le:,}",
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
            raise InputError(f"{title} cannot be {problem['input']}: {reason}.") from None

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
