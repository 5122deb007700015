import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from epsilon_lab.engine.cli.main import app
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.report.brief import Brief
from epsilon_lab.engine.report.command import rerun_command
from epsilon_lab.engine.tables.json_files import parse_json
from epsilon_lab.engine.tables.stored import delete_data, saved_datasets, stored_data
from epsilon_lab.engine.tables.table import read_table
from epsilon_lab.engine.tables.uploads import store_upload
from epsilon_lab.engine.tables.user_tables import ImportTable, save_dataset
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui.controls import own_data_choice
from support.made_up_tables import encoded


@pytest.fixture
def european(customers):
    rows = customers.assign(customer_id=customers.index // 3).to_csv(sep=";", decimal=",", date_format="%d/%m/%Y")
    return "Export\n" + rows + "Total;;;;;;;\n"


def edited(description, old, new):
    assert old in description.as_json()
    return parse_json(Description, description.as_json().replace(old, new, 1).encode(), "spec.json")


def test_the_saved_description_gives_the_data_that_was_proposed(european, imported):
    proposed = imported(european, find_person=True, drop=["age"], sensitive=["city"], merge=[("pause", "stay")])
    saved = parse_json(Description, proposed.description.as_json().encode("utf-16"), "spec.json")
    again = imported(european, label=None, find_person=True, options={"description": saved})
    assert (again.description, again.fingerprint()) == (proposed.description, proposed.fingerprint())
    assert again.about.inputs == ("city", "income", "joined", "active")
    assert (again.about.person_column, again.about.sensitive) == ("customer_id", ("city",))


def test_new_rows_are_encoded_as_in_training_without_a_label(european, customers, imported):
    data = imported(european, find_person=True)
    # Alone, this row would leave the date order open.
    row = int(
        np.flatnonzero((customers.joined.dt.day < 13) & (customers.joined.dt.day != customers.joined.dt.month))[0]
    )
    new = customers.loc[[row], ["joined", "income", "active", "city", "age"]]
    for file in (new.to_csv(sep="\t", decimal=",", date_format="%d/%m/%Y", index=False).encode(), new.to_parquet()):
        found = encoded(data.description, read_table(file))
        for part in ("features", "numbers", "categories"):
            np.testing.assert_array_equal(getattr(found, part), getattr(data, part)[[row]])
        assert (found.classes, found.category_width) == (data.classes, data.category_width)
    with pytest.raises(InputError, match=r"does not fit the description.*no column “age”"):
        encoded(data.description, read_table(new.drop(columns="age").to_parquet()))


def test_values_of_the_label_are_merged(customers, imported):
    visits = customers.assign(plan=np.tile(["<30", ">30", "NO", "no"], 30))
    for answers in (
        {"merge": [("<30", "soon"), (">30", "not"), ("no", "not")]},
        {"merge": [("<30", "soon")], "rest": "not"},
    ):
        data = imported(visits, **answers)
        assert (data.classes, data.labels.tolist()) == (("not", "soon"), [1, 0, 0, 0] * 30)
    assert ">30" not in data.description.as_json()
    with pytest.raises(InputError, match="is never “<3”"):
        imported(visits, merge=[("<3", "soon")])


def test_what_the_description_does_not_list_is_left_out_and_said(customers, imported):
    before = imported(customers)
    later = pd.concat([customers, customers[:2].assign(plan="new")]).assign(diagnosis=1)
    after = imported(later, options={"description": before.description})
    assert after.fingerprint() == before.fingerprint()
    assert {"Left out 2 rows whose “plan” is in no class.", "Left out as asked: “diagnosis”."} <= set(after.about.notes)


def test_a_mark_for_missing_can_be_declared(customers, imported):
    description = edited(imported(customers).description, '"name": "age"', '"missing": [-999], "name": "age"')
    data = imported(
        customers.assign(age=customers.age.mask(customers.index == 4, -999)), options={"description": description}
    )
    assert np.argwhere(np.isnan(data.numbers)).tolist() == [[4, 0]]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "newer Epsilon Lab"),
        ('"role": "label"', '"role": "input"', "Exactly one column"),
        ('"name": "age"', '"name": "CITY"', "“city” is listed twice"),
        ('"type": "number"', '"type": "text"', "“columns”, item 1, “type”"),
        ('"ISO8601"', '"%Q"', "not a date form"),
        ('"name": "leave"', '"name": "leave", "values": ["Stay"]', "in two classes"),
        ('"name": "age"', '"name": "years"', "does not fit the description"),
    ],
)
def test_a_faulty_description_is_refused_with_its_cause(customers, imported, old, new, cause):
    with pytest.raises(InputError, match=cause):
        imported(customers, options={"description": edited(imported(customers).description, old, new)})


def test_describe_writes_a_file_that_it_takes_back(european, tmp_path, monkeypatch):
    def describe(options):
        result = CliRunner().invoke(app, f"describe rows.csv {options} --json".split(), catch_exceptions=False)
        return json.loads(result.stdout)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text(european, encoding="utf-8")
    first = describe("--label plan --merge stay=stays --rest goes --sensitive age --out spec.json")
    assert (first["person"], first["classes"], first["sensitive"]) == ("customer_id", ["goes", "stays"], ["age"])
    assert describe("--spec spec.json")["description"] == first["description"]
    revised = describe("--spec spec.json --person none --drop city")
    assert (revised["person"], revised["inputs"]) == (None, ["age", "income", "joined", "active"])
    with pytest.raises(InputError, match="overwrite the data"):
        describe("--label plan --out rows.csv")


def test_a_table_saved_by_the_first_release_keeps_its_rows(customers, tmp_path):
    lab = Lab(tmp_path)
    customers.loc[0, "plan"] = "rare"
    upload = store_upload(lab, "rows.csv", customers.to_csv().encode())
    options = dict.fromkeys(["sheet", "encoding", "delimiter", "skip_rows", "header", "decimal", "day_first"])
    saved = ImportTable.model_validate({"upload": dict(upload), "options": options, "title": "t", "label": "plan"})
    data = ImportTable.model_validate_json(saved.model_dump_json()).run(lab)
    assert len(data.labels) == 120 and "1 class with only one person" in data.about.notes[0]
    new = ImportTable(upload=upload, title="t", label="plan")
    assert len(ImportTable.model_validate_json(new.model_dump_json()).run(lab).labels) == 119


def test_a_table_saved_with_another_label_keeps_the_first(customers, tmp_path):
    lab = Lab(tmp_path)
    upload = store_upload(lab, "rows.csv", customers.to_csv().encode())
    for label, size in (("plan", None), ("city", None), ("city", 40)):
        asked = ImportTable(upload=upload, title="rows.csv", label=label)
        source = asked.confirmed(asked.examine(lab).description).replace(train_size=size)
        save_dataset(lab, source)
    assert [(each.label, each.train_size) for each in saved_datasets(lab).values()] == [("plan", None), ("city", 40)]
    lab.put(source, source.run(lab))
    assert Describe(source=source).run(lab).description == source.options.description


@pytest.mark.parametrize(
    ("answers", "words"),
    [({"drop": ("age",)}, "--drop=age"), ({"rest": "goes", "merge": (("stay", "stay"),)}, "--spec=description.json")],
)
def test_a_reports_command_needs_the_description_only_where_options_cannot_say_it(customers, tmp_path, answers, words):
    lab = Lab(tmp_path)
    asked = ImportTable(
        upload=store_upload(lab, "rows.csv", customers.to_csv().encode()), title="t", label="plan", **answers
    )
    source = asked.confirmed(asked.examine(lab).description)
    lab.put(source, source.run(lab))
    assert lab[source].fingerprint() == asked.run(lab).fingerprint()
    command = rerun_command(lab, Brief(Experiment(data=Describe(source=source).run(lab)), shadows=8))
    assert [word for word in command.split() if word.startswith(("--drop", "--spec"))] == [words]


def test_two_files_of_one_name_keep_their_addresses_when_one_is_deleted(customers, tmp_path):
    lab = Lab(tmp_path)
    for rows in (customers, customers[:100]):
        upload = store_upload(lab, "export.csv", rows.to_csv().encode())
        save_dataset(lab, ImportTable(upload=upload, title="export.csv", label="plan"))
    first, second = map(own_data_choice, saved_datasets(lab).values())
    delete_data(lab, stored_data(lab)[1])
    assert list(map(own_data_choice, saved_datasets(lab).values())) == [second] != [first]
