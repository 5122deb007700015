"""Writing an ONNX graph as ordinary calls: `graph.Add(x, 1)` adds a node and returns its output."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSETS = {"": 20, "ai.onnx.ml": 2, "com.microsoft": 1}
_DOMAINS = {"LabelEncoder": "ai.onnx.ml", "Tokenizer": "com.microsoft"}


class Value(str):
    """The name of a tensor. Anything else that is passed to a node becomes a constant."""


class Graph:
    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        self._numbers = numbers or itertools.count()
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._constants: dict[Any, onnx.TensorProto] = {}

    def inner(self) -> "Graph":
        """For the body of a loop."""
        return Graph(self._numbers)

    def input(self, dtype: Any, shape: Sequence[int | str | None] | None = None, name: str | None = None) -> Value:
        self._inputs.append(helper.make_tensor_value_info(name or self._name(), _type(dtype), shape))
        return Value(self._inputs[-1].name)

    def cast(self, value: Value, dtype: Any) -> Value:
        return self.Cast(value, to=_type(dtype))

    def size(self, value: Value, axis: int) -> Value:
        return self.Shape(value, start=axis, end=axis + 1)

    def __getattr__(self, operator: str) -> Callable[..., Any]:
        def add(*inputs: Any, outputs: int = 0, **attributes: Any) -> Any:
            """With `outputs`, a list of that many."""
            made = [self._name() for _ in range(outputs or 1)]
            given = [each if isinstance(each, Value) else self._constant(each) for each in inputs]
            self._nodes.append(helper.make_node(operator, given, made, domain=_DOMAINS.get(operator), **attributes))
            return made if outputs else made[0]

        return add

    def finished(self, *outputs: tuple[Value, Any, Sequence[int | str] | None], name: str = "") -> onnx.GraphProto:
        """Each output with its type and shape. `name` is that of the last."""
        if name:
            self._nodes.append(helper.make_node("Identity", [outputs[-1][0]], [name]))
            outputs = (*outputs[:-1], (Value(name), *outputs[-1][1:]))
        described = [helper.make_tensor_value_info(value, _type(dtype), shape) for value, dtype, shape in outputs]
        return helper.make_graph(self._nodes, self._name(), self._inputs, described, list(self._constants.values()))

    def _name(self) -> Value:
        """No column's name opens with a space."""
        return Value(f" {next(self._numbers)}")

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        key = (array.dtype.str, array.shape, array.tobytes())
        if key not in self._constants:
            text = array.dtype.kind == "U"
            self._constants[key] = numpy_helper.from_array(array.astype(object) if text else array, self._name())
        return self._constants[key].name


def _type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
