"""What users stored must open in every later release. If this fails, write a migration: never record again."""

import shutil
from pathlib import Path

import pytest

from epsilon_lab.engine.aggregation.files import read_release, read_schema
from epsilon_lab.engine.aggregation.ledger import digest, read_ledger
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.decision.pins import pinned
from epsilon_lab.engine.demo.transfer import import_results
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import KINDS
from epsilon_lab.engine.tables.stored import saved_datasets


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def recorded(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def test_every_stored_result_is_found_under_its_key_and_opens(recorded):
    lab = Lab(recorded / "home")
    keys = lab.store.keys()
    tasks = [task for kind in {key.split("/")[0] for key in keys} for task in lab.store.tasks(KINDS[kind])]
    assert sorted(task.key for task in tasks) == sorted(keys)
    assert len(keys) > 50 and all(lab.get(task) for task in tasks)
    assert len(pinned(lab, lab[Describe(source=saved_datasets(lab)["made-up.csv"])])) == 1


def test_files_outside_the_store_open(recorded):
    release = read_release(recorded / "release.json")
    assert release.public == read_schema(recorded / "schema.json")
    assert [(entry.release, entry.epsilon) for entry in read_ledger(recorded / "home").entries] == [
        (digest(release), 1)
    ]
    assert import_results(Lab(recorded / "elsewhere"), (recorded / "export.json.gz").read_bytes()) > 20
