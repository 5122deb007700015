"""The total may count a release too many, and never one too few."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from epsilon_lab.engine.aggregation.exchange import Offer, OwnTable
from epsilon_lab.engine.aggregation.release import Privacy
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.ledger import footprint
from epsilon_lab.engine.ledger.book import FILE_NAME, Book
from epsilon_lab.engine.tables.table import read_table


def rows(count, seed=0, **more):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(count, 6)).round(4), columns=list("abcdef"))
    return frame.assign(left=random.choice(["yes", "no"], count), **more)


@pytest.fixture
def total(tmp_path):
    def release(frame, inputs="abcdef", person=None):
        numbers = [{"name": name, "centre": 0, "scale": 1} for name in inputs]
        schema = Schema(name="Churn", label="left", positive="yes", base_rate=0.3, numbers=numbers)
        own = OwnTable(read_table(frame.to_csv(index=False).encode()), schema, person)
        with Book(tmp_path).charging(
            Offer.of(own, "t.csv", Privacy(epsilon=1, mechanism="objective")).entry
        ) as standing:
            return standing.total.epsilon

    return release


def test_a_table_of_coarse_columns_with_one_more_row(total):
    coarse = rows(501, **dict(zip("ab", np.random.default_rng(1).integers(3, size=(2, 501)), strict=True)))
    assert [total(coarse[[*"ab", "left"]][:size], "ab") for size in (500, 501)] == [1, 2]


def test_every_small_subset_of_a_large_table(total, tmp_path):
    large = rows(20_000)
    total(large)
    first = (tmp_path / FILE_NAME).read_bytes()
    for seed in range(6):
        assert total(large.sample(200, random_state=seed)) == 2
        (tmp_path / FILE_NAME).write_bytes(first)
    assert total(rows(200, seed=1)) == 1


@pytest.mark.parametrize(
    "later",
    [
        pd.concat([rows(300, seed=1), rows(300)[7:8]]),
        rows(300).assign(left="no"),
        rows(300).assign(c=lambda frame: frame.c + 1),
        rows(300)[:3],
    ],
    ids=["one row in common", "new labels", "a column updated", "three rows"],
)
def test_rows_that_come_again(total, later):
    assert [total(rows(300)), total(later)] == [1, 2]


def test_other_columns_may_be_of_the_same_rows(total):
    assert [total(rows(300)[[*inputs, "left"]], inputs) for inputs in ("abc", "def")] == [1, 2]


@pytest.mark.parametrize("person", ["mrn", None])
@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({"mrn": np.arange(299, 599) * 37}, 2),
        ({"mrn": np.arange(300, 600) * 37}, 1),
        ({"email": [f"{number}@example.org" for number in range(300)]}, 2),
        ({}, 2),
    ],
    ids=["one person in common", "other people", "named another way", "not named"],
)
def test_the_same_people_with_other_rows(total, person, later, expected):
    total(rows(300, mrn=[f"{37 * number:06}" for number in range(300)]), person=person)
    assert total(rows(300, seed=1, **later), person=person if "mrn" in later else None) == expected


def test_a_table_too_large_to_remember_overlaps_with_all(total, monkeypatch):
    monkeypatch.setattr(footprint, "MOST_HASHES", 500)
    assert [total(rows(size, seed)) for seed, size in enumerate((100, 300, 100))] == [1, 2, 2]


def test_a_ledger_of_version_1_is_kept_and_counted(total, tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "formats" / "version-1.zip") as recorded:
        (tmp_path / FILE_NAME).write_bytes(recorded.read(f"home/{FILE_NAME}"))
    before = Book(tmp_path).read().entries
    assert total(rows(300)) == 2
    assert Book(tmp_path).read().entries[:-1] == before
    assert json.loads((tmp_path / FILE_NAME).read_text())["version"] == 3
