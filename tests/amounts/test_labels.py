"""Reading a label as an amount, and asking where it could be classes too."""

import numpy as np
import pandas as pd
import pytest

from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables.answers import Answers
from epsilon_lab.engine.tables.importing import import_table
from epsilon_lab.engine.tables.json_files import parse_json
from epsilon_lab.engine.tables.labels import propose_label
from epsilon_lab.engine.tables.options import ReadOptions
from epsilon_lab.engine.tables.table import read_table
from support.costs import costs

RANDOM, ROWS = np.random.default_rng(0), 600
COSTS = costs(ROWS)


def imported(table, description=None, *, csv=None, **answers):
    file = table.to_csv(index=False, **csv or {}).encode()
    read = read_table(file, ReadOptions(description=description))
    return import_table(read, "test", Answers(**{"label": table.columns[-1], "ask_if_amount": True} | answers))


def labelled(name, values):
    return COSTS.drop(columns="cost").assign(**{name: values})


def test_a_cost_is_an_amount_with_its_zeros_and_refunds():
    found = imported(COSTS)
    assert found.description.amount and found.data.classes == ()
    assert np.array_equal(found.data.labels, COSTS.cost) and (COSTS.cost < 0).any() and (COSTS.cost == 0).any()
    assert propose_label(read_table(COSTS.to_csv(index=False).encode())).name == "cost"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("y", 1 + RANDOM.poisson(3, ROWS)),
        ("target", RANDOM.geometric(0.6, ROWS).clip(max=4) - 1),
        ("length_of_stay", RANDOM.integers(1, 15, ROWS)),
        ("children", RANDOM.integers(3, size=ROWS)),
        ("y", RANDOM.integers(18, 90, ROWS)),
        ("y", RANDOM.integers(2, 11, ROWS) / 2),
    ],
)
def test_numbers_that_could_be_either_are_asked_about(name, values):
    table = labelled(name, values)
    with pytest.raises(InputError, match=r"--amount.*--no-amount"):
        imported(table)
    assert np.array_equal(imported(table, amount=True).data.labels, values)
    as_classes = imported(table, amount=False)
    assert len(as_classes.data.classes) > 2
    # A description is an answer, and what was saved before anyone was asked stays as it was.
    assert imported(table, as_classes.description).data.classes == as_classes.data.classes
    assert imported(table, ask_if_amount=False).data.classes == as_classes.data.classes


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("y", RANDOM.choice([1, 2, 3], ROWS, p=[0.7, 0.2, 0.1])),
        ("score", RANDOM.choice([-1, 1], ROWS)),
        ("y", RANDOM.integers(10, size=ROWS)),
        ("y", RANDOM.choice(12, ROWS, p=np.tile([1, 5, 2], 4) / 32)),
        ("class", RANDOM.poisson(2, ROWS).clip(max=5)),
    ],
)
def test_codes_for_classes_raise_no_question(name, values):
    assert len(imported(labelled(name, values)).data.classes) == len(set(values))


@pytest.mark.parametrize("refund", ["-{} €", "-€{}", "({} €)", "€ ({})", "{}-"])
def test_costs_as_a_spreadsheet_writes_them_are_the_same_amounts(refund):
    sizes = (f"{abs(cost):,.2f}".translate(str.maketrans(",.", ".,")) for cost in COSTS.cost)
    written = [refund.format(size) if cost < 0 else f"{size} €" for size, cost in zip(sizes, COSTS.cost, strict=True)]
    assert np.array_equal(imported(labelled("cost", written), csv={"sep": ";"}).data.labels, COSTS.cost)


@pytest.mark.parametrize(
    ("cell", "said"),
    [("1e15", "outweighs"), ("12,5", "could not be read"), ("1e300", "beyond"), ("", "no value"), ("inf", "Left out")],
)
def test_one_odd_amount_changes_no_other_row_and_is_named(cell, said):
    clean = imported(COSTS)
    odd = imported(labelled("cost", [*COSTS.cost[:-1], cell]), clean.description)
    assert np.array_equal(odd.data.labels[: ROWS - 1], clean.data.labels[:-1])
    assert odd.data.bands.edges == clean.data.bands.edges
    assert odd.data.bands.spread == pytest.approx(clean.data.bands.spread, rel=0.05)
    assert said in " ".join(odd.warnings) and not clean.warnings


@pytest.mark.parametrize(
    ("table", "answers", "cause"),
    [
        (COSTS, {"label": "ward", "amount": True}, "read as text"),
        (COSTS, {"label": "smoker", "amount": True}, "only yes or no"),
        (COSTS, {"amount": True, "rest": "other"}, "no classes to merge"),
        (labelled("cost", 7.5), {"amount": True}, "only one amount"),
    ],
)
def test_what_is_no_amount_is_refused(table, answers, cause):
    with pytest.raises(InputError, match=cause):
        imported(table, **answers)


def test_the_description_holds_nothing_of_the_amounts():
    described = imported(COSTS).description
    assert imported(COSTS.assign(cost=COSTS.cost * 1000 + 0.5)).description == described
    assert parse_json(Description, described.as_json().encode(), "spec") == described
    with pytest.raises(InputError, match="two “classes”"):
        parse_json(Description, described.as_json().replace('"amount": true,', "").encode(), "spec")


def test_a_column_that_gives_the_amount_away_is_named():
    table = pd.concat([(COSTS.cost * 1.2).rename("with tax"), COSTS], axis=1)
    assert "given away by “with tax”" in imported(table).warnings[0]
