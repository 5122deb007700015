"""What users stored must open in every later release. If this fails, write a migration: never record again."""

import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from epsilon_lab.engine import earlier
from epsilon_lab.engine.aggregation.files import read_release, read_schema
from epsilon_lab.engine.aggregation.release import digest
from epsilon_lab.engine.cli.cache import cache
from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.decision.pins import Pin
from epsilon_lab.engine.imported import imported_key, with_imports
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import is_given
from epsilon_lab.engine.kinds import KINDS
from epsilon_lab.engine.ledger.book import Book
from epsilon_lab.engine.tables.stored import delete_data, saved_datasets, stored_data
from epsilon_lab.engine.transfer import import_results
from support.processes import files_holding
from support.versions import raise_versions

RAISED = {
    "none": [],
    "verdicts": ["QuickAttack", "FullAttack", "AuditPredictions", "MeasureUtility", "Recommend", "CanaryAudit"],
    "reading": ["ImportTable", "TableSilos"],
    "all": list(KINDS),
}


@pytest.fixture
def recorded(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("version-1.zip"), tmp_path)
    return tmp_path


@pytest.fixture
def keys(recorded):
    """As the recording's own index has them."""
    with closing(sqlite3.connect(recorded / "home" / "results" / "cache.db")) as index:
        return {key for (key,) in index.execute("SELECT key FROM Cache")}


@pytest.fixture(params=RAISED)
def raised(request, monkeypatch):
    raise_versions(monkeypatch, *(KINDS[name] for name in RAISED[request.param] if name in KINDS))


def opened(lab):
    """The current tasks and the earlier results, once each has been read."""
    current = [task for kind in list(KINDS.values()) for task in lab.store.tasks(kind)]
    assert all(lab.get(task) for task in current)
    subjects = {subject for data in stored_data(lab) for subject in data.subjects}
    old = earlier.earlier_results(lab.store, subjects, steps=True)
    for each in old:
        result = lab.store.get_json(each.key)
        assert result and each.as_json(result)["result"] == result
        assert each.kind not in earlier.FINDINGS or earlier.figures(result), each.kind
    return current, old


def assert_what_the_user_gave_is_there(lab):
    assert [data.name for data in stored_data(lab) if data.stored_at] == ["predictions.csv", "made-up.csv"]
    source = saved_datasets(lab)["made-up.csv"]
    assert lab[source.upload].data.tobytes().startswith(b"x,shop,label")
    assert len(lab.store.tasks(Pin, source.subject)) == 1


def test_every_entry_stays_listed_and_opens_whichever_methods_change(recorded, keys, raised):
    lab = Lab(recorded / "home")
    current, old = opened(lab)
    assert len(keys) == 140 and sorted(each.key for each in (*current, *old)) == sorted(keys)
    assert all(task.method_version == 1 or is_given(task.key) for task in current)
    assert_what_the_user_gave_is_there(lab)


def test_the_second_recording_opens_whole_whichever_methods_change(tmp_path, raised):
    shutil.unpack_archive(Path(__file__).with_name("version-2.zip"), tmp_path)
    lab, files = Lab(tmp_path / "home"), list(tmp_path.glob("home/results/*/*.npz"))
    assert sum(map(len, opened(lab))) == len(files) > 100
    assert_what_the_user_gave_is_there(lab)
    assert [entry.release for entry in Book(lab.home).read().entries] == [
        digest(read_release(tmp_path / "release.json"))
    ]
    assert Description.model_validate_json((tmp_path / "description.json").read_text()).label == "label"
    assert import_results(Lab(tmp_path / "elsewhere"), (tmp_path / "export.json.gz").read_bytes()) > 20


def test_a_process_can_read_a_stored_task_of_a_kind_that_it_never_imported(recorded):
    script = (
        "import sys, pathlib; from epsilon_lab.engine.jobs.store import Store;"
        "from epsilon_lab.engine.tables.uploads import UploadReceipt; store = Store(pathlib.Path(sys.argv[1]));"
        "print(sum(len(store.get(each).datasets) for each in store.tasks(UploadReceipt)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, recorded / "home"], text=True) == "1\n"


def test_a_result_is_current_until_its_method_or_that_of_a_task_in_it_changes(recorded):
    lab = Lab(recorded / "home")
    for each in opened(lab)[1]:
        text = json.dumps(each.header.fields)
        # An experiment's key has the fingerprint of its data in place of the task that reads it.
        inner = [] if "experiment" in each.header.fields else [name for name in KINDS if f'"{name}"' in text]
        assert any(name not in KINDS or KINDS[name].method_version > 1 for name in (each.kind, *inner)), each.kind


def test_an_export_is_imported_whole_whichever_methods_change(recorded, raised):
    content, lab = (recorded / "export.json.gz").read_bytes(), with_imports(Lab(recorded / "elsewhere"))
    assert import_results(lab, content) == len(json.loads(gzip.decompress(content))["entries"]) == 63
    current, old = opened(lab)
    assert len({*map(imported_key, current), *(each.key for each in old)}) == 63
    assert all(task.method_version == 1 or is_given(task.key) for task in current)
    assert list(saved_datasets(lab)) == ["made-up.csv"]
    delete_data(lab, next(data for data in stored_data(lab) if data.name == "made-up.csv"))
    assert files_holding(lab.store.home, "made-up.csv") == []


def test_an_earlier_result_can_be_read_and_goes_with_its_table(recorded, monkeypatch, capsys):
    raise_versions(monkeypatch, *KINDS.values())
    monkeypatch.setenv("EPSILON_LAB_HOME", str(recorded / "home"))

    def printed(**options):
        cache(**options)
        return capsys.readouterr().out

    assert "your file, 1 result of earlier methods" in printed()
    listed = json.loads(printed(earlier=True, as_json=True))["earlier"]
    attack = next(each["id"] for each in listed if each["kind"] == "FullAttack")
    assert len(listed) == 134 and attack in printed(earlier=True)
    shown = printed(show=attack)
    expected = ["Full attack, ε = 1.5", "earlier method", "Jan 2027", "Data: made-up.csv", "Shadow models: 4"]
    assert all(text in shown for text in (*expected, "advantage: 12.5 points (−9.0 to 32.5)"))
    assert json.loads(printed(show=attack, as_json=True))["result"]["headline"]["true_positives"] == 24
    printed(delete="made-up.csv")
    assert files_holding(recorded / "home" / "results", "made-up.csv") == []
    assert {each["kind"] for each in json.loads(printed(earlier=True, as_json=True))["earlier"]} == {
        "AuditPredictions",
        "Calibrate",
    }


def damage_a_page(index):
    content = bytearray(index.read_bytes())
    page = content.index(b"FullAttack/") // 4096 * 4096
    content[page : page + 4096] = b"?" * 4096
    index.write_bytes(content)


@pytest.mark.parametrize(
    ("damage", "keys_kept"),
    [(Path.unlink, 6), (lambda index: index.write_bytes(b"?" * 5000), 6), (damage_a_page, 110)],
    ids=["removed", "overwritten", "one page"],
)
def test_no_entry_is_lost_with_the_old_index(recorded, keys, damage, keys_kept):
    damage(recorded / "home" / "results" / "cache.db")
    lab = Lab(recorded / "home")
    current, old = opened(lab)
    assert len(current) + len(old) == 140 and len(keys & set(lab.store.keys())) >= keys_kept
    # Nothing is taken for a result that it may not be.
    assert {task.key for task in current} <= keys
    assert "Recommend" in {each.kind for each in old} or "Recommend" in {type(task).__name__ for task in current}
    assert_what_the_user_gave_is_there(lab)
    for data in stored_data(lab):
        delete_data(lab, data)
    assert list((recorded / "home" / "results").iterdir()) == []


def test_an_imported_entry_is_still_an_imported_one_after_the_migration(recorded):
    with closing(sqlite3.connect(recorded / "home" / "results" / "cache.db", isolation_level=None)) as index:
        index.execute("UPDATE Cache SET key = key || '-imported' WHERE key LIKE 'Calibrate/%'")
    found = Lab(recorded / "home").store.keys(KINDS["Calibrate"])
    assert len(found) == 12 and all(key.endswith("-imported") for key in found)


def test_files_outside_the_store_open(recorded):
    release = read_release(recorded / "release.json")
    assert release.public == read_schema(recorded / "schema.json")
    assert [(entry.release, entry.epsilon) for entry in Book(recorded / "home").read().entries] == [
        (digest(release), 1)
    ]
