import numpy as np
import pandas as pd
import pytest

from epsilon_lab.engine.catalogue.adult import adult_dataset
from epsilon_lab.engine.data import limits
from epsilon_lab.engine.data.dataset import input_shape
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.tables.labels import propose_label
from epsilon_lab.engine.tables.table import read_table


def notes(data):
    return " ".join(data.about.notes)


@pytest.mark.parametrize(
    ("spelt", "shown"),
    [
        (["1", "2", "3"], None),
        (["2", "9", "10"], None),
        (["-1", "1"], None),
        (["no", "yes"], None),
        (["0.0", "1.0"], ("0", "1")),
        (["0.000000e+00", "1.000000e+00"], ("0", "1")),
        (["NA", "None"], None),
        (["1", "2", "None"], None),
        (["![](x)", "<b>x</b>", "=1+1"], None),
    ],
)
def test_labels_of_any_spelling_give_the_same_codes(customers, imported, spelt, shown):
    codes = np.arange(len(customers))[::-1] % len(spelt)
    data = imported(customers.assign(plan=np.array(spelt)[codes]))
    assert data.labels.tolist() == codes.tolist()
    assert data.classes == (shown or tuple(spelt))


def test_a_row_is_encoded_from_its_own_cells_alone(customers, imported):
    stranger = customers[:1].assign(age=10**9, city="Nowhere else", income=np.nan, joined=pd.Timestamp("1900-01-01"))
    without, added = imported(customers), imported(pd.concat([stranger, customers]))
    assert input_shape(added) == input_shape(without)
    assert added.feature_norm == without.feature_norm
    for part in ("features", "numbers", "categories", "labels"):
        np.testing.assert_array_equal(getattr(added, part)[1:], getattr(without, part))


def test_one_changed_cell_changes_the_fingerprint(customers, imported):
    before = imported(customers).fingerprint()
    customers.loc[5, "income"] += 0.01
    assert imported(customers).fingerprint() != before


def test_missing_values_of_every_type(customers, imported):
    blank = customers.astype(str)
    blank.loc[0, ["age", "city", "income", "joined", "active"]] = ["?", "", "NA", "", "n/a"]
    data = imported(blank)
    assert np.isnan(data.numbers[0]).all()
    assert data.features[0, 0] == 0.5
    assert not np.isin(data.categories[0], data.categories[1:, 0]).any()
    np.testing.assert_array_equal(data.numbers[1:], imported(customers).numbers[1:])


def test_a_corrected_type_is_used(customers, imported):
    data = imported(customers, types=(("AGE", "category"),))
    assert (data.numbers.shape[1], data.categories.shape[1]) == (2, 4)


@pytest.mark.parametrize(
    ("name", "cell", "why"),
    [
        ("n", lambda row: row + 1, "a running number"),
        ("contact", lambda row: f"u{row % 30}@example.org", "e-mail addresses"),
        ("token", lambda row: f"x{row * 7919:x}z", "different in nearly every row"),
        ("OrderID", lambda row: row * 7919, "named like an identifier"),
    ],
)
def test_identifiers_are_left_out_and_the_user_is_told(customers, imported, name, cell, why):
    with_identifier = customers.assign(**{name: [cell(row) for row in range(len(customers))]})
    data = imported(with_identifier)
    assert data.fingerprint() == imported(customers).fingerprint()
    assert f"Left out “{name}” as an identifier: {why}" in notes(data)
    assert imported(with_identifier, keep=[name]).fingerprint() != data.fingerprint()


def test_measurements_are_not_taken_for_identifiers(customers, imported):
    data = imported(customers.assign(price=customers.index * 991, store_id=customers.index % 4))
    assert data.numbers.shape[1] == 5


def test_a_person_column_groups_rows_and_is_no_input(customers, imported):
    visits = customers.assign(customer_id=[f"C{row % 40}" for row in customers.index])
    visits.loc[[0, 1], "customer_id"] = [" c0 ", ""]
    assert "yet each row is protected separately" in notes(imported(visits))
    data = imported(visits, person="Customer_ID")
    assert pd.Series(data.people).groupby(customers.index.drop(1) % 40).nunique().eq(1).all()
    assert sorted(set(data.people)) == list(range(40))
    assert "Left out 1 row with no value for “customer_id”" in notes(data)
    assert input_shape(data) == input_shape(imported(customers))


def test_a_person_column_is_found_unless_it_is_kept_as_an_input_or_has_few_values(customers, imported):
    visits = customers.assign(customer_id=[f"C{row % 40}" for row in customers.index])
    found = imported(visits, find_person=True)
    assert found.fingerprint() == imported(visits, person="customer_id").fingerprint()
    assert found.about.person_column == "customer_id"
    assert "taken as the person column" in notes(found)
    assert imported(visits, find_person=True, keep=["customer_id"]).people is None
    with pytest.raises(InputError, match="“account” may name people"):
        imported(customers.assign(account=[f"A{row % 12}" for row in customers.index]), find_person=True)


def test_rows_without_a_label_and_duplicates_are_counted(customers, imported):
    data = imported(pd.concat([customers, customers[:3], customers[:2].assign(plan="")]))
    assert len(data.labels) == 123
    assert "Left out 2 rows with no value for “plan”" in notes(data)
    assert "3 rows repeat another" in notes(data)


def test_a_column_that_gives_the_label_away_is_named(customers, imported):
    sorted_by_label = customers.sort_values("plan")
    assert "given away" not in notes(imported(sorted_by_label.assign(constant=1)))
    refund = sorted_by_label.plan.map({"stay": 0, "pause": 1e6, "leave": 2e6}) + sorted_by_label.income
    leaky = sorted_by_label.assign(refund=refund, reason=sorted_by_label.plan.str[:2])
    assert "given away by “reason” and “refund”." in notes(imported(leaky))


def test_a_code_with_many_values_that_gives_the_label_away_is_named_too(customers, imported):
    code = customers.plan.map({"stay": 0, "pause": 1, "leave": 2}) + 3 * (customers.age % 10)
    leaky = customers.assign(**{f"copy {n}": customers.plan for n in range(7)}, status=code)
    assert "“copy 6” and “status”." in notes(imported(leaky, keep=["status"]))


def test_yes_and_true_are_one_class(customers, imported):
    data = imported(customers.assign(plan=np.tile(["Yes", "Yes", "TRUE", "No", "No", "FALSE"], 20)))
    assert (data.classes, data.labels.tolist()) == (("No", "Yes"), [1, 1, 1, 0, 0, 0] * 20)


@pytest.mark.parametrize(("person", "rows"), [(None, [0]), ("customer_id", [0, 1, 2])])
def test_a_class_with_one_person_is_left_out_and_not_named(customers, imported, person, rows):
    customers = customers.assign(customer_id=customers.index // (3 if person else 1))
    customers.loc[rows, "plan"] = "leprosy"
    data = imported(customers, person=person)
    assert len(data.labels) == 120 - len(rows)
    assert "1 class with only one person" in notes(data)
    assert "leprosy" not in data.model_dump_json()


def test_a_nearly_empty_column_is_not_proposed_as_the_label(customers):
    table = read_table(customers.assign(remark=["late", "rude"] * 12 + [""] * 96).to_csv().encode())
    assert propose_label(table).name == "plan"


def test_a_narrow_column_is_named_until_it_has_an_offset(customers, imported):
    customers["latitude"] = 51.5 + np.random.default_rng(0).normal(0, 0.03, 120)
    data = imported(customers)
    assert "The numbers in “latitude” differ very little" in notes(data)
    columns = [each.replace(offset=51.5 * (each.name == "latitude")) for each in data.description.columns]
    shifted = imported(customers, options={"description": data.description.replace(columns=columns)})
    assert "differ very little" not in notes(shifted)
    np.testing.assert_allclose(data.numbers - shifted.numbers, [[0, 0, 0, 51.5]] * 120)


def test_a_thousand_classes(imported):
    data = imported(pd.DataFrame({"x": np.arange(3000) % 7, "plan": np.arange(3000) % 1000}))
    assert data.classes == tuple(map(str, range(1000)))


@pytest.mark.parametrize(
    ("change", "answers", "cause"),
    [
        (lambda frame: frame.assign(plan="stay"), {}, "only one class"),
        (lambda frame: frame, {"label": "income", "amount": False}, "is an amount.*bands"),
        (lambda frame: frame[:12], {}, "too few rows: 12 usable rows"),
        (lambda frame: frame, {"person": "city"}, "3 people"),
        (lambda frame: frame, {"label": "plann"}, "Did you mean “plan”"),
        (lambda frame: frame, {"label": None}, "Name the column to predict"),
        (lambda frame: frame, {"drop": ["plan"]}, "cannot be left out"),
        (lambda frame: frame, {"person": "plan"}, "both the label and the person"),
        (lambda frame: frame[["plan"]], {}, "No column is left"),
        (lambda frame: frame[["plan"]].assign(note=[f"caller {n} asks for help" for n in range(120)]), {}, "Free text"),
        (lambda frame: frame.assign(plan=frame.plan[:9]), {}, "empty in all but 9 of 120 rows"),
    ],
)
def test_what_cannot_be_trained_on_says_what_to_do(customers, imported, change, answers, cause):
    with pytest.raises(InputError, match=cause):
        imported(change(customers), **answers)


def test_too_many_classes(monkeypatch, customers, imported):
    monkeypatch.setattr(limits, "MOST_CLASSES", 2)
    with pytest.raises(InputError, match="3 classes, past the limit of 2"):
        imported(customers)
    with pytest.raises(InputError, match="3 classes, past the limit of 2"):
        imported(customers.rename(columns={"plan": "label"}), label=None)


def test_adult_pools_both_files_under_one_spelling(shared_data):
    data = adult_dataset(shared_data / "adult.data.gz", shared_data / "adult.test.gz")
    assert data.classes == ("<=50K", ">50K")
    assert np.bincount(data.labels).tolist() == [37_155, 11_687]
