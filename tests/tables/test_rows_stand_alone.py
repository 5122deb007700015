"""Given a table's description, no row changes how another is encoded. Every epsilon rests on that."""

import csv
import io
import json
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest

from epsilon_lab.engine.aggregation.exchange import OwnTable
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.data.images import image_file_dataset
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables.answers import Answers
from epsilon_lab.engine.tables.cells import parse_dates
from epsilon_lab.engine.tables.importing import import_table
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.tables.table import read_table

# For each column, some sets of cells that sit on the edge between two ways to read it.
CELLS = {
    "kind": [["yes", "no", "none"], ["1.50", "1.5", "NA", "-"], ["a", "b", "None"]],
    "amount": [["3,679", "1,200", "950"], ["1.250", "7", "n/a"], ["1e3", "-2", ".5", "inf"]],
    "day": [["01/02/2024", "03/04/2023"], ["9999-12-31", "2024-01-31 10:00"], ["1.2.24", "45306", "5 Mar 2021"]],
    "flag": [["yes", "no"], ["1", "0", "NA"], ["T", "false", "none"]],
    "who": [[*map(str, range(40)), "NA"], [f"p{number}" for number in range(40)]],
    "label": [["None", "1", "2"], ["Yes", "TRUE", "no", "NA"], ["1", "2.0", "2", "-"]],
}
ODD = ["partial", "12,5", "12.5", "1.234,5", "13/02/2024", "02/13/2024", "13.2.24", "2024-01-31T10:00:00.123456789"]
ODD += ["2024-01-31T10:00+05:00", "now", "Total", "kind", "é", "", "yes", "1", "9" * 25, 'a "b"\nc', "a;b;c;d;e;f;g;h"]
NAMES = [*CELLS, "tag"]
TYPES = (("kind", "category"), ("amount", "number"), ("day", "date"), ("flag", "boolean"))
SCHEMA = Schema(
    name="Messy",
    label="label",
    positive="1",
    base_rate=0.5,
    numbers=[{"name": name, "type": kind, "centre": 0, "scale": 1} for name, kind in (("tag", "number"), *TYPES[1:])],
    categories=[{"name": "kind", "values": ["yes", "no", "none", "1.5", "NA", "partial"]}],
)


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows([NAMES, *rows])
    return text.getvalue().encode()


def as_json_lines(rows):
    return "".join(json.dumps(dict(zip(NAMES, row, strict=True))) + "\n" for row in rows).encode()


def messy_rows(random):
    pools = [choices[random.integers(len(choices))] for choices in CELLS.values()]
    rows = [[*(str(random.choice(pool)) for pool in pools), str(tag)] for tag in range(90)]
    return rows + [["Total", *rows[0][1:-1], "90"]] * int(random.integers(2))


def neighbours(rows, random):
    """Each with the tags that may differ. A row that is changed or added is a person of its own, with the tag -1."""
    for place in (0, int(random.integers(len(rows))), len(rows) - 1):
        odd = [*(str(random.choice(ODD)) for _ in range(4)), "stranger", str(random.choice(["1", "other"])), "-1"]
        yield [*rows[: place + bool(place)], odd, *rows[place + bool(place) :]], None
        yield [*rows[:place], odd, *rows[place + 1 :]], rows[place]
        yield [*rows[:place], *rows[place + 1 :]], rows[place]


def for_training(table):
    data = import_table(table, "", Answers(find_person=True)).data
    tags, people = data.numbers[:, -1].tolist(), [None] * len(data.labels) if data.people is None else data.people
    rows = np.column_stack([data.features, data.numbers, data.categories, data.labels])
    return dict(zip(tags, map(np.ndarray.tobytes, rows), strict=True)), dict(zip(tags, people, strict=True))


def for_pooling(table):
    features, labels = OwnTable(table, SCHEMA, find_person=True).rows
    rows = np.column_stack([features, labels])
    return dict(zip(features[:, 0].tolist(), map(np.ndarray.tobytes, rows), strict=True)), {}


@pytest.mark.parametrize("encode", [for_training, for_pooling])
@pytest.mark.parametrize("seed", range(4))
def test_changing_adding_or_removing_a_row_changes_no_other(encode, seed):
    random = np.random.default_rng([seed, encode is for_pooling])
    rows, save, by_person = messy_rows(random), as_json_lines if seed == 3 else as_csv, seed % 2
    answers = Answers(label="label", person="who" if by_person else None, keep=["tag", "kind"], drop=["who"])
    table = read_table(save(rows), ReadOptions(day_first=bool(random.integers(2))), TYPES)
    options = ReadOptions(description=import_table(table, "", answers).description)
    before, people_before = encode(read_table(save(rows), options))
    assert len(before) > 20
    for changed, lost in neighbours(rows, random):
        after, people_after = encode(read_table(save(changed), options))
        # Pooling keeps a person's first row, so their own next one may take its place.
        same_person = [row for row in rows if lost and row[4] == lost[4] and by_person and encode is for_pooling]
        own = {-1.0, *(float(row[-1]) for row in filter(None, [lost, *same_person]))}
        assert {tag for tag in before | after if before.get(tag) != after.get(tag)} <= own
        pairs = {(people_before[tag], people_after[tag]) for tag in people_before.keys() - own}
        assert len(pairs) == len(dict(pairs)) == len(set(dict(pairs).values()))


@pytest.mark.parametrize("forms", [[], ["ISO8601", "%d/%m/%Y"]])
def test_no_cell_changes_the_dates_beside_it(forms):
    dates = [cell for pool in CELLS["day"] for cell in pool]
    alone = parse_dates(pa.array(dates), forms)
    for odd in ODD:
        np.testing.assert_array_equal(parse_dates(pa.array([odd, *dates]), forms)[1:], alone)


def test_a_declared_category_is_read_alike_whatever_else_it_holds():
    rows = [
        [kind, "1", "2024-01-31", "1", "x", str(tag % 2), str(tag)] for tag, kind in enumerate(CELLS["kind"][0] * 20)
    ]
    tables = [read_table(as_csv([*rows, [last, *rows[0][1:]]]), types=TYPES) for last in ("no", "partial")]
    first, second = (import_table(table, "", Answers()).data.categories for table in tables)
    assert np.flatnonzero((first != second).any(axis=1)).tolist() == [60]
    first, second = (OwnTable(read_table(as_csv([*rows, [last, *rows[0][1:]]])), SCHEMA) for last in ("no", "partial"))
    assert np.flatnonzero((first.rows.features != second.rows.features).any(axis=1)).tolist() == [60]


@pytest.mark.parametrize(("dtype", "top"), [(np.float32, 1), (np.float64, 255), (np.int64, 1), (np.uint8, 255)])
def test_one_image_changes_no_other_or_is_refused(tmp_path, dtype, top):
    def pixels(images):
        np.savez(tmp_path / "images.npz", images=images, labels=np.arange(len(images)) % 2)
        return image_file_dataset(tmp_path / "images.npz").features

    random, accepted = np.random.default_rng(0), 0
    images = (random.random((12, 8, 8)) * top).round(0 if dtype in (np.int64, np.uint8) else 9).astype(dtype)
    before = pixels(images)
    np.testing.assert_array_equal(pixels(images[:-1]), before[:-1])
    for value in (0, 1, 1.0001, 2, 255):
        odd = np.full((1, 8, 8), value).astype(dtype)
        for kept in (11, 12):
            with suppress(InputError):
                np.testing.assert_array_equal(pixels(np.concatenate([images[:kept], odd]))[:kept], before[:kept])
                accepted += 1
    assert accepted >= 4
