import numpy as np
import pandas as pd
import pytest

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs import task as tasks
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.tables.inspection import PreviewTable
from epsilon_lab.engine.tables.stored import clear_results, delete_data, saved_datasets, stored_data
from epsilon_lab.engine.tables.uploads import store_upload
from epsilon_lab.engine.tables.user_tables import ImportTable, save_dataset
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.settings import Settings


def compute(lab, task):
    """In this process, without workers."""
    for need in task.needs(lab):
        if need not in lab:
            compute(lab, need)
    lab.put(task, task.run(lab))
    return lab[task]


def add(lab, frame, name="customers.csv", **answers):
    source = ImportTable(upload=store_upload(lab, name, frame.to_csv().encode()), title=name, label="plan", **answers)
    save_dataset(lab, source)
    compute(lab, PreviewTable(upload=source.upload))
    experiment = Experiment(
        data=compute(lab, Describe(source=source)), settings=Settings(model="xgboost", epsilon=None)
    )
    compute(lab, TrainModel(experiment=experiment))
    return experiment


def on_disk(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def test_a_person_stays_on_one_side_and_is_the_unit_of_epsilon(lab, customers):
    visits = customers.assign(customer=np.random.default_rng(0).permutation(120) // 3)
    experiment = add(lab, visits, person="customer")
    for shadow in (None, 0, 1):
        outputs = compute(lab, TrainModel(experiment=experiment, shadow=shadow))
        whose = visits.customer.to_numpy()[outputs.rows]
        assert len(set(whose[outputs.member])) == len(set(whose[~outputs.member])) == 20
        assert not set(whose[outputs.member]) & set(whose[~outputs.member])
    assert experiment.vary(model="linear", epsilon=1).schedule.people == 20


def test_data_sets_outlast_a_restart_and_clearing_the_results(lab, tmp_path, customers):
    first, second = add(lab, customers), add(lab, customers[:100])
    clear_results(lab)
    assert TrainModel(experiment=first) not in lab
    saved = saved_datasets(Lab(tmp_path))
    assert saved == {"customers.csv": first.data.source, "customers.csv (2)": second.data.source}
    assert compute(lab, saved["customers.csv"]).fingerprint() == first.data.fingerprint


@pytest.mark.parametrize("upgraded", [False, True])
def test_deleting_a_file_removes_all_that_came_from_it_and_nothing_else(
    lab, tmp_path, customers, monkeypatch, upgraded
):
    add(lab, customers, "other.csv")
    others = set(lab.store.keys())
    secret = customers.assign(plan=customers.plan + "-diagnosis")
    add(lab, secret, "secret.csv")
    add(lab, secret, "secret.csv", drop=("age",))
    if upgraded:
        monkeypatch.setattr(tasks.Task, "method_version", 99)
        monkeypatch.setattr(tasks, "_key", tasks._key.__wrapped__)
    stored = stored_data(lab)
    assert [holding.name for holding in stored] == ["secret.csv", "other.csv"]
    assert sum(holding.size for holding in stored) == lab.store.usage().size
    assert b"-diagnosis" in on_disk(tmp_path)
    delete_data(lab, stored[0])
    assert set(lab.store.keys()) == others
    assert b"-diagnosis" not in on_disk(tmp_path)
    assert b"secret.csv" not in on_disk(tmp_path)
    assert list(saved_datasets(lab)) == ["other.csv"]


def test_a_lopsided_table_of_visits_on_the_command_line(command, tmp_path):
    random = np.random.default_rng(0)
    visits = {
        "user": np.arange(600) // 3,
        "x": random.normal(size=600),
        "y": np.where(np.arange(600) % 20, "no", "yes"),
    }
    pd.DataFrame(visits).to_csv(path := tmp_path / "visits.csv", sep=";", decimal=",")
    arguments = ("estimate", path, "--label", "Y", "--model", "linear", "--epochs", 2)
    assert command.json(*arguments, "--person", "none")["people"] is None
    found = command.json(*arguments)
    assert (found["rows"], found["people"], found["train_size"], found["classes"]) == (600, 200, 100, ["no", "yes"])
    assert 0.98 <= found["epsilon_spent"] <= 1
    assert found["majority_accuracy"] > 0.9
    assert found["auc"]
    assert not found["kept"] or found["kept"]["low"] == 0
    assert "a running number" in " ".join(found["data"]["notes"])


def test_audit_and_cache_commands(command, tmp_path):
    rows = "".join(
        f"{row % 2},{row // 100},{0.5 + (row // 100 - 0.5) * (0.2 + 0.7 * (row % 2))}\n" for row in range(200)
    )
    (path := tmp_path / "own model.csv").write_text("member,label,prob_1\n" + rows)
    found = command.json("audit", path)
    assert (found["members"], found["non_members"], found["leak_detected"]) == (100, 100, True)
    assert [found["attacks"][name]["advantage"]["value"] for name in ("kmeans", "loss")] == [1, 1]
    assert found["attacks"]["loss"]["exposed_classes"] == ["0", "1"]
    after = command.json("cache", "--delete", path.name)
    assert len(after["deleted"]) == 1
    assert path.name not in [holding["name"] for holding in after["stored"]]
    assert "no such file" in command.refused("audit", tmp_path / "absent.csv")
