import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.privacy.sampling import RowsByPerson, into_microbatches, poisson_batches
from epsilon_lab.engine.training.architecture import SMALL_CNN, Architecture
from epsilon_lab.engine.training.backend import tf
from epsilon_lab.engine.training.clipping import gradient_sum
from epsilon_lab.engine.training.network import forward
from support.training import flat, plan, random_network, stepper, stream

TWO_LAYERS = Architecture((5,), (4,), 3)
CNN = Architecture((16, 18, 3), (6,), 3, SMALL_CNN)


def rows_for(architecture, count):
    rng = np.random.default_rng(1)
    return rng.normal(size=(count, *architecture.input_shape)).astype(np.float32), rng.integers(3, size=count)


def slow_gradient(network, x, y, keep=1.0):
    """Of the mean loss, with TensorFlow's own layers and differentiation."""
    layers = list(zip(network.weights[::2], network.weights[1::2], strict=True))
    with tf.GradientTape() as tape:
        tape.watch(network.weights)
        for filters, size, stride, padding in network.architecture.convolutions:
            matrix, bias = layers.pop(0)
            kernel = tf.reshape(tf.transpose(matrix), [size, size, -1, filters])
            x = tf.nn.conv2d(x, kernel, stride, [[0, 0], [padding] * 2, [padding] * 2, [0, 0]]) + bias
            x = tf.nn.max_pool2d(tf.tanh(x), 2, 1, "VALID")
        x = tf.reshape(x, [len(y), -1])
        for matrix, bias in layers[:-1]:
            x = tf.tanh(x @ tf.transpose(matrix) + bias)
        logits = (x * keep) @ tf.transpose(layers[-1][0]) + layers[-1][1]
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits))
    return flat(tape.gradient(loss, network.weights))


def clipped(gradient, clip):
    return gradient * min(1, clip / np.linalg.norm(gradient))


def slow_sum(network, x, y, units, clip):
    return sum(clipped(slow_gradient(network, x[unit], y[unit]), clip) for unit in units)


@pytest.mark.parametrize("architecture", [TWO_LAYERS, Architecture((5,), (), 3), Architecture((5,), (256, 7), 3), CNN])
def test_a_step_equals_a_loop_over_rows(architecture):
    network, (x, y) = random_network(architecture), rows_for(architecture, 8)
    gradients = [slow_gradient(network, x[[row]], y[[row]]) for row in range(8)]
    for clip in (0.1, 1.5, 1000):
        expected = sum(clipped(gradient, clip) for gradient in gradients) / 8
        assert stepper(network, x, y, plan(8, 8, clip=clip))() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("plain", [False, True])
def test_dropout_and_class_weights_act_inside_the_clip(plain):
    network, (x, y) = random_network(TWO_LAYERS), rows_for(TWO_LAYERS, 8)
    keep = np.random.default_rng(2).choice(np.float32([0, 2]), (8, 4))
    weights = np.float32([0.01, 1, 20])[y]
    expected = sum(clipped(weights[i] * slow_gradient(network, x[[i]], y[[i]], keep[i]), 0.1) for i in range(8))
    total = gradient_sum(TWO_LAYERS, network.weights, x, y, weights[:, None], clip=0.1, keep=keep, plain=plain)
    assert flat(total) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("microbatches", [None, 7])
def test_a_batch_of_any_size_is_summed_whole_and_divided_by_the_expected_size(microbatches):
    network, (x, y) = random_network(TWO_LAYERS), rows_for(TWO_LAYERS, 600)
    sizes = {
        seed: poisson_batches(RowsByPerson(np.arange(600)), 0.05, 1, stream(seed)).bounds[1] for seed in range(300)
    }
    for seed in (min(sizes, key=sizes.get), max(sizes, key=sizes.get)):
        same = stream(seed)
        drawn = poisson_batches(RowsByPerson(np.arange(600)), 0.05, 1, same)
        units = (into_microbatches(drawn, microbatches, same) if microbatches else drawn).units
        expected = slow_sum(network, x, y, [unit[unit >= 0] for unit in units], 0.3) / (microbatches or 30)
        moved = stepper(network, x, y, plan(600, 30, clip=0.3, microbatches=microbatches), seed=seed)()
        assert moved == pytest.approx(expected, abs=1e-6)


def test_one_more_person_displaces_nobody_when_everyone_is_in_each_batch():
    network, (x, y) = random_network(TWO_LAYERS), rows_for(TWO_LAYERS, 9)
    expected = slow_sum(network, x, y, np.arange(9)[:, None], 0.3) / 8
    assert stepper(network, x, y, plan(8, 8, clip=0.3))() == pytest.approx(expected, abs=1e-6)


@given(st.floats(-6, 6), st.floats(-4, 2), st.integers(0, 99))
def test_no_row_adds_more_than_the_clip_norm(log_size, log_clip, seed):
    x = np.random.default_rng(seed).uniform(-1, 1, (1, 5)).astype(np.float32) * np.float32(10**log_size)
    clip, weights = np.float32(10**log_clip), random_network(TWO_LAYERS, seed).weights
    total = gradient_sum(TWO_LAYERS, weights, x, [seed % 3], tf.fill([1, 1], 20.0), clip=clip)
    assert np.linalg.norm(flat(total)) <= clip * (1 + 1e-5)


def test_a_person_with_many_rows_adds_no_more_than_the_clip_norm():
    x, y = np.ones((8, 5)), np.zeros(8, int)
    moved = stepper(random_network(TWO_LAYERS), x, y, plan(1, 1, clip=0.1), people=np.zeros(8, int))()
    assert np.linalg.norm(moved) == pytest.approx(0.1, rel=1e-4)


@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan, 1e30])
def test_a_feature_that_could_poison_the_sum_is_refused(value):
    x, y = rows_for(TWO_LAYERS, 8)
    x[3, 2] = value
    with pytest.raises(InputError, match="Feature 3"):
        stepper(random_network(TWO_LAYERS), x, y, plan(8, 8))


def test_dropout_is_on_in_training_and_off_in_predicting():
    linear = Architecture((400,), (), 3)
    network, x = random_network(linear), np.ones((1, 400), np.float32)
    moved = stepper(network, x, [0], plan(1, 1), dropout=0.25)()
    assert np.mean(moved[:400] == 0) == pytest.approx(0.25, abs=0.07)
    np.testing.assert_allclose(network(x), forward(linear, network.weights, tf.constant(x)).outputs[-1], atol=1e-5)


@pytest.mark.parametrize("architecture", [TWO_LAYERS, CNN], ids=["dense", "cnn"])
def test_scoring_without_tensorflow_gives_the_logits_that_were_trained(architecture):
    network, (x, _) = random_network(architecture), rows_for(architecture, 9)
    np.testing.assert_allclose(
        network(x), forward(architecture, network.weights, tf.constant(x)).outputs[-1], atol=1e-5
    )


def test_a_step_matches_tensorflow_privacy():
    python = os.environ.get("EPSILON_LAB_TF_PRIVACY")
    if not python:
        pytest.skip("set EPSILON_LAB_TF_PRIVACY to the Python of an environment with TensorFlow Privacy")
    network, (x, y) = random_network(TWO_LAYERS), rows_for(TWO_LAYERS, 8)
    case = {"weights": [w.numpy().T.tolist() for w in network.weights], "x": x.tolist(), "y": y.tolist(), "clip": 1.5}
    script = Path(__file__).with_name("tf_privacy_step.py")
    done = subprocess.run([python, script], input=json.dumps(case), capture_output=True, text=True, check=True)
    theirs = flat([np.transpose(change) for change in json.loads(done.stdout)])
    assert stepper(network, x, y, plan(8, 8, clip=1.5))() == pytest.approx(theirs, abs=1e-6)
    assert stepper(network, x, y, plan(8, 8, clip=100))() != pytest.approx(theirs, abs=1e-3)
