"""Labelled images: CIFAR, and any .npz with the arrays `images` and `labels`."""

import contextlib
import math
import sys
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.data.dataset import About, Dataset
from epsilon_lab.engine.data.downloads import Published
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.files import trying_to
from epsilon_lab.engine.jobs.task import Results, Task

LARGEST_BYTES = 2 << 30
MOST_CLASSES = 1000
SMALLEST_SIDE = 8
_PIXELS_NEED_NO_FITTING = "Pixels are scaled by their fixed range, so nothing is fitted on the images."

_KERAS = "https://storage.googleapis.com/tensorflow/tf-keras-datasets"
CIFAR = {
    classes: Published(
        name=f"cifar-{classes}-python.tar.gz",
        url=f"{_KERAS}/cifar-{classes}-python.tar.gz",
        sha256=sha256,
        other_names=(f"cifar{classes}.npz",),
    )
    for classes, sha256 in [
        (10, "6d958be074577803d12ecdefd02955f39262c83c16fe9348329d7fe0b5c001ce"),
        (100, "85cd44d02ba6437773c5bbd22e183051d648de2e7d6b014e1ef29b855ba677a7"),
    ]
}
_KERAS_FOLDERS = {10: "cifar-10-batches-py-target", 100: "cifar-100-python-target"}
_CIFAR_CLASSES = {
    10: "airplane automobile bird cat deer dog frog horse ship truck",
    100: """apple aquarium_fish baby bear beaver bed bee beetle bicycle bottle bowl boy bridge bus butterfly camel can
    castle caterpillar cattle chair chimpanzee clock cloud cockroach couch crab crocodile cup dinosaur dolphin elephant
    flatfish forest fox girl hamster house kangaroo keyboard lamp lawn_mower leopard lion lizard lobster man maple_tree
    motorcycle mountain mouse mushroom oak_tree orange orchid otter palm_tree pear pickup_truck pine_tree plain plate
    poppy porcupine possum rabbit raccoon ray road rocket rose sea seal shark shrew skunk skyscraper snail snake spider
    squirrel streetcar sunflower sweet_pepper table tank telephone television tiger tractor train trout tulip turtle
    wardrobe whale willow_tree wolf woman worm""",
}


class Cifar(Task[Dataset]):
    classes: Literal[10, 100]
    version: str

    local = True

    def run(self, results: Results) -> Dataset:
        about = About(title=f"CIFAR-{self.classes}", credit="A. Krizhevsky 2009.", encoding=_PIXELS_NEED_NO_FITTING)
        path = CIFAR[self.classes].fetch()
        arrays = _read_arrays(path) if path.suffix == ".npz" else self._through_keras(path)
        return _image_dataset(about, **{"class_names": np.array(_CIFAR_CLASSES[self.classes].split()), **arrays})

    def seconds(self) -> float:
        return 3.0

    def _through_keras(self, archive: Path) -> dict[str, NDArray[Any]]:
        """The published archive holds pickles, so Keras opens it only if it is that archive to the byte."""
        import keras

        with contextlib.redirect_stdout(sys.stderr):
            try:
                # With the archive in its cache under this name, Keras downloads nothing.
                folder, sha256 = _KERAS_FOLDERS[self.classes], CIFAR[self.classes].sha256
                keras.utils.get_file(folder, archive.as_uri(), file_hash=sha256, extract=True)
            except ValueError as error:
                raise InputError(f"{archive} does not match its published checksum. Replace or delete it.") from error
            train, test = getattr(keras.datasets, f"cifar{self.classes}").load_data()
        return {"images": np.concatenate([train[0], test[0]]), "labels": np.concatenate([train[1], test[1]])}


def image_file_dataset(path: Path) -> Dataset:
    return _image_dataset(About(title=path.name, encoding=_PIXELS_NEED_NO_FITTING), **_read_arrays(path))


def pixels_in(file: IO[bytes]) -> NDArray[np.uint8]:
    """Of an .npz that needs no labels."""
    return _as_bytes(_as_colour(_arrays_in(file, "The file", ("images",))["images"]))


def _read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with trying_to("read", path), path.open("rb") as file:
        return _arrays_in(file, path.name, ("images", "labels"))


def _arrays_in(file: IO[bytes], title: str, needed: tuple[str, ...]) -> dict[str, NDArray[Any]]:
    try:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
            if missing := [name for name in needed if name not in arrays]:
                raise InputError(f"{title} has no array named {missing[0]}. It holds: {', '.join(arrays)[:200]}.")
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > LARGEST_BYTES:
                raise InputError(f"{title} unpacks to more than {LARGEST_BYTES >> 30} GB. Use fewer images.")
            return {name: np.asarray(arrays[name]) for name in (*needed, "class_names") if name in arrays}
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, MemoryError) as error:
        raise InputError(
            f"{title} is not a readable .npz file. Save plain arrays of numbers or text with numpy.savez."
        ) from error


def _image_dataset(
    about: About, images: NDArray[Any], labels: NDArray[Any], class_names: NDArray[Any] | None = None
) -> Dataset:
    pixels = _as_bytes(_as_colour(images))
    if labels.shape not in ((len(pixels),), (len(pixels), 1)):
        raise InputError(f"The labels have shape {labels.shape}: give one label for each of {len(pixels):,} images.")
    if labels.dtype.kind == "f":
        if not np.isfinite(labels).all() or (labels % 1).any():
            raise InputError("Labels must be whole numbers or text, with none missing.")
        labels = labels.astype(np.int64)
    values, codes = np.unique(labels.ravel(), return_inverse=True)
    if not 2 <= len(values) <= MOST_CLASSES:
        raise InputError(f"The labels must name 2 to {MOST_CLASSES:,} classes, and they name {len(values):,}.")
    if class_names is not None and values.dtype.kind in "iu":
        if class_names.ndim != 1 or values[0] < 0 or values[-1] >= len(class_names):
            raise InputError(f"With {class_names.size} class names, labels must run from 0 to {class_names.size - 1}.")
        values = class_names[values]
    names = tuple(value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in values)
    return Dataset(about=about, classes=names, labels=codes.astype(np.int32), features=pixels)


def _as_colour(images: NDArray[Any]) -> NDArray[Any]:
    """[rows, height, width, 3] from grey, channels-first or transparent images."""
    shape = images.shape
    if images.ndim == 3:
        images = images[..., None]
    elif images.ndim == 4 and shape[1] in (1, 3, 4):
        images = np.moveaxis(images, 1, -1)
    if images.ndim != 4 or images.shape[3] not in (1, 3, 4) or min(images.shape[1:3]) < SMALLEST_SIDE or not shape[0]:
        raise InputError(
            f"The images have shape {shape}. It should be (images, height, width) or (images, height, width, 3), "
            f"with sides of at least {SMALLEST_SIDE} pixels."
        )
    return np.broadcast_to(images[..., :3], (*images.shape[:3], 3))


def _as_bytes(images: NDArray[Any]) -> NDArray[np.uint8]:
    if images.dtype == np.uint8:
        return np.ascontiguousarray(images)
    low, high = (float(images.min()), float(images.max())) if images.dtype.kind in "biuf" else (math.nan, math.nan)
    if not 0 <= low <= high <= 255:
        raise InputError(f"Pixels must run from 0 to 255 or from 0 to 1, and these run from {low:g} to {high:g}.")
    # Between "none" and "most" lies a refusal, so no one image decides how the others are scaled.
    bright = np.flatnonzero(images.max(axis=(1, 2, 3)) > 1)
    if 0 < len(bright) <= len(images) / 2:
        raise InputError(
            f"Most images run from 0 to 1, but image {bright[0] + 1:,} has a pixel above 1. Clip the pixels to 1, or "
            "save them from 0 to 255 as uint8."
        )
    scaled = images * np.float32(1 if len(bright) else 255)
    return np.ascontiguousarray(np.rint(scaled, out=scaled), np.uint8)
