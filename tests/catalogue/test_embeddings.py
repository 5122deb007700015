import numpy as np
import pytest

from epsilon_lab.engine.data import encoding
from epsilon_lab.engine.data.dataset import About, Dataset
from epsilon_lab.engine.privacy.stream import SecureStream

VECTORS = np.random.default_rng(0).exponential(size=(50, 16)).astype(np.float16)
ROWS = np.arange(50)


def encoded(vectors, centre):
    data = Dataset(
        about=About(title="t"), classes=("a",), labels=ROWS * 0, features=vectors, embedding=True, feature_norm=1
    )
    return encoding.learn_encoder(
        data, ROWS, centre=centre, noise_multiplier=0.1, stream=SecureStream(bytes(16))
    ).encode(data, ROWS)


def test_the_classic_recipe_sees_raw_features():
    assert np.array_equal(encoded(VECTORS, centre=False), VECTORS)


def test_the_tuned_recipe_sees_only_directions():
    inputs = encoded(VECTORS, centre=True)
    assert np.linalg.norm(inputs, axis=1) == pytest.approx(encoding.EMBEDDING_LENGTH, rel=1e-4)
    assert encoded(VECTORS * 64, centre=True) == pytest.approx(inputs, abs=1e-3)


@pytest.mark.parametrize(("value", "moved"), [(6e4, 1), (-1e-3, 1), (0, 0)])
def test_one_row_adds_at_most_length_one_to_the_noised_sum(monkeypatch, value, moved):
    sums, noisy_sum = [], encoding.noisy_sum
    monkeypatch.setattr(encoding, "noisy_sum", lambda *given: sums.append(noisy_sum(*given)) or sums[-1])
    for last in (0, value):
        encoded(np.vstack([VECTORS[:-1], np.full((1, 16), last, np.float16)]), centre=True)
    assert np.linalg.norm(sums[1] - sums[0]) == pytest.approx(moved, abs=1e-4)
