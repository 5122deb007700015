import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from epsilon_lab.engine.privacy.sampling import RowsByPerson, into_microbatches, poisson_batches
from epsilon_lab.engine.privacy.stream import SecureStream
from support.training import stream


def batches_of(drawn):
    return np.split(drawn.units, drawn.bounds[1:-1])


def test_batch_sizes_vary_as_poisson_sampling_says():
    drawn = poisson_batches(RowsByPerson(np.arange(1000)), 0.1, 5000, stream())
    sizes = np.diff(drawn.bounds)
    assert sizes.mean() == pytest.approx(100, abs=0.5)
    assert sizes.var() == pytest.approx(90, rel=0.07)
    # Shuffling would give every row the same count.
    assert np.bincount(drawn.units[:, 0]).var() == pytest.approx(5000 * 0.1 * 0.9, rel=0.15)


def test_a_person_with_many_rows_is_drawn_no_more_often_and_lends_each_row_alike():
    people = np.array([7] * 50 + [3, 9])
    rows = poisson_batches(RowsByPerson(people), 0.25, 20_000, stream()).units[:, 0]
    assert np.bincount(people[rows])[[3, 7, 9]] == pytest.approx(5000, rel=0.04)
    assert stats.chisquare(np.bincount(rows)[:50]).pvalue > 0.001


@given(st.lists(st.integers(0, 12), min_size=1, max_size=60), st.sampled_from([0.01, 0.3, 1]), st.integers(0, 99))
def test_nobody_is_in_a_batch_twice(people, rate, seed):
    people = np.array(people)
    batches = batches_of(poisson_batches(RowsByPerson(people), rate, 7, stream(seed)))
    assert len(batches) == 7
    assert all(len(set(people[batch[:, 0]])) == len(batch) for batch in batches)


@given(st.integers(1, 8), st.sampled_from([0.01, 0.5]), st.integers(0, 99))
def test_microbatches_keep_every_row_in_its_step(groups, rate, seed):
    drawn = poisson_batches(RowsByPerson(np.arange(30)), rate, 5, stream(seed))
    for before, after in zip(
        batches_of(drawn), batches_of(into_microbatches(drawn, groups, stream(seed))), strict=True
    ):
        assert len(after) <= groups
        assert sorted(after[after >= 0]) == sorted(before[:, 0])


def test_microbatches_are_random_not_consecutive():
    grouped = into_microbatches(poisson_batches(RowsByPerson(np.arange(4)), 1, 4000, stream()), 4, stream(1))
    with_first = grouped.units[(grouped.units == 0).any(1)]
    assert [(with_first == row).any(1).mean() for row in (1, 2, 3)] == pytest.approx([0.25] * 3, abs=0.025)


def test_streams_without_a_key_differ_and_never_repeat():
    values = np.concatenate([SecureStream().uniform(50_000), SecureStream().uniform(50_000)])
    assert len(np.unique(values)) == len(values)


def test_the_stream_is_aes_in_counter_mode():
    block = np.empty(16, np.uint8)
    SecureStream(bytes(16)).fill(block)
    assert block.tobytes().hex() == "66e94bd4ef8a2c3b884cfa59ca342b2e"
