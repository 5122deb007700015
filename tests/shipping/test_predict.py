"""A new file gives the same predictions however it is saved."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import epsilon_lab
from support.visits import visits

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LATER = visits(60, seed=1).drop(columns="outcome")


@pytest.fixture
def predict(run):
    """With a model of a German file, which has a title."""
    text = visits().to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    Path("visits.csv").write_text(f"Besuche\n{text}")
    with pytest.warns(UserWarning, match="Skipped 1 row"):
        epsilon_lab.train("visits.csv", "outcome", epsilon=20).save("m.json")

    def scored(rows, status=0, options=""):
        if rows is not None:
            Path("rows").write_text(rows if isinstance(rows, str) else rows.to_csv(index=False))
        said = run(f"predict m.json rows --out p.csv --json {options}", status)
        return said if status else (pd.read_csv("p.csv"), said)

    return scored


def test_however_it_is_saved(predict):
    expected, said = predict(LATER)
    assert list(expected) == ["row", "prob_back", "prob_home"] and list(expected.row) == list(range(1, 61))
    assert (said["rows"], said["unseen_categories"], said["notes"]) == (60, {}, [])
    assert expected.prob_back.std() > 0.1 and np.allclose(expected.prob_back + expected.prob_home, 1)
    shouted = LATER.rename(columns=str.upper).assign(WARD=LATER.ward.str.upper(), SMOKER=LATER.smoker == "yes")
    for rows in (
        LATER.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", index=False),
        "Next month\n\n" + LATER.to_csv(sep="\t", date_format="%m/%d/%Y", index=False),
        shouted.assign(outcome="?", extra=1).iloc[:, ::-1],
    ):
        pd.testing.assert_frame_equal(predict(rows)[0], expected)
    for save in (LATER.to_parquet, lambda name: LATER.to_excel(open(name, "wb"), index=False)):  # noqa: PTH123, SIM115
        save("rows")
        pd.testing.assert_frame_equal(predict(None)[0], expected)


def test_one_row_is_read_by_the_forms_that_the_model_knows(predict):
    row = LATER[:1].assign(dose=1.234, seen=pd.Timestamp("2024-02-01"))
    german = row.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    pd.testing.assert_frame_equal(predict(german)[0], predict(row)[0])
    unknown = row.to_csv(date_format="%d/%m/%Y", index=False)
    assert "Choose the date order" in predict(unknown, 2)
    pd.testing.assert_frame_equal(predict(unknown, options="--day-first")[0], predict(row)[0])


def test_a_blank_row_keeps_its_number(predict):
    header, *lines = LATER[:4].to_csv(index=False).splitlines()
    found, _ = predict("\n".join([header, *lines[:2], ",,,,,,", *lines[2:]]))
    assert list(found.row) == [1, 2, 3, 4, 5] and list(found.prob_back.isna()) == [False, False, True, False, False]
    assert list(found.prob_back.dropna()) == list(predict(LATER[:4])[0].prob_back)


def test_unseen_categories_and_unreadable_cells_are_counted(predict):
    rows = LATER.astype({"age": object})
    rows.loc[:2, "ward"], rows.loc[3, "ward"], rows.loc[9, "age"] = "Opened last week", None, "old"
    _, said = predict(rows)
    assert said["unseen_categories"] == {"ward": 3}
    assert "3 cells hold a category that is unseen" in said["notes"][0] and "first in data row 10" in said["notes"][1]


def test_an_empty_column_and_a_row_without_inputs_are_named(predict):
    rows = LATER.assign(dose=None).astype(object)
    rows.iloc[4, 1:] = None
    column, row = predict(rows)[1]["notes"]
    assert (
        "No row has a value in “dose”" in column and "1 row has no value in any input column, first data row 5" in row
    )


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (LATER.rename(columns={"dose": "doses"}), "no column “dose”. Did you mean “doses”?"),
        (LATER.drop(columns=["age", "ward"]), "lacks 2 columns that the model needs: “age” and “ward”"),
        (LATER.assign(age=LATER.sex), "reads “age” as a number"),
        (LATER[:0], "no rows of data"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(predict, rows, cause):
    assert cause in predict(rows, 2)
    assert not Path("p.csv").exists()


def test_no_other_file_is_overwritten_or_taken_for_a_model(predict, run):
    predict(LATER)
    assert "left alone" in run("predict m.json rows --out visits.csv", 2)
    assert "overwrite the data" in run("predict m.json p.csv --out p.csv", 2)
    assert "not a model" in run("predict rows m.json --out p.csv", 2)
