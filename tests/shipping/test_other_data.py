"""Models of images and of the catalogue's data must see new rows as they saw their own."""

from pathlib import Path

import numpy as np
import pytest

import epsilon_lab
from epsilon_lab import InputError
from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.catalogue.local import PurchaseLog, file_source
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.data.features import original, shippable
from epsilon_lab.engine.data.images import Cifar
from epsilon_lab.engine.data.mobilenet import Weights
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.measures.logits import probabilities
from epsilon_lab.engine.shipping.model_file import parse_model
from epsilon_lab.engine.shipping.training import TrainFinal
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.families import FAMILIES
from epsilon_lab.engine.training.neural import Neural
from epsilon_lab.engine.training.settings import Settings

PIXELS = np.random.default_rng(0).integers(256, size=(620, 14, 14, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    """Random weights stand in for the trainer, and a mean of each row of pixels for MobileNet."""

    def fit(family, recipe, rows, plan, random):
        layers = family.architecture(recipe, fit.card).layers
        shapes = {"matrix": lambda each: (each.outputs, each.inputs), "bias": lambda each: each.outputs}
        drawn = lambda shape: random.public.normal(0, 0.2, shape).astype(np.float32)  # noqa: E731
        return {f"{part}_{at}": drawn(shape(each)) for at, each in enumerate(layers) for part, shape in shapes.items()}

    monkeypatch.setattr(Neural, "fit", fit)
    monkeypatch.setattr(Weights, "load", lambda _: lambda images: images[:, :14].mean(axis=(2, 3)) / 255)


@pytest.fixture
def pictures(tmp_path):
    np.savez("pictures.npz", images=PIXELS, labels=np.arange(620) % 3)
    return file_source(tmp_path / "pictures.npz")


def trained(source, model, results=None):
    results = results or InMemory()
    Neural.fit.card = card = results.compute(Describe(source=source))
    task = TrainFinal.of(Experiment(data=card, settings=Settings(model=model, epochs=1)))
    content = results.compute(task).data.tobytes()
    return epsilon_lab.Model(content), probabilities(parse_model(content, "").fitted.predict(results[source]))


@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if family.images and family.private])
def test_every_family_for_images(pictures, name):
    model, expected = trained(shippable(FAMILIES[name].source(pictures)), name)
    assert expected.std(axis=0).min() > 0.01 and b"pictures" not in model.content
    assert np.allclose(model.predict_proba("pictures.npz"), expected, atol=1e-5)
    assert np.allclose(model.predict_proba(PIXELS[7:9] / 255), expected[7:9], atol=1e-5)
    with pytest.raises(InputError, match="14 × 14 pixels, and these have 10 × 14"):
        model.predict(PIXELS[:2, :10])
    with pytest.raises(InputError, match="Only a model of a table"):
        model.save_onnx("m.onnx")


def test_other_mobilenet_weights_are_noticed(pictures, monkeypatch):
    model, _ = trained(FAMILIES["mobilenet"].source(pictures), "mobilenet")
    monkeypatch.setattr(Weights, "load", lambda _: lambda images: images[:, :14].max(axis=(2, 3)) / 255)
    with pytest.raises(InputError, match="other MobileNet weights"):
        model.predict(PIXELS[:2])


def test_principal_components_leave_only_if_they_are_of_public_images(pictures):
    with pytest.raises(InputError, match="without noise"):
        trained(FAMILIES["pca-mlp"].source(pictures), "pca-mlp")
    results, public = InMemory(), shippable(FAMILIES["pca-mlp"].source(Cifar(classes=10, version="")))
    results.by_key[original(public).key] = results.compute(pictures)
    model, expected = trained(public, "pca-mlp", results)
    found = model.predict_proba(PIXELS)
    assert len(expected) == 517 and np.abs(found[:, None] - expected).max(axis=2).min(axis=0).max() < 1e-5


def test_one_image_changes_no_others_cosines(pictures):
    before = InMemory().compute(shippable(FAMILIES["pca-mlp"].source(pictures))).features
    np.savez("pictures.npz", images=np.concatenate([255 - PIXELS[:1], PIXELS[1:]]), labels=np.arange(620) % 3)
    after = InMemory().compute(shippable(FAMILIES["pca-mlp"].source(file_source(Path(pictures.path))))).features
    assert np.flatnonzero((before != after).any(axis=1)).tolist() == [0]


def test_the_catalogues_features_are_taken_in_their_order():
    results, digits = InMemory(), CATALOGUE["digits"].source
    model, expected = trained(digits, "mlp", results)
    features = results[digits].features
    assert np.allclose(model.predict_proba(features), expected, atol=1e-5)
    with pytest.raises(InputError, match="reads 64 columns"):
        model.predict(features[:, :63])
    with pytest.raises(InputError, match="Data row 2 of “column 1” is empty"):
        model.predict(np.where(np.eye(3, 64, -1), np.nan, features[:3]))


def test_a_log_gives_no_model():
    log = PurchaseLog(path="log.csv", version="0", customer="a", item="b", classes=2, size=1)
    card = InMemory().compute(Describe(source=CATALOGUE["digits"].source)).replace(source=log)
    with pytest.raises(InputError, match="whom epsilon does not cover"):
        TrainFinal.of(Experiment(data=card))
