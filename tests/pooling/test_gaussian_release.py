"""The Gaussian release's guarantee, from a record of every noised sum in a real run."""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pytest
from dp_accounting import gaussian_mechanism

from epsilon_lab.engine.aggregation.curves import Binned
from epsilon_lab.engine.aggregation.encoding import encode
from epsilon_lab.engine.aggregation.release import ClientRows, Privacy, make_release
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.tables.table import read_table
from epsilon_lab.engine.training import descent

DECLARED = Schema(
    name="s",
    label="y",
    positive="1",
    base_rate=0.2,
    numbers=[{"name": name, "centre": 0, "scale": 1, "log": name == "b"} for name in "ab"],
    categories=[{"name": "listed", "values": ["p", "q"]}, {"name": "hashed", "values": []}],
)
SCHEMAS = {"declared": DECLARED, "undeclared": DECLARED.replace(base_rate=None)}
PRIVACY = Privacy(epsilon=3)


def rows_of(lines):
    table = read_table("\n".join(["a,b,listed,hashed,y", *lines]).encode())
    return ClientRows(encode(table, DECLARED, np.arange(len(lines)), []), np.array([line[-1] == "1" for line in lines]))


@pytest.fixture(scope="module")
def rows():
    drawn = np.random.default_rng(0).normal(size=(900, 4))
    return rows_of([f"{a:.3f},{b:.3f},{'pq'[int(c > 0)]},k{int(c)},{int(a + d > 1)}" for a, b, c, d in drawn])


def flat(total):
    return np.concatenate([np.ravel(part) for part in (total if isinstance(total, tuple) else [total])]).astype(float)


class Run:
    """One release. With `replay` it is handed another run's noisy answers in place of its own."""

    def __init__(self, rows, schema=DECLARED, privacy=PRIVACY, replay=None):
        self.exact, self.noisy, self.sensitivities, self.deviations = [], [], [], []
        self._replayed = iter(replay.noisy if replay else ())
        release, add_noise = Allowance.release, descent._add_noise

        def statistic(allowance, total, *, sensitivity, share):
            noisy = release(allowance, total, sensitivity=sensitivity, share=share)
            return self._note(total, noisy, sensitivity, allowance.noise(share))

        def step(total, plan, stream):
            return self._note(total, add_noise(total, plan, stream), plan.clip, plan.budget.noise_multiplier)

        with ExitStack() as patches:
            patches.enter_context(patch.object(Allowance, "release", statistic))
            patches.enter_context(patch.object(descent, "_add_noise", step))
            self.release, self.budget = make_release(rows, schema, privacy, SecureStream(bytes(16)))

    def _note(self, exact, noisy, sensitivity, multiplier):
        self.exact.append(flat(exact))
        self.noisy.append(next(self._replayed, noisy))
        self.sensitivities.append(sensitivity)
        self.deviations.append(sensitivity * multiplier)
        return self.noisy[-1]

    @property
    def strength(self):
        return np.linalg.norm(np.divide(self.sensitivities, self.deviations))


def noise_is_as_claimed(run):
    noises = [(flat(b) - a) / size for a, b, size in zip(run.exact, run.noisy, run.deviations, strict=True)]
    each = all(abs(np.sqrt(np.mean(noise**2)) - 1) < 4 / np.sqrt(2 * len(noise)) for noise in noises)
    fresh = abs(np.corrcoef(noises[-2], noises[-3])[0, 1]) < 0.3
    return each and fresh and abs(np.concatenate(noises).std() - 1) < 0.03


def moves_by_one_more(rows, line, schema=DECLARED):
    """How far one more person moves each sum, as a share of the sensitivity that its noise was scaled to."""
    without = Run(rows, schema)
    added = Run(ClientRows(*map(np.concatenate, zip(rows, rows_of([line]), strict=True))), schema, replay=without)
    pairs = zip(without.exact, added.exact, without.sensitivities, strict=True)
    return np.array([np.linalg.norm(a - b) / sensitivity for a, b, sensitivity in pairs])


@pytest.mark.parametrize("schema", SCHEMAS)
@pytest.mark.parametrize("delta", [None, 1e-7])
def test_all_the_sums_together_cost_what_the_file_and_the_ledger_say(rows, schema, delta):
    run = Run(rows, SCHEMAS[schema], PRIVACY.replace(delta=delta))
    allowed = 1 / gaussian_mechanism.get_sigma_gaussian(run.release.epsilon, run.release.delta)
    assert (run.release.epsilon, run.release.delta) == (3, delta or 1e-5)
    assert 0.995 * allowed < run.strength <= run.budget.strength * (1 + 1e-9) <= allowed * (1 + 1e-6)
    assert noise_is_as_claimed(run)


@pytest.mark.parametrize("schema", SCHEMAS)
@pytest.mark.parametrize("line", ["-1e30,1e30,other,new,1", ",,,,1"])
def test_one_more_person_moves_no_sum_beyond_its_sensitivity(rows, schema, line):
    moves = moves_by_one_more(rows, line, SCHEMAS[schema])
    assert moves.max() < 1.001
    assert moves[0] == 1 and moves[-30:-1].max() > 0.999  # The count, and a step that was clipped.


@pytest.mark.parametrize("schema", SCHEMAS)
def test_given_the_noisy_answers_the_file_depends_on_neither_the_rows_nor_their_number(rows, schema):
    run = Run(rows, SCHEMAS[schema])
    assert Run(rows_of([",,,,0"] * 3), SCHEMAS[schema], replay=run).release == run.release
    assert run.release.rows != 900 and abs(run.release.rows - 900) < 80


def test_the_checks_catch_too_little_noise(rows, monkeypatch):
    normal = SecureStream.normal
    monkeypatch.setattr(SecureStream, "normal", lambda stream, count: 0.9 * normal(stream, count))
    assert not noise_is_as_claimed(Run(rows))


def test_the_checks_catch_a_loose_clip(rows, monkeypatch):
    clipped_sum = descent.clipped_sum
    monkeypatch.setattr(descent, "clipped_sum", lambda *given: clipped_sum(*given[:-1], 1.05 * given[-1]))
    assert moves_by_one_more(rows, "-9,9,p,k0,1").max() > 1.04


def test_delta_shrinks_as_people_grow(rows):
    many = ClientRows(*(np.repeat(each, 40, axis=0) for each in rows))
    assert make_release(many, DECLARED, PRIVACY).release.delta == 2e-6


def test_steps_that_are_too_long_for_one_column_and_a_rare_outcome_are_taken_back():
    random, schema = (
        np.random.default_rng(0),
        DECLARED.replace(numbers=DECLARED.numbers[:1], categories=(), base_rate=0.04),
    )
    values = random.normal(size=(20_000, 1)).astype(np.float32)
    rows = ClientRows(values, values[:, 0] - 3.5 > random.logistic(size=20_000))
    logits = make_release(rows, schema, PRIVACY, SecureStream(bytes(16))).release.curves.logits(Binned(values, schema))
    assert np.corrcoef(logits, values[:, 0])[0, 1] > 0.9 and logits.std() < 1.5


@pytest.mark.parametrize("epsilon", [0.01, 1000])
def test_one_person_of_one_class_still_releases_with_fresh_noise(epsilon):
    first, second = (make_release(rows_of(["1,2,p,k,0"]), DECLARED, Privacy(epsilon=epsilon)) for _ in range(2))
    assert first.release.curves != second.release.curves
