import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from epsilon_lab.engine.catalogue.entries import CATALOGUE, DEFAULT
from epsilon_lab.engine.data.purchase import SimulatePurchase, cluster_labels
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import InMemory
from support.archives import archive


def load(name):
    return InMemory().compute(CATALOGUE[name].source)


def write_archive(path, member, table):
    text = "".join(",".join(map(str, row)) + "\n" for row in table).encode()
    path.write_bytes(archive({member: text}))


def test_importing_the_catalogue_loads_no_slow_library():
    code = "import sys, epsilon_lab.engine.catalogue.entries; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"tensorflow", "sklearn", "scipy", "pandas", "pyarrow", "pooch"}.intersection(loaded)


def test_only_data_that_needs_no_file_is_at_hand_at_first():
    at_hand = {name for name, entry in CATALOGUE.items() if entry.at_hand}
    assert at_hand == {DEFAULT, "purchase100-sim", "patients-sim", "digits"}


def test_the_simulated_patients_come_back_and_are_protected_as_people():
    data = load("patients-sim")
    assert data.about.simulated and "simulated" in data.about.title
    assert len(set(data.people)) == 20_000 < len(data.labels)
    assert "Patient" not in data.about.inputs
    assert (data.labels == data.classes.index("readmitted")).mean() < 0.2


def test_the_default_is_labelled_simulated_and_fits_the_disjoint_design():
    data = load(DEFAULT)
    assert data.about.simulated and "simulated" in data.about.title
    assert data.features.shape == (40_000, 600) and data.features.dtype == np.uint8
    assert len(data.classes) == 10


@pytest.mark.parametrize("name", [DEFAULT, "digits"])
def test_no_row_is_longer_than_the_public_bound(name):
    data = load(name)
    assert np.linalg.norm(data.features[:2000], axis=1).max() <= data.feature_norm


def test_the_simulation_is_the_same_on_any_number_of_threads():
    fingerprints = set()
    for threads in (1, 2):
        with threadpool_limits(threads):
            fingerprints.add(InMemory().compute(SimulatePurchase(classes=100, rows=2000)).fingerprint())
    assert len(fingerprints) == 1


def test_clusters_find_planted_groups():
    random = np.random.default_rng(0)
    group = random.integers(2, size=600)
    bits = (random.random((600, 40)) < np.where(group[:, None] == np.arange(40) % 2, 0.9, 0.1)).astype(np.uint8)
    assert len(set(zip(group, cluster_labels(bits, bits[:200], 2), strict=True))) == 2


def test_purchase10_comes_from_the_published_file_and_follows_it(data_folder):
    random = np.random.default_rng(0)
    table = np.column_stack([np.arange(400) % 100 + 1, random.integers(2, size=(400, 600))])
    write_archive(data_folder / "dataset_purchase.tgz", "dataset_purchase", table)
    hundred, ten, key = load("purchase100"), load("purchase10"), CATALOGUE["purchase10"].source.key
    assert [hundred.classes[label] for label in hundred.labels] == list(map(str, table[:, 0]))
    assert np.array_equal(hundred.features, table[:, 1:])
    assert len(ten.labels) == 360 and len(ten.classes) <= 10 and not ten.about.simulated
    write_archive(data_folder / "dataset_purchase.tgz", "dataset_purchase", table[:-1])
    assert CATALOGUE["purchase10"].source.key != key


@pytest.mark.parametrize(
    ("member", "table"), [("other", np.ones((2, 447))), ("bangkok", np.ones((2, 9))), ("bangkok", np.full((2, 447), 2))]
)
def test_another_file_under_the_published_name_is_refused(data_folder, member, table):
    write_archive(data_folder / "dataset_location.tgz", member, table.astype(int))
    with pytest.raises(InputError, match="is not the published Location file"):
        load("location")


@pytest.mark.parametrize(("name", "rows", "classes"), [("location", 5010, 30), ("adult", 48_842, 2)])
def test_published_files_have_their_published_sizes(shared_data, monkeypatch, name, rows, classes):
    monkeypatch.setenv("EPSILON_LAB_DATA", str(shared_data))
    assert CATALOGUE[name].at_hand
    data = load(name)
    assert (len(data.labels), len(data.classes)) == (rows, classes)
