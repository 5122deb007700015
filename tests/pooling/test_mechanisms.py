"""The guarantees of the pure mechanisms. Each noise check is also shown to fail with half the noise."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from epsilon_lab.engine.aggregation.release import ClientRows, Privacy, make_release, private_base_rate
from epsilon_lab.engine.aggregation.schema import CategoryColumn, NumberColumn, Schema
from epsilon_lab.engine.privacy import norm_noise
from epsilon_lab.engine.privacy.bolt_on import BoltOn
from epsilon_lab.engine.privacy.logistic import sigmoid
from epsilon_lab.engine.privacy.objective import ObjectivePerturbation
from epsilon_lab.engine.privacy.stream import SecureStream

DRAWS, ROWS, EPSILON, DIMENSION = 400, 200, 0.5, 4
SCHEMA = Schema(
    name="s", label="y", positive="1", base_rate=0.5, numbers=[NumberColumn(name=n, centre=0, scale=1) for n in "abc"]
)
seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def released(rows, schema, epsilon, mechanism, stream=None):
    return make_release(rows, schema, Privacy(epsilon=epsilon, mechanism=mechanism), stream).release


def keyed():
    return SecureStream(bytes(16))


def unit_rows(random, count, dimension=DIMENSION):
    rows = random.normal(size=(count, dimension))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def some_rows():
    random = np.random.default_rng(0)
    return ClientRows(random.normal(size=(ROWS, 3)), random.random(ROWS) < 0.3)


def gradient(rows, labels, l2, weights):
    return (sigmoid(rows @ weights) - labels) @ rows / len(rows) + l2 * weights


@pytest.mark.parametrize("count", [1000, 1001])
@pytest.mark.parametrize("weight", [1.0, 3.0])
def test_bolt_on_sensitivity_is_reached(count, weight):
    plan = BoltOn(rows=count, epsilon=1, l2=0.1, epochs=1, batch_size=50, class_weights=(weight, 1.0))
    rows = np.pad(unit_rows(np.random.default_rng(0), count), ((0, 0), (1, 0)))
    fits = []
    for sign in (1, -1):
        rows[-1] = sign * np.eye(DIMENSION + 1)[0]
        fits.append(plan.descend(rows, np.zeros(count, bool), 10, np.arange(count)))
    assert 0.99 <= np.linalg.norm(fits[0] - fits[1]) / plan.sensitivity <= 1


@seeded
@given(
    count=st.integers(1, 120),
    batch_size=st.integers(1, 60),
    epochs=st.integers(1, 4),
    l2=st.floats(1e-3, 10),
    class_weights=st.tuples(st.floats(0.1, 20), st.floats(0.1, 20)),
    offset=st.floats(-10, 10),
    flip_label=st.booleans(),
    last=st.booleans(),
)
def test_bolt_on_sensitivity_is_never_exceeded(count, batch_size, epochs, l2, class_weights, offset, flip_label, last):
    random = np.random.default_rng(count)
    plan = BoltOn(rows=count, epsilon=1, l2=l2, epochs=epochs, batch_size=batch_size, class_weights=class_weights)
    rows, labels, order = unit_rows(random, count), random.random(count) < 0.5, random.permutation(count)
    before = plan.descend(rows, labels, offset, order)
    changed = order[-1 if last else 0]
    rows[changed] *= -1
    labels[changed] ^= flip_label
    assert np.linalg.norm(plan.descend(rows, labels, offset, order) - before) <= plan.sensitivity * (1 + 1e-9)
    assert plan.sensitivity <= 2 * max(class_weights) / (l2 * count) * (1 + 1e-9)


def assert_ball_noise(noise, scale):
    lengths = np.linalg.norm(noise, axis=1)
    assert stats.kstest(lengths, stats.gamma(DIMENSION, scale=scale).cdf).pvalue > 1e-3
    half = (DIMENSION - 1) / 2
    for axis in (*np.eye(DIMENSION), np.full(DIMENSION, DIMENSION**-0.5)):
        assert stats.kstest(noise @ axis / lengths, stats.beta(half, half, -1, 2).cdf).pvalue > 1e-3


def check_bolt_on():
    # One batch, so the order cannot matter and the weights before noise are known.
    own = ClientRows(*(part[:50] for part in some_rows()))
    stream = keyed()
    releases = [released(own, SCHEMA, EPSILON, "bolt-on", stream) for _ in range(DRAWS)]
    clean = BoltOn.plan(50, DIMENSION, EPSILON).descend(SCHEMA.bounded(own[0], box=False), own[1], 0, np.arange(50))
    assert_ball_noise([release.weights for release in releases] - clean, 2 / (releases[0].l2 * 50 * EPSILON))


def recovered_tilts(mechanism):
    """At the minimum, the random term is minus the gradient of the rest. Also the epsilon that is left for it."""
    own, stream = some_rows(), keyed()
    rows = SCHEMA.bounded(own.features, box=mechanism == "objective-box")
    releases = [released(own, SCHEMA, EPSILON, mechanism, stream) for _ in range(DRAWS)]
    tilts = np.array([-gradient(rows, own.labels, one.l2, np.array(one.weights)) for one in releases])
    left = 0.99 * EPSILON - 2 * math.log(1 + 1 / (4 * ROWS * releases[0].l2))
    return tilts, left, releases[0].noise_scale


def check_objective():
    tilts, left, stated = recovered_tilts("objective")
    assert stated == pytest.approx(2 / (ROWS * left))
    assert_ball_noise(tilts, stated)


def check_objective_box():
    tilts, left, stated = recovered_tilts("objective-box")
    assert stated == pytest.approx(2 / math.sqrt(DIMENSION) / (ROWS * left))
    largest = np.abs(tilts).max(axis=1, keepdims=True)
    assert stats.kstest(largest[:, 0], stats.gamma(DIMENSION, scale=stated).cdf).pvalue > 1e-3
    assert stats.kstest((tilts / largest)[np.abs(tilts) < largest], stats.uniform(-1, 2).cdf).pvalue > 1e-3
    assert stats.chisquare(np.bincount(np.abs(tilts).argmax(axis=1))).pvalue > 1e-3


def check_output_noise():
    # With so loose a tolerance the solver stops at zero, and the output noise is all that is left.
    plan, stream = ObjectivePerturbation(rows=ROWS, epsilon=EPSILON, l2=0.1, tolerance=5), keyed()
    rows, labels = unit_rows(np.random.default_rng(0), ROWS), some_rows().labels
    assert_ball_noise(
        np.array([plan.train(rows, labels, 0, stream) for _ in range(DRAWS)]), 2 * 5 / 0.1 / (EPSILON / 100)
    )


def check_base_rate():
    labels, stream = np.arange(10_000) < 3000, keyed()
    rates = [private_base_rate(labels, 0.05, stream) for _ in range(2000)]
    assert stats.kstest(rates, stats.laplace(0.3, 1 / (10_000 * 0.05)).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    "check", [check_bolt_on, check_objective, check_objective_box, check_output_noise, check_base_rate]
)
def test_noise_has_the_right_length_and_direction_and_half_of_it_fails(check, monkeypatch):
    check()
    whole = norm_noise._gamma
    monkeypatch.setattr(norm_noise, "_gamma", lambda shape, scale, stream: whole(shape, scale / 2, stream))
    with pytest.raises(AssertionError, match="pvalue"):
        check()


@seeded
@given(count=st.integers(1, 30), epsilon=st.floats(0.01, 20), box=st.booleans(), seed=st.integers(0, 1000))
def test_objective_privacy_loss_is_within_epsilon(count, epsilon, box, seed):
    """The exact density of the minimiser, on neighbours that differ in a row as extreme as is allowed."""
    random = np.random.default_rng(seed)
    plan = ObjectivePerturbation.plan(count, DIMENSION, epsilon, box=box)
    rows = np.sign(unit_rows(random, count)) / math.sqrt(DIMENSION) if box else unit_rows(random, count)
    labels, neighbour = np.ones(count, bool), np.vstack([-rows[:1], rows[1:]])

    def log_density(table, weights):
        chances = sigmoid(table @ weights - 8)
        tilt = (chances - labels) @ table / count + plan.l2 * weights
        hessian = (table.T * chances * (1 - chances)) @ table / count + plan.l2 * np.eye(DIMENSION)
        return np.linalg.slogdet(hessian)[1] - np.linalg.norm(tilt, np.inf if box else 2) / plan.noise_scale

    points = [*random.normal(size=(10, DIMENSION)) * 8, *np.outer(np.linspace(-10, 10, 21), rows[0])]
    assert max(abs(log_density(rows, w) - log_density(neighbour, w)) for w in points) <= 0.99 * epsilon


@pytest.mark.parametrize("epsilon", [0.01, 1000])
def test_solver_reaches_its_tolerance_on_separable_rows_with_a_rare_column(epsilon):
    rows = unit_rows(np.random.default_rng(0), 45_000) * [0.7, 0.7, 0.7, 0]
    rows[1:200:2, 3] = 0.7
    plan, labels = ObjectivePerturbation.plan(len(rows), DIMENSION, epsilon), rows[:, 0] > 0
    tilt = norm_noise.ball_noise(DIMENSION, plan.noise_scale, keyed())
    assert (
        np.linalg.norm(gradient(rows, labels, plan.l2, plan.minimise(rows, labels, 0, tilt)) + tilt) <= plan.tolerance
    )


@seeded
@given(st.lists(st.floats(width=32), min_size=5, max_size=5), st.booleans())
def test_any_row_is_bounded(values, box):
    schema = SCHEMA.replace(categories=[CategoryColumn(name="k", values=("p", "q"))])
    row = schema.bounded(np.array([values], np.float32), box=box)[0]
    assert np.linalg.norm(row) <= 1 + 1e-12
    assert not box or np.abs(row).max() <= 6**-0.5 + 1e-12


@pytest.mark.parametrize("plan", [BoltOn.plan(2, 2, 1), ObjectivePerturbation.plan(2, 2, 1, box=True)])
@pytest.mark.parametrize("rows", [[[1, 1], [0, 0]], [[np.nan, 0], [0, 0]], [[0.1, 0.1]]])
def test_mechanisms_refuse_rows_outside_their_assumptions(plan, rows):
    with pytest.raises(ValueError, match="rows"):
        plan.train(np.array(rows, float), np.zeros(len(rows), bool), 0, keyed())


def test_an_undeclared_base_rate_is_paid_for(monkeypatch):
    paid = []
    monkeypatch.setattr(
        "epsilon_lab.engine.aggregation.release.private_base_rate",
        lambda labels, epsilon, _: paid.append(epsilon) or 0.3,
    )
    release = released(some_rows(), SCHEMA.replace(base_rate=None), EPSILON, "bolt-on")
    spent_on_weights = 2 / (release.l2 * ROWS) / release.noise_scale
    assert paid[0] + spent_on_weights == pytest.approx(EPSILON)


def test_noise_is_fresh_without_a_key():
    assert released(some_rows(), SCHEMA, 1, "objective") != released(some_rows(), SCHEMA, 1, "objective")
