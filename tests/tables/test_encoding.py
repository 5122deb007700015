import numpy as np
import pytest

from epsilon_lab.engine.data import encoding, scaling
from epsilon_lab.engine.data.dataset import About, Dataset, input_shape
from epsilon_lab.engine.data.encoding import learn_encoder, noisy_sum
from epsilon_lab.engine.privacy.stream import SecureStream

ROWS = 10_000


def stream(seed=0):
    return SecureStream(bytes([seed]) * 16)


def dataset(features=None, **parts):
    rows = len(parts["numbers"] if features is None else features)
    features = np.empty((rows, 0), np.float32) if features is None else features
    return Dataset(about=About(title="t"), classes=("a", "b"), labels=np.zeros(rows, int), features=features, **parts)


def encoded(data, multiplier, centre=False, seed=0):
    rows = np.arange(len(data.labels))
    return learn_encoder(data, rows, centre=centre, noise_multiplier=multiplier, stream=stream(seed)).encode(data, rows)


def test_a_histogram_has_the_stated_noise_on_every_bin():
    counts = scaling.noisy_histogram(np.array([]), np.arange(20_001.0), 7.0, stream())
    assert counts.std() == pytest.approx(7, rel=0.02)


@pytest.mark.parametrize("value", [0.0, -3.5, 1e300, np.inf, -np.inf, np.nan])
def test_one_row_moves_a_histogram_by_at_most_one(value):
    values, edges = np.arange(9.0), np.linspace(-4, 4, 17)
    without = scaling.noisy_histogram(values, edges, 1.0, stream())
    added = scaling.noisy_histogram(np.append(values, value), edges, 1.0, stream())
    assert np.abs(added - without).sum() == pytest.approx(0 if np.isnan(value) else 1)


def test_the_sum_has_noise_in_proportion_to_the_norm():
    assert noisy_sum(np.zeros((3, 20_000), np.float32), 3.0, 2.0, stream()).std() == pytest.approx(6, rel=0.02)


@pytest.mark.parametrize(("value", "moved"), [(0.5, 1), (100, 3), (3e38, 3), (np.inf, 0), (np.nan, 0)])
def test_one_row_moves_the_sum_by_at_most_the_norm(value, moved):
    rows = np.vstack([np.ones((5, 4)), np.full((1, 4), value)]).astype(np.float32)
    change = noisy_sum(rows, 3.0, 1.0, stream()) - noisy_sum(rows[:-1], 3.0, 1.0, stream())
    assert np.linalg.norm(change) == pytest.approx(moved)


@pytest.mark.parametrize("centre", [False, True])
@pytest.mark.parametrize(("columns", "multiplier"), [(1, 12), (7, 12), (7, 70), (3, 800)])
def test_all_releases_compose_to_the_one_multiplier(monkeypatch, centre, columns, multiplier):
    spent = []
    histogram, total = scaling.noisy_histogram, encoding.noisy_sum
    monkeypatch.setattr(scaling, "noisy_histogram", lambda *given: spent.append(given[2] ** -2) or histogram(*given))
    monkeypatch.setattr(encoding, "noisy_sum", lambda *given: spent.append(given[2] ** -2) or total(*given))
    numbers = np.random.default_rng(0).normal(40, 5, (ROWS, columns))
    encoded(dataset(np.ones((ROWS, 2)), feature_norm=2, numbers=numbers), multiplier, centre)
    assert sum(spent) == pytest.approx(multiplier**-2)


def test_rows_reach_the_encoder_only_through_the_noisy_releases(monkeypatch):
    monkeypatch.setattr(scaling, "noisy_histogram", lambda values, edges, *_: 1e3 * (np.arange(len(edges) - 1) > 9))
    monkeypatch.setattr(encoding, "noisy_sum", lambda *_: np.array([500.0, 100.0]))
    random = np.random.default_rng(0)
    data = dataset(random.random((400, 2)), feature_norm=2, numbers=random.lognormal(40, 1, (400, 3)))
    first, second = (
        learn_encoder(data, rows, centre=True, noise_multiplier=1, stream=stream()).encode(data, np.arange(400))
        for rows in (np.arange(200), np.arange(200, 400))
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("multiplier", [None, 12])
@pytest.mark.parametrize(("centre", "spread"), [(0, 1), (2020, 3), (0.995, 0.004), (-5e7, 2e7), (3e-6, 1e-6)])
def test_numbers_of_any_size_come_out_standardised(multiplier, centre, spread):
    numbers = np.random.default_rng(1).normal(centre, spread, (ROWS, 8))
    numbers[0] = 1e30
    scaled = encoded(dataset(numbers=numbers), multiplier)[:, :8]
    assert np.abs(scaled.mean(axis=0)).max() < 0.3
    assert scaled.std(axis=0) == pytest.approx(1, abs=0.35)


@pytest.mark.parametrize(("centre", "spread"), [(2.02e19, 1e16), (51.5, 1e-4), (1.7e9, 60)])
def test_without_dp_no_column_is_too_large_or_too_narrow(centre, spread):
    scaled = encoded(dataset(numbers=np.random.default_rng(1).normal(centre, spread, (300, 1))), None)[:, 0]
    assert (scaled.mean(), scaled.std()) == pytest.approx((0, 1), abs=0.2)


def test_overwhelming_noise_leaves_inputs_that_vary_alike_in_any_unit():
    numbers = np.random.default_rng(0).lognormal(0, 0.3, (500, 1)) * [1e-3, 1, -1e4, 1e9]
    numbers[0], numbers[1] = np.nan, np.inf
    inputs = encoded(dataset(np.ones((500, 50)), feature_norm=8, numbers=numbers), 800, centre=True)
    assert (inputs[:, :50] == 1).all()
    assert not inputs[:2, 50:].any()
    assert np.hypot(inputs[2:, 50:54].std(axis=0), inputs[2:, 54:].std(axis=0)) == pytest.approx(0.3, abs=0.03)


def test_centring_removes_the_mean_and_leaves_the_data_alone():
    features = (np.random.default_rng(0).random((ROWS, 100)) < np.linspace(0, 1, 100)).astype(np.float32)
    inputs = encoded(dataset(features, feature_norm=10), 12, centre=True)
    assert np.abs(inputs.mean(axis=0)).max() < 0.05
    assert features.min() == 0


def test_layout_of_a_table():
    numbers = np.array([[np.nan], [np.inf]])
    data = dataset(np.array([[1], [0]], np.uint8), numbers=numbers, categories=np.array([[0], [2]]), category_width=3)
    assert input_shape(data) == (6,)
    assert encoded(data, None).tolist() == [[1, 0, 1, 1, 0, 0], [0, scaling.LARGEST_SCALED, 0, 0, 0, 1]]


def test_images_run_from_minus_one_to_one():
    data = dataset(np.array([0, 255], np.uint8).repeat(12).reshape(2, 2, 2, 3))
    assert input_shape(data) == (2, 2, 3)
    assert encoded(data, None)[:, 0, 0, 0].tolist() == [-1, 1]
