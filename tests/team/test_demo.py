import gzip
import json
import typing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from epsilon_lab.engine import earlier
from epsilon_lab.engine import transfer as demo_file
from epsilon_lab.engine.attacks.details import ExposedRecords
from epsilon_lab.engine.attacks.tasks import QuickAttack
from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.catalogue.local import ImageFile
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.explore.findings import estimate_tasks, findings
from epsilon_lab.engine.imported import with_imports
from epsilon_lab.engine.jobs.graph import survey
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import KINDS, InMemory
from epsilon_lab.engine.records import as_in_key
from epsilon_lab.engine.tables.stored import delete_data, saved_datasets, stored_data
from epsilon_lab.engine.tables.uploads import Receipt, Upload, UploadReceipt
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.transfer import export_results, import_results, remove_imports
from support.command import CommandInProcess
from support.versions import raise_versions

DIGITS = Describe(source=CATALOGUE["digits"].source)


@pytest.fixture(scope="module")
def computed():
    memory = InMemory()
    experiment = Experiment(data=memory.compute(DIGITS)).vary(model="tabular")  # It compiles nothing.
    for task in estimate_tasks(experiment):
        memory.compute(task)
    return memory, experiment


@pytest.fixture
def experiment(computed):
    return computed[1]


@pytest.fixture
def here(tmp_path, computed, experiment):
    lab = Lab(tmp_path / "here")
    for task in (DIGITS.source, DIGITS, TrainModel(experiment=experiment), *estimate_tasks(experiment)):
        lab.put(task, computed[0][task])
    return lab


@pytest.fixture
def there(tmp_path):
    with Lab(tmp_path / "there", workers=1) as lab:
        yield lab


def opened(content):
    return json.loads(gzip.decompress(content))


def forged(lab, change):
    bundle = opened(export_results(lab).content)
    change(bundle, {entry["kind"]: entry for entry in bundle["entries"]})
    return gzip.compress(json.dumps(bundle).encode())


def also_from(lab, source, experiment, **card):
    """The digits' results, as if they came from another source."""
    other = Experiment(data=experiment.data.replace(source=source, fingerprint="f" * 32, origin="f" * 32, **card))
    lab.put(Describe(source=source), other.data)
    lab.put(QuickAttack(experiment=other), lab[QuickAttack(experiment=experiment)])
    return other


def test_pages_find_on_another_machine_what_was_exported(here, there, experiment, tmp_path):
    file = tmp_path / "results.json.gz"
    assert CommandInProcess(here.store.home).json("export", file)["results"] == 4
    assert CommandInProcess(there.store.home).json("import", file) == {"imported": 4}
    shown = with_imports(there)
    assert findings(shown, experiment.replace(data=shown[DIGITS])) == findings(here, experiment)
    assert shown.gave_imported and shown.seconds_for(estimate_tasks(experiment)) == 0
    # Commands and workers see none of it, and it is not passed on.
    assert DIGITS not in there and export_results(there).results == 0
    assert (remove_imports(there), there.store.keys()) == (4, [])


def test_the_file_holds_nothing_as_long_as_the_data(here, experiment):
    def longest(value):
        parts = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
        return max([len(parts), *map(longest, parts)])

    entries = opened(export_results(here).content)["entries"]
    assert {entry["kind"] for entry in entries} == {"Describe", "Calibrate", "QuickAttack", "MeasureUtility"}
    assert longest(entries) < experiment.recipe.train_size / 4


def test_no_shareable_result_has_room_for_an_array():
    def holds_array(annotation):
        if isinstance(annotation, type) and issubclass(annotation, BaseModel):
            return any(holds_array(field.annotation) for field in annotation.model_fields.values())
        return "ndarray" in repr(annotation).lower() or any(map(holds_array, typing.get_args(annotation)))

    assert holds_array(TrainModel.result_type()) and not ExposedRecords.shareable
    with_arrays = {name for name, kind in KINDS.items() if kind.shareable and holds_array(kind.result_type())}
    # Simulated silos leave theirs empty, and the export checks each result as well.
    assert with_arrays <= {"SimulateSilos"}


def test_own_tables_are_left_out_unless_asked_for(here, there, experiment, computed):
    table = ImportTable(upload=Upload(digest="a" * 32), title="Payroll", label="raise")
    here.put(UploadReceipt(digest="a" * 32), Receipt(name="payroll.csv", stored_at=1, datasets=(table,)))
    own = also_from(here, table, experiment, rows=1234)
    here.put(own.calibration, computed[0][experiment.calibration])

    usual = export_results(here)
    assert (usual.results, usual.own_left_out) == (4, 3)
    assert b"ayroll" not in gzip.decompress(usual.content)

    assert import_results(there, export_results(here, own=True).content) == 8
    shown = with_imports(there)
    assert saved_datasets(shown) == {"Payroll": table} and QuickAttack(experiment=own) in shown
    delete_data(shown, stored_data(shown)[0])
    assert saved_datasets(shown) == {} and QuickAttack(experiment=own) not in shown


def test_results_from_a_path_never_travel(here, experiment):
    also_from(here, ImageFile(path="/home/me/scans.npz", version="b" * 16), experiment)
    assert b"scans" not in gzip.decompress(export_results(here, own=True).content)


def test_results_of_a_data_file_are_found_where_the_file_is_absent(here, there, experiment, tmp_path, monkeypatch):
    (tmp_path / "dataset_location.tgz").touch()
    with monkeypatch.context() as patch:
        patch.setenv("EPSILON_LAB_DATA", str(tmp_path))
        source = CATALOGUE["location"].source
        other = also_from(here, source, experiment)
        content = export_results(here).content
    import_results(there, content)
    assert CATALOGUE["location"].source != source
    card = with_imports(there)[Describe(source=CATALOGUE["location"].source)]
    assert (card.source, card.fingerprint) == (CATALOGUE["location"].source, other.data.fingerprint)


def test_a_forged_file_cannot_steer_training(here, there, experiment):
    def change(_, entry):
        entry["Calibrate"]["result"]["noise_multiplier"] = 0.001
        entry["Describe"]["result"] |= {"scaled_columns": 0, "rows": 1700}

    import_results(there, forged(here, change))
    there.put(DIGITS.source, here[DIGITS.source])
    shown = with_imports(there)
    with pytest.raises(InputError, match="other rows than this machine's"):
        shown.run(TrainModel(experiment=experiment.replace(data=shown[DIGITS])))
    assert there.store.keys(TrainModel) == [] and shown[DIGITS] == experiment.data
    assert experiment.calibration in survey([TrainModel(experiment=experiment)], there.store).ready.values()


def test_work_on_an_honest_card_goes_ahead(here, there, experiment, computed):
    import_results(there, export_results(here).content)
    more = experiment.vary(seed=1)
    for task in (DIGITS.source, TrainModel(experiment=more)):
        there.put(task, computed[0].compute(task))
    with_imports(there).wait([QuickAttack(experiment=more)], "Estimate")
    assert DIGITS in there and QuickAttack(experiment=more) in there


def also_resolved(entry, **fields):
    entry["task"] |= fields
    entry["resolved"] = as_in_key(Describe.model_validate(entry["task"]))
    entry["inner_methods"]["ImageFile"] = ImageFile.method_version


PATH = {"kind": "ImageFile", "fields": {"path": "private.npz", "version": "dataset_location.tgz"}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda bundle, _: bundle.update(version=3), "newer Epsilon Lab"),
        (lambda _, entry: entry["QuickAttack"].update(method=99), "newer Epsilon Lab"),
        (lambda _, entry: entry["QuickAttack"].update(method=0), "not a file made by"),
        (lambda bundle, _: bundle.update(format="other"), "not a file made by"),
        (lambda _, entry: entry["QuickAttack"].update(kind="TrainModel"), "not a file made by"),
        (lambda _, entry: entry["QuickAttack"].update(kind="Unheard"), "not a file made by"),
        (lambda _, entry: entry["QuickAttack"]["result"].update(members="many"), "not a file made by"),
        (lambda _, entry: entry["QuickAttack"]["task"]["experiment"]["data"].update(origin="../x"), "not a file"),
        (lambda _, entry: also_resolved(entry["Describe"], source=PATH), "not a file made by"),
        (lambda _, entry: entry["Describe"]["task"].update(source=7), "not a file made by"),
    ],
)
def test_a_bad_entry_is_refused_and_nothing_is_stored(here, there, change, message):
    with pytest.raises(InputError, match=message):
        import_results(there, forged(here, change))
    assert there.store.keys() == []


@pytest.mark.parametrize("changed", ["method", "recipe"])
def test_what_was_made_another_way_is_imported_to_read_but_never_shown_as_current(
    here, there, experiment, changed, monkeypatch
):
    content, before = export_results(here).content, here.store.get_json(QuickAttack(experiment=experiment).key)
    assert all(each["method"] == KINDS[each["kind"]].method_version for each in opened(content)["entries"])
    raise_versions(monkeypatch, *[QuickAttack] * (changed == "method"))
    if changed == "recipe":
        monkeypatch.setattr("epsilon_lab.engine.training.recipes.DEFAULT_TRAIN_SIZE", 50)
    assert import_results(there, content) == 4
    assert QuickAttack(experiment=experiment) not in with_imports(there) and DIGITS in with_imports(there)
    attack = earlier.earlier_results(there.store, [experiment.data.origin])[0]
    assert (attack.kind, attack.imported) == ("QuickAttack", True)
    assert there.store.get_json(attack.key) == before
    assert (remove_imports(there), there.store.keys()) == (4, [])


FIELDS = "experiment settings epsilon data about title limits headline advantage value low table groups leakage outcome"
NAMES = st.sampled_from(FIELDS.split())
ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
VALUES = st.recursive(ATOMS, lambda parts: st.lists(parts, max_size=2) | st.dictionaries(NAMES, parts), max_leaves=4)
OBJECTS = st.dictionaries(NAMES, VALUES, max_size=4)


def version_1(**entry):
    return gzip.compress(json.dumps({"format": demo_file.FORMAT, "version": 1, "entries": [entry]}).encode())


@given(st.sampled_from(["FullAttack", "Recommend", "Describe"]), OBJECTS, OBJECTS)
def test_an_earlier_result_of_any_shape_can_be_listed_read_and_deleted(tmp_path_factory, kind, task, result):
    lab = Lab(tmp_path_factory.getbasetemp() / "any shape")
    import_results(lab, version_1(kind=kind, task=task, result=result))
    (data,) = stored_data(lab)
    (found,) = earlier.earlier_results(lab.store, data.subjects, steps=True)
    stored = lab.store.get_json(found.key)
    for lines in (found.origin(found.title), found.settings(), earlier.figures(stored), *earlier.table(stored)):
        assert all(isinstance(text, str) for pair in lines.items() for text in pair)
    delete_data(lab, data)
    assert lab.store.keys() == []


@pytest.mark.parametrize(
    "entry",
    [
        {"kind": "TrainModel"},
        {"kind": "../Recommend"},
        {"task": {"experiment": {"origin": "../x"}}},
        {"task": {"upload": {"digest": "../x"}}},
        {"result": json.loads('{"a":' * 400 + "1" + "}" * 400)},
    ],
)
def test_a_bad_earlier_entry_is_refused(there, entry):
    with pytest.raises(InputError, match="not a file made by"):
        import_results(there, version_1(**{"kind": "Recommend", "task": {}, "result": {}, **entry}))
    assert there.store.keys() == []


def test_what_is_no_export_is_refused(here, there, monkeypatch):
    whole = export_results(here).content
    for content in (b"", b"a,b\n1,2\n", whole[:-20], gzip.compress(b"[]"), gzip.compress(b"[" * 100_000)):
        with pytest.raises(InputError, match="not a file made by"):
            import_results(there, content)
    monkeypatch.setattr(demo_file, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        import_results(there, whole)


def test_the_plan_gives_a_time_and_trains_nothing(here):
    plan = CommandInProcess(here.store.home).json("demo", "digits", "--plan", "--page", "explore", "--page", "decide")
    assert plan["estimated_seconds"]["Handwritten digits: Explore"] > 0
    assert len(here.store.keys(TrainModel)) == 1
