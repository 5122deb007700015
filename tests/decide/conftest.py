import csv
import json

import numpy as np
import openpyxl
import pytest

from epsilon_lab.engine.cli.main import app
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.tables.uploads import store_file
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.engine.training.experiment import Experiment


@pytest.fixture(scope="session")
def spreadsheet(tmp_path_factory):
    """Made-up visits, two to a patient, with markup wherever a user's text can be."""
    random = np.random.default_rng(0)
    path = tmp_path_factory.mktemp("files") / "<b>it's visits.csv"
    with path.open("w", newline="") as file:
        rows = csv.writer(file, delimiter=";")
        rows.writerow(["patient", "<u>the outcome", "dose", "ward", "-note"])
        for visit in range(1600):
            ill = random.random() < 0.5
            outcome = "<img src=x>" if ill else "=1+1"
            dose = f"{random.normal(3 * ill):.3f}".replace(".", ",")
            rows.writerow([f"secret-{visit // 2}", outcome, dose, random.integers(3), f"secret-{visit % 7}"])
    return path


@pytest.fixture(scope="session")
def workbook(spreadsheet):
    """The same visits, under a title."""
    book = openpyxl.Workbook()
    book.active.append(["Visits in 2026"])
    with spreadsheet.open(newline="") as file:
        for number, (patient, outcome, dose, *others) in enumerate(csv.reader(file, delimiter=";")):
            book.active.append([patient, float(dose.replace(",", ".")) if number else dose, others[0], outcome])
            book.active.cell(number + 2, 4).data_type = "s"
    book.save(path := spreadsheet.with_suffix(".xlsx"))
    return path


@pytest.fixture
def call(server, monkeypatch, capsys):
    """A command's JSON, from this process: starting a new one costs more than the command."""
    monkeypatch.setenv("EPSILON_LAB_HOME", str(server.home))

    def invoke(*arguments):
        app([*map(str, arguments), "--json"], standalone_mode=False)
        return json.loads(capsys.readouterr().out)

    return invoke


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture
def run(lab, spreadsheet):
    """An experiment on the spreadsheet, which its user has given a title."""
    source = ImportTable(upload=store_file(lab, spreadsheet), title="Visits", label="<u>the outcome")
    for task in (source, Describe(source=source)):
        lab.put(task, task.run(lab))
    return Experiment(data=lab[Describe(source=source)])
