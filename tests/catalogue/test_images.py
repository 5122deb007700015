import tarfile

import numpy as np
import pytest

from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.catalogue.local import file_source
from epsilon_lab.engine.data import features
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.errors import InputError, LabError
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.report.scope import not_covered
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.families import FAMILIES

GREY = np.random.default_rng(0).integers(256, size=(12, 8, 8), dtype=np.uint8)
PIXELS, LABELS = np.repeat(GREY[..., None], 3, axis=3), np.arange(12) % 3


@pytest.fixture
def saved(tmp_path):
    def save(**arrays):
        np.savez(tmp_path / "pictures.npz", **{"images": PIXELS, "labels": LABELS, **arrays})
        return file_source(tmp_path / "pictures.npz")

    return save


@pytest.mark.parametrize(
    "arrays",
    [
        {"images": GREY},
        {"images": PIXELS / 255},
        {"images": PIXELS.astype(np.float32)},
        {"images": PIXELS.astype(np.int64)},
        {"images": np.moveaxis(PIXELS, 3, 1)},
        {"images": np.concatenate([PIXELS, np.full_like(GREY[..., None], 255)], axis=3)},
        {"labels": LABELS[:, None]},
        {"labels": LABELS.astype(float)},
        {"labels": LABELS.astype("S")},
    ],
)
def test_every_usual_way_to_save_images_gives_the_same_data(saved, arrays):
    data = InMemory().compute(saved(**arrays))
    assert np.array_equal(data.features, PIXELS) and data.features.dtype == np.uint8
    assert data.classes == ("0", "1", "2") and np.array_equal(data.labels, LABELS)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"images": GREY.reshape(12, -1)}, "shape"),
        ({"images": PIXELS / 127.5 - 1}, "Pixels must run"),
        ({"images": PIXELS * np.nan}, "Pixels must run"),
        ({"labels": LABELS[1:]}, "one label for each"),
        ({"labels": np.eye(3)[LABELS]}, "one label for each"),
        ({"labels": LABELS * 0}, "2 to 1,000 classes"),
        ({"labels": LABELS / 2}, "whole numbers"),
        ({"labels": LABELS.astype(object)}, "plain arrays"),
        ({"class_names": ["cat", "dog"]}, "from 0 to 1"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(saved, arrays, message):
    with pytest.raises(InputError, match=message):
        InMemory().compute(saved(**arrays))


def test_a_file_that_changed_is_not_stored_under_its_old_key(saved):
    before = saved()
    assert saved(images=PIXELS[1:], labels=LABELS[1:]).key != before.key
    with pytest.raises(InputError, match="was changed"):
        InMemory().compute(before)


def test_no_image_that_a_model_can_train_on_shapes_the_components(saved):
    pictures = np.random.default_rng(0).integers(256, size=(660, 8, 8, 3), dtype=np.uint8)
    labels = np.arange(660)  # Names each image, to see which are kept.
    before = InMemory().compute(FAMILIES["pca-mlp"].source(saved(images=pictures, labels=labels)))
    assert before.features.shape == (550, 100)
    pictures[before.labels[0]] = 255
    after = InMemory().compute(FAMILIES["pca-mlp"].source(saved(images=pictures, labels=labels)))
    assert np.flatnonzero((before.features != after.features).any(axis=1)).tolist() == [0]
    card = InMemory().compute(Describe(source=FAMILIES["pca-mlp"].source(saved(images=pictures, labels=labels % 2))))
    assert card.about.encoding in not_covered(Experiment(data=card).vary(model="pca-mlp"))[0]


@pytest.mark.parametrize("model", ["pca-mlp", "mobilenet"])
def test_image_models_refuse_a_table(model):
    with pytest.raises(InputError, match="needs images"):
        InMemory().compute(FAMILIES[model].source(CATALOGUE["digits"].source))


def export_mean_colour(folder):
    import keras

    model = keras.Sequential([keras.Input((96, 96, 3)), keras.layers.GlobalAveragePooling2D()])
    model.export(str(folder), verbose=False)


def test_a_saved_model_extracts_every_image_in_order_across_parts(saved, tmp_path, monkeypatch):
    export_mean_colour(tmp_path / "model")
    monkeypatch.setenv("EPSILON_LAB_MOBILENET", str(tmp_path / "model"))
    monkeypatch.setattr(features, "PART_ROWS", 5)
    data = InMemory().compute(FAMILIES["mobilenet"].source(saved()))
    assert data.features == pytest.approx(PIXELS.mean(axis=(1, 2)) / 255, abs=1e-3)

    # Only the edge is white, so a frame that repeats it makes the second view lighter: 80 of 144 pixels, not 36 of 100.
    edged = np.pad(np.zeros((12, 8, 8), np.uint8), [(0, 0), (1, 1), (1, 1)], constant_values=255)
    data = InMemory().compute(FAMILIES["two-views"].source(saved(images=edged, labels=np.arange(12) % 2)))
    assert data.features == pytest.approx(np.full((12, 3), (36 / 100 + 80 / 144) / 2), abs=0.01)


def test_a_hub_handle_is_fetched_and_used(saved, site, tmp_path, monkeypatch):
    pytest.importorskip("tensorflow_hub", reason="needs the hub extra")
    export_mean_colour(tmp_path / "model")
    with tarfile.open(site[0] / "model.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "model", ".")
    monkeypatch.setenv("TFHUB_CACHE_DIR", str(tmp_path / "hub"))
    monkeypatch.setenv("EPSILON_LAB_MOBILENET", f"{site[1]}/model.tar.gz")
    data = InMemory().compute(FAMILIES["mobilenet"].source(saved()))
    assert data.features == pytest.approx(PIXELS.mean(axis=(1, 2)) / 255, abs=1e-3)


def test_a_folder_that_holds_no_model_is_named(saved, tmp_path, monkeypatch):
    monkeypatch.setenv("EPSILON_LAB_MOBILENET", str(tmp_path))
    with pytest.raises(LabError, match="No feature extractor could be loaded"):
        InMemory().compute(FAMILIES["mobilenet"].source(saved()))


def test_mobilenet_features_tell_real_pictures_apart(saved, shared_data, monkeypatch):
    monkeypatch.setenv("EPSILON_LAB_MOBILENET", str(shared_data / "mobilenet_v2_035_96.weights.h5"))
    sample = np.load(shared_data / "cifar10_sample.npz")
    rows = np.random.default_rng(0).permutation(5000)[:400]
    data = InMemory().compute(
        FAMILIES["mobilenet"].source(saved(images=sample["images"][rows], labels=sample["labels"][rows]))
    )
    vectors = data.features.astype(float)
    centres = np.array([vectors[:250][data.labels[:250] == label].mean(axis=0) for label in range(10)])
    nearest = np.linalg.norm(vectors[250:, None] - centres, axis=2).argmin(axis=1)
    assert np.mean(nearest == data.labels[250:]) > 0.55
