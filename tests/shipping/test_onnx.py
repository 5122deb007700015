"""ONNX Runtime must give the model's own probabilities, for any cell."""

import hashlib
import json

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import epsilon_lab
from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.data.encoding import learn_encoder
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.shipping.frames import as_file
from epsilon_lab.engine.shipping.model_file import parse_model
from epsilon_lab.engine.shipping.onnx_cells import read_cells
from epsilon_lab.engine.shipping.onnx_file import to_onnx
from epsilon_lab.engine.shipping.onnx_graph import OPSETS, Graph
from epsilon_lab.engine.shipping.onnx_hash import digest
from epsilon_lab.engine.tables import cells
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.tables.rows import slot_of
from support.costs import costs
from support.visits import visits

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ODD_TEXT = [" CARDIO ", "örebro   east", '" admin. "', "12.0", "12,00", "", "N/A", "?", "Straße", "ｶ", ".", "x" * 300]


def session_of(graph, output, dtype):
    opsets = [onnx.helper.make_opsetid(*each) for each in OPSETS.items()]
    model = onnx.helper.make_model(graph.finished((output, dtype, None)), ir_version=9, opset_imports=opsets)
    return onnxruntime.InferenceSession(model.SerializeToString())


def odd_rows():
    rows = visits(200, seed=1)
    rows.loc[: len(ODD_TEXT) - 1, "ward"] = ODD_TEXT
    rows.loc[:5, "smoker"] = ["TRUE", "0", "1.0", "", "maybe", " N "]
    rows.loc[:5, "dose"] = [np.nan, np.inf, -np.inf, 0, -3.5, 1e30]
    rows.loc[:2, "seen"] = [pd.NaT, pd.Timestamp("1931-02-28 23:00"), pd.Timestamp("2100-03-01")]
    return rows


def through_onnx(content, rows, output="probabilities"):
    onnx.checker.check_model(exported := to_onnx(content))
    session = onnxruntime.InferenceSession(exported)
    rows = rows.assign(seen=(rows.seen - pd.Timestamp(0)) / pd.Timedelta(days=1))
    types = {"tensor(double)": float, "tensor(string)": object}
    inputs = {each.name: rows[[each.name]].to_numpy(types[each.type]) for each in session.get_inputs()}
    assert list(inputs) == ["age", "dose", "ward", "sex", "smoker", "seen"]
    return session.run([output], inputs)[0], session.get_modelmeta().custom_metadata_map


@pytest.mark.parametrize(("classes", "epsilon"), [(2, 0.5), (2, 10), (3, 10)])
def test_the_table_model(classes, epsilon):
    model = epsilon_lab.train(visits(classes=classes), "outcome", epsilon=epsilon)
    chances, about = through_onnx(model.content, odd_rows())
    assert np.abs(chances - model.predict_proba(odd_rows())).max() < 1e-5 < 0.03 < chances[:, 0].std()
    assert (json.loads(about["classes"]), json.loads(about["model_sha256"])) == (list(model.classes_), model.sha256_)


@pytest.mark.parametrize("offset", [0, 1e10])
def test_an_amount_keeps_its_digits_and_its_sign(offset):
    table = costs().eval(f"cost = abs(cost) + {offset}")
    file = parse_model(epsilon_lab.train(table, "cost", epsilon=10).content, "")
    lowered = file.fitted.objective.replace(centre=file.fitted.objective.centre - 300, sign=1)
    content = file.replace(fitted=file.fitted.replace(objective=lowered)).as_bytes()
    amounts, expected = (
        through_onnx(content, odd_rows(), "prediction")[0],
        epsilon_lab.Model(content).predict(odd_rows()),
    )
    assert np.abs(amounts[:, 0] - expected).max() < 0.01 and expected.std() > 100
    assert (expected.min() == 0) == (offset == 0)


@pytest.mark.parametrize("widths", [(), (9, 5)])
def test_a_network_with_marks_an_offset_and_a_drowned_scale(model, widths):
    """Any weights will do, so TensorFlow is not needed."""
    file, random = parse_model(model.content, ""), np.random.default_rng(0)
    changes = {"age": {"missing": ("50", "unknown"), "offset": 40}, "ward": {"missing": ("Cardio",)}}
    columns = [each.replace(**changes.get(each.name, {})) for each in file.description.columns]
    fitted = file.fitted.replace(description=file.description.replace(columns=columns))
    data = file.form.read(fitted, as_file(visits()), ReadOptions()).data.replace(feature_norm=1)
    encoder = learn_encoder(data, np.arange(1500), centre=bool(widths), noise_multiplier=1, stream=SecureStream())
    encoder = encoder.replace(scales=(encoder.scales[0], None, encoder.scales[2]))
    sizes, parameters = [encoder.encode(data, np.arange(1)).shape[1], *widths, 2], {}
    for layer in range(len(sizes) - 1):
        parameters[f"matrix_{layer}"] = random.normal(0, 0.4, (sizes[layer + 1], sizes[layer])).astype(np.float32)
        parameters[f"bias_{layer}"] = random.normal(size=sizes[layer + 1]).astype(np.float32)
    content = file.replace(fitted=fitted.replace(family="mlp", encoder=encoder, parameters=parameters)).as_bytes()
    chances, _ = through_onnx(content, odd_rows())
    assert np.abs(chances - epsilon_lab.Model(content).predict_proba(odd_rows())).max() < 1e-5 < chances[:, 0].std()


def test_the_hash_at_every_length_around_a_block():
    graph, random = Graph(), np.random.default_rng(0)
    session = session_of(graph, digest(graph, graph.input(np.int64, ["texts", "places"], "bytes")), np.uint64)
    texts = [random.bytes(length) for length in (1, 7, 127, 128, 129, 256, 300)]
    [found] = session.run(None, {"bytes": np.array([[-1, *text, *[-1] * (300 - len(text))] for text in texts])})
    assert [each.tobytes() for each in found] == [hashlib.blake2b(text, digest_size=8).digest() for text in texts]


def test_any_text_gets_the_slot_that_the_model_gives_it():
    columns = [{"name": "Wård", "type": "category"}, {"name": "y", "type": "category", "role": "label"}]
    graph, description = Graph(), Description(classes=[{"name": "a"}, {"name": "b"}], columns=columns)
    session = session_of(graph, read_cells(graph, description, 1984).slots[0], np.int64)

    @given(st.lists(st.text(' \t\xa0."-,01aZßİ²ﬁ漢😀', max_size=7), min_size=20, max_size=20))
    def check(texts):
        keys = ["" if key in cells.MISSING else key for key in map(cells.key, texts)]
        [found] = session.run(None, {"Wård": np.array(texts, object)[:, None]})
        assert dict(zip(texts, found, strict=True)) == {
            text: slot_of("wård", key, 1984) for text, key in zip(texts, keys, strict=True)
        }

    check()
