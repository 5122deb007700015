"""Each real download, from a site on loopback that serves a few made-up rows in the publisher's layout."""

import hashlib
import io
import pickle
from urllib.parse import urlsplit
from urllib.request import urlretrieve

import h5py
import numpy as np
import pytest

from epsilon_lab.engine.aggregation.sources import SHOPPERS, SHOPPERS_SCHEMA, ShopperSilos
from epsilon_lab.engine.catalogue import published
from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.images import CIFAR
from epsilon_lab.engine.data.mobilenet import KERAS_WEIGHTS, SIDE, Weights
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import InMemory
from support.archives import archive


@pytest.fixture
def publish(site, monkeypatch):
    """Serves content under a file's real path. Its host and its checksum are all that is changed."""

    def serve(file, content):
        path = urlsplit(file.url).path
        (served := site[0] / path.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
        served.write_bytes(content)
        monkeypatch.setitem(vars(file), "url", site[1] + path)
        monkeypatch.setitem(vars(file), "sha256", file.sha256 and hashlib.sha256(content).hexdigest())

    return serve


@pytest.fixture
def keras_files(tmp_path, monkeypatch):
    """Keras keeps its files in a folder of the test's, and may copy but not download."""
    from keras.src.utils import file_utils

    def copy_only(origin, *arguments):
        assert origin.startswith("file:")
        return urlretrieve(origin, *arguments)

    monkeypatch.setattr("keras.src.backend.config._KERAS_DIR", str(tmp_path))
    monkeypatch.setattr(file_utils, "urlretrieve", copy_only)
    return file_utils


def download(name):
    entry = CATALOGUE[name]
    assert not entry.at_hand
    data = InMemory().compute(source := entry.source)
    assert entry.at_hand and entry.source == source
    return data.features, [data.classes[label] for label in data.labels]


@pytest.mark.parametrize(
    ("name", "file", "member", "width", "label"),
    [
        ("location", published.LOCATION, "bangkok", 446, '"{}"'),
        ("purchase100", published.PURCHASE, "dataset_purchase", 600, "{}"),
    ],
)
def test_shokris_archives(publish, name, file, member, width, label):
    bits = np.random.default_rng(0).integers(2, size=(3, width))
    lines = (",".join([label.format(number), *map(str, row)]) for number, row in zip((30, 1, 7), bits, strict=True))
    publish(file, archive({member: "\n".join(lines).encode() + b"\n"}))
    features, labels = download(name)
    assert np.array_equal(features, bits) and labels == ["30", "1", "7"]


def test_adult_comes_in_two_files_that_spell_the_label_differently(publish):
    def rows(ending):
        person = "{0}, {1}, 7{0}16, Masters, 14, Divorced, Sales, Unmarried, White, Female, 0, 0, 40, Peru, {2}"
        kinds = (("?", "<=50K"), ("Private", ">50K"))
        return "".join(person.format(age, *kinds[age % 2]) + ending for age in range(20, 80)).encode() + b"\n"

    publish(published.ADULT_TRAIN, rows("\n"))
    publish(published.ADULT_TEST, b"|1x3 Cross validator\n" + rows(".\n"))
    assert download("adult")[1] == ["<=50K", ">50K"] * 60


@pytest.mark.parametrize(
    ("classes", "folder", "batches", "key", "last"),
    [
        (10, "cifar-10-batches-py", [*(f"data_batch_{n}" for n in range(1, 6)), "test_batch"], b"labels", "truck"),
        (100, "cifar-100-python", ["train", "test"], b"fine_labels", "worm"),
    ],
)
def test_cifar(publish, monkeypatch, keras_files, classes, folder, batches, key, last):
    def batch(label):
        red = np.repeat(np.uint8([[255, 0, 0]]), 1024, axis=1)  # The colours come one after another.
        return pickle.dumps({b"data": red, key: [label]}, 3)

    *training, test = (f"{folder}/{name}" for name in batches)
    real = CIFAR[classes].sha256
    publish(CIFAR[classes], archive(dict.fromkeys(training, batch(0)) | {test: batch(classes - 1)}))
    # The archive is checked against our record of its checksum, and then against Keras's own.
    hashes = iter([CIFAR[classes].sha256, real])
    monkeypatch.setattr(keras_files, "hash_file", lambda *_: next(hashes))
    images, labels = download(f"cifar{classes}")
    assert images.shape[1:] == (32, 32, 3) and (images[[0, -1]] == [255, 0, 0]).all()
    assert labels[-1] == last != labels[0]


def test_a_copy_of_cifar_is_not_unpickled_unless_its_checksum_matches(data_folder, keras_files):
    (data_folder / CIFAR[100].name).write_bytes(archive({"cifar-100-python/train": pickle.dumps({})}))
    with pytest.raises(InputError, match="checksum"):
        InMemory().compute(CATALOGUE["cifar100"].source)


def test_mobilenets_weights_come_in_the_old_keras_format(publish):
    import keras
    from keras.src.legacy.saving import legacy_h5_format

    network = keras.applications.MobileNetV2((SIDE, SIDE, 3), 0.35, include_top=False, weights=None)
    last = network.get_layer("Conv_1_bn")
    last.gamma.assign(np.zeros(1280))
    last.beta.assign(expected := np.linspace(0, 6, 1280))
    with h5py.File(content := io.BytesIO(), "w") as file:
        legacy_h5_format.save_weights_to_hdf5_group(file, network)
    publish(KERAS_WEIGHTS, content.getvalue())
    assert Weights.configured().load()(np.zeros((1, 8, 8, 3), np.uint8))[0] == pytest.approx(expected, abs=1e-5)


def test_online_shoppers(publish):
    numbers = [column.name for column in SHOPPERS_SCHEMA.numbers if column.type == "number"]
    codes = ["OperatingSystems", "Browser", "Region", "TrafficType"]
    lines = [",".join([*numbers, "Month", *codes, "VisitorType", "Weekend", "Revenue"])]
    for visit in range(60):
        bought = "TRUE" if visit % 3 == 0 else "FALSE"
        lines.append(f"{f'{visit / 7:.2f},' * len(numbers)}June,1,2,{1 + visit // 40},3,New_Visitor,FALSE,{bought}")
    publish(SHOPPERS, "\r\n".join(lines).encode())
    silos = InMemory().compute(ShopperSilos())
    assert (silos.names, silos.sizes, silos.labels.sum()) == (("Region 1", "Region 2"), (40, 20), 20)
