import numpy as np
import pandas as pd
import pytest

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables.people import find_candidates
from epsilon_lab.engine.tables.table import read_table

PEOPLE = 200
NUMBERINGS = {
    "from one": lambda random: np.arange(1, PEOPLE + 1),
    "in steps": lambda random: 5001 + 7 * np.arange(PEOPLE),
    "ten digits": lambda random: random.integers(4 * 10**9, 5 * 10**9, PEOPLE),
    "with dashes": lambda random: np.array(
        [f"{n // 10**6}-{n % 10**6:06}" for n in random.integers(10**8, 10**9, PEOPLE)]
    ),
    "names": lambda random: np.array(
        [" ".join(map("".join, random.choice(list("анвекмо"), (2, 6)))) for _ in range(PEOPLE)]
    ),
}


def visits(numbering="ten digits", *, uneven=False, seed=0):
    """In no order. Sex and the amount earned are the same in all of a person's rows."""
    random = np.random.default_rng(seed)
    who = random.permutation(np.repeat(np.arange(PEOPLE), random.geometric(0.3, PEOPLE) if uneven else 5))
    return pd.DataFrame(
        {
            "sex": random.choice(["f", "m"], PEOPLE)[who],
            "earned": random.lognormal(10, 0.5, PEOPLE).astype(int)[who],
            "患者": NUMBERINGS[numbering](random)[who],
            "pulse": random.normal(70, 12, len(who)).astype(int),
            "plan": random.choice(["stay", "leave"], len(who)),
        }
    )


def candidates(frame):
    return [column.name for column in find_candidates(read_table(frame.to_csv(index=False).encode())).columns]


@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_people_are_found_by_their_values_and_are_never_an_input(imported, numbering):
    data = imported(visits(numbering), find_person=True)
    assert (data.about.person_column, data.people.max() + 1) == ("患者", PEOPLE)
    assert "“患者” seems to name people" in data.about.notes[0]
    assert data.about.inputs == imported(visits(numbering)).about.inputs == ("sex", "earned", "pulse")


@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_people_with_unequal_numbers_of_visits_are_not_missed(numbering):
    assert "患者" in candidates(visits(numbering, uneven=True))


@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_people_are_not_missed_where_nothing_else_describes_them(numbering):
    assert candidates(visits(numbering).drop(columns=["sex", "earned"])) == ["患者"]


def test_two_kinds_of_people_are_asked_about_and_neither_is_an_input(imported):
    sales = visits().rename(columns={"患者": "customer_id"})
    sales.insert(0, "employee_id", [f"E{row % 25}" for row in range(len(sales))])
    with pytest.raises(InputError, match="“employee_id” and “customer_id” may name people"):
        imported(sales, find_person=True)
    assert imported(sales, person="customer_id").about.inputs == ("sex", "earned", "pulse")


def test_two_names_for_the_same_people_are_one_answer(imported):
    rows = visits()
    data = imported(rows.assign(名前=rows["患者"].map("x{:x}".format)), find_person=True)
    assert (data.people.max() + 1, data.about.inputs) == (PEOPLE, ("sex", "earned", "pulse"))


def test_marks_for_missing_are_no_repeats(customers, imported):
    emails = [f"u{row}@example.org" if row % 2 else "n/a" for row in customers.index]
    data = imported(customers.assign(email=emails), find_person=True)
    assert (len(data.labels), data.people) == (120, None)


def test_a_column_that_would_cost_many_rows_is_asked_about(customers, imported):
    emails = [f"u{row // 4}@example.org" if row % 2 else "" for row in customers.index]
    with pytest.raises(InputError, match="“email” may name people"):
        imported(customers.assign(email=emails), find_person=True)


@pytest.mark.parametrize("rows", [60, 400, 5000])
def test_amounts_and_categories_raise_no_question(rows):
    random = np.random.default_rng(rows)
    age, wage = random.integers(18, 90, rows), random.lognormal(6, 0.4, rows).astype(int)
    people = {
        "age": age,
        "band": np.char.add("from ", (age // 10 * 10).astype(str)),
        "wage": wage,
        "log wage": np.log(wage),
        "price": 5000 * random.integers(200, 400, rows),
        "country": np.char.add("land ", np.minimum(random.zipf(1.7, rows), 40).astype(str)),
    }
    assert candidates(pd.DataFrame(people)) == candidates(pd.DataFrame(people).sort_values("wage")) == []
