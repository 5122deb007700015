"""A table's model as ONNX. It is made from the model's file alone, so it reveals nothing more and costs nothing."""

import json
from functools import singledispatch
from pathlib import Path

import numpy as np
from onnx import ModelProto, helper

from epsilon_lab.engine.data.encoding import Encoder
from epsilon_lab.engine.data.scaling import LARGEST_SCALED, NEAR_ZERO, Scale
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import refuse_other_kind, save
from epsilon_lab.engine.shipping.model_file import parse_model, sha256_of
from epsilon_lab.engine.shipping.onnx_cells import Cells, read_cells
from epsilon_lab.engine.shipping.onnx_graph import OPSETS, Graph, Value
from epsilon_lab.engine.shipping.scores import PREDICTION
from epsilon_lab.engine.training.binning import Binning, scaled
from epsilon_lab.engine.training.families import FAMILIES
from epsilon_lab.engine.training.family import Family
from epsilon_lab.engine.training.fitted import FittedModel
from epsilon_lab.engine.training.neural import Neural
from epsilon_lab.engine.training.objective import Classes, Objective
from epsilon_lab.engine.training.table_model import Inputs, Weights, forward
from epsilon_lab.engine.training.tabular import Tabular

ONLY_TABLES = "Only a model of a table with named columns can be saved as ONNX."
_IR_VERSION, _PRODUCER = 9, "epsilon-lab"


def to_onnx(content: bytes) -> bytes:
    file, graph = parse_model(content, "This"), Graph()
    if file.description is None:
        raise InputError(ONLY_TABLES)
    cells = read_cells(graph, file.description, file.fitted.encoder.shape.category_width)
    objective = file.fitted.objective
    name, answers, dtype = _answers(objective, graph, _outputs(FAMILIES[file.fitted.family], graph, file.fitted, cells))
    name += "_" * (name in file.description.inputs)
    model = helper.make_model(
        graph.finished((answers, dtype, ["rows", objective.outputs]), name=name),
        ir_version=_IR_VERSION,
        producer_name=_PRODUCER,
        opset_imports=[helper.make_opsetid(*each) for each in OPSETS.items()],
    )
    about = {"classes": file.classes, **dict(file.privacy), "model_sha256": sha256_of(content)}
    helper.set_model_props(model, {name: json.dumps(value) for name, value in about.items()})
    return model.SerializeToString()


def check_onnx_destination(out: Path) -> None:
    opening = ModelProto(ir_version=_IR_VERSION, producer_name=_PRODUCER).SerializeToString()
    refuse_other_kind(out, "a model of Epsilon Lab's in ONNX", opening)


def write_onnx(content: bytes, out: Path) -> None:
    check_onnx_destination(out)
    save(out, content)


def _answers(objective: Objective, graph: Graph, outputs: Value) -> tuple[str, Value, type]:
    """With their name and their type. An amount such as 1,000,000,003 needs 64 bits."""
    if isinstance(objective, Classes):
        return "probabilities", graph.Softmax(outputs), np.float32
    amounts = graph.Add(graph.Mul(graph.cast(outputs, np.float64), objective.spread), objective.centre)
    return PREDICTION, graph.Clip(amounts, *objective.bounds), np.float64


@singledispatch
def _outputs(family: Family, graph: Graph, model: FittedModel, cells: Cells) -> Value:
    raise InputError(f"The {family.name} model cannot be saved as ONNX.")


@_outputs.register
def _of_table_model(family: Tabular, graph: Graph, model: FittedModel, cells: Cells) -> Value:
    binning, weights = model.encoder, Weights(**model.parameters)
    assert isinstance(binning, Binning)
    bins = []
    for column, values in zip(binning.numbers, cells.numbers, strict=True):
        passed = graph.GreaterOrEqual(graph.Unsqueeze(values, [1]), np.r_[column.edges[1:-1], np.nan])
        found = graph.ReduceSum(graph.cast(passed, np.int32), [1], keepdims=0)
        bins.append(graph.Where(graph.IsNaN(values), np.int32(len(column.edges) - 1), found))
    for category, codes in zip(binning.categories, (*cells.flags, *cells.slots), strict=True):
        bins.append(graph.Gather(category.bin_by_code.astype(np.int32), codes))
    *by_column, dense = np.split(weights.table, np.cumsum([len(column.shares) for column in binning.columns]))
    sums = graph.Sum(dense[-1], *map(graph.Gather, by_column, bins))
    if binning.whitening.size:
        largest = float(scaled(np.array([np.inf]), Scale(0, 1))[0])
        pairs = zip(cells.numbers, binning.numbers, strict=True)
        numbers = _stacked(graph, [_scaled(graph, values, column.scale, largest) for values, column in pairs])
        whitened = graph.Add(graph.MatMul(numbers, binning.whitening[:-1]), binning.whitening[-1])
        sums = graph.Add(sums, graph.MatMul(whitened, dense[:-1]))
    logits = graph.Slice(sums, [0], [weights.outputs], [1])
    if len(weights.mixing):
        into_units = graph.Slice(sums, [weights.outputs], [weights.table.shape[1]], [1])
        # A unit is a multiple of its input's size, plus a constant. An input of zeros shows both.
        zeros = Weights(np.zeros((1, weights.table.shape[1]), np.float32), weights.mixing)
        at_zero = forward(zeros, Inputs.of(np.zeros((1, 0), np.int32), np.zeros((1, 0), np.float32), 1))
        units = graph.Add(graph.Mul(graph.Abs(into_units), at_zero.slopes), at_zero.units)
        logits = graph.Add(logits, graph.MatMul(units, weights.mixing))
    return graph.Pad(logits, [0, model.objective.outputs - weights.outputs, 0, 0])


@_outputs.register
def _of_network(family: Neural, graph: Graph, model: FittedModel, cells: Cells) -> Value:
    encoder, parts = model.encoder, []
    assert isinstance(encoder, Encoder)
    if cells.flags:
        mean = np.float32(0) if encoder.mean is None else encoder.mean
        parts.append(graph.Sub(graph.Div(_stacked(graph, cells.flags), np.float32(2)), mean))
    if cells.numbers:
        pairs = [_two_inputs(graph, *each) for each in zip(cells.numbers, encoder.scales, strict=True)]
        parts.append(_stacked(graph, [pair[which] for which in (0, 1) for pair in pairs]))
    if cells.slots:
        slots = _stacked(graph, cells.slots, np.int64)
        shape = graph.Concat(graph.size(slots, 0), [encoder.shape.category_width], axis=0)
        ones = graph.Expand(np.float32(1), graph.Shape(slots))
        parts.append(graph.ScatterElements(graph.Expand(np.float32(0), shape), slots, ones, axis=1))
    values = graph.Concat(*parts, axis=1)
    for layer in range(len(model.parameters) // 2):
        matrix, bias = (model.parameters[f"{part}_{layer}"] for part in ("matrix", "bias"))
        values = graph.Gemm(graph.Tanh(values) if layer else values, matrix, bias, transB=1)
    return values


def _two_inputs(graph: Graph, values: Value, scale: Scale | None) -> tuple[Value, Value]:
    """As `apply_scale`."""
    if scale:
        return _scaled(graph, values, scale, LARGEST_SCALED), graph.IsNaN(values)
    angle = _arcsinh(graph, graph.Div(values, NEAR_ZERO))
    sine, cosine = (_or_zero(graph, graph.Sin(graph.Add(angle, turn))) for turn in (0.0, np.pi / 2))
    return sine, cosine


def _scaled(graph: Graph, values: Value, scale: Scale, largest: float) -> Value:
    size = graph.Mul(_arcsinh(graph, graph.Div(graph.Sub(values, float(scale.centre)), 2.0 * scale.spread)), 2.0)
    return graph.Clip(_or_zero(graph, size), -largest, largest)


def _arcsinh(graph: Graph, values: Value) -> Value:
    """The runtime's own takes only float32."""
    root = graph.Sqrt(graph.Add(graph.Mul(values, values), 1.0))
    return graph.Mul(graph.Sign(values), graph.Log(graph.Add(graph.Abs(values), root)))


def _or_zero(graph: Graph, values: Value) -> Value:
    return graph.Where(graph.IsNaN(values), 0.0, values)


def _stacked(graph: Graph, columns: list[Value], dtype: type = np.float32) -> Value:
    return graph.Concat(*(graph.Unsqueeze(graph.cast(each, dtype), [1]) for each in columns), axis=1)
