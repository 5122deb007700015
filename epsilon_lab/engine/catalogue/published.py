"""The public tables of the catalogue, read from the files their authors published."""

import tarfile
from pathlib import Path

import numpy as np

from epsilon_lab.engine.data.dataset import About, Dataset
from epsilon_lab.engine.data.downloads import Published
from epsilon_lab.engine.data.purchase import BITS_NEED_NO_FITTING, bits_dataset, cluster_labels
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import DerivedTask, Results, Task

_SHOKRI = "https://github.com/privacytrustlab/datasets/raw/master"
_UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases/adult"
LOCATION = Published(
    name="dataset_location.tgz",
    url=f"{_SHOKRI}/dataset_location.tgz",
    sha256="927203f85a868f8ee17a0ded1dc61699efe602167beabe34fbf45b4b1de94b33",
)
PURCHASE = Published(name="dataset_purchase.tgz", url=f"{_SHOKRI}/dataset_purchase.tgz", sha256=None)
ADULT_TRAIN = Published(
    name="adult.data",
    url=f"{_UCI}/adult.data",
    sha256="5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d",
)
ADULT_TEST = Published(
    name="adult.test",
    url=f"{_UCI}/adult.test",
    sha256="a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05",
)


class Digits(Task[Dataset]):
    def run(self, results: Results) -> Dataset:
        from sklearn.datasets import load_digits

        pixels, labels = load_digits(return_X_y=True)
        about = About(
            title="Handwritten digits",
            credit="E. Alpaydin and C. Kaynak, UCI, as shipped with scikit-learn.",
            encoding="Pixels are divided by their largest possible value, so nothing is fitted on the rows.",
        )
        return Dataset(
            about=about,
            classes=tuple("0123456789"),
            labels=labels.astype(np.int32),
            features=(pixels / 16).astype(np.float32),
            feature_norm=8.0,
        )

    def seconds(self) -> float:
        return 0.5


class PublishedSource(Task[Dataset]):
    version: str  # Of the files it reads, as `Published.version` gives it.

    local = True

    def seconds(self) -> float:
        return 1.0


class Location(PublishedSource):
    def run(self, results: Results) -> Dataset:
        credit = "Shokri et al. 2017, from check-ins collected by D. Yang et al."
        about = About(title="Location", credit=credit, encoding=BITS_NEED_NO_FITTING)
        return _read_bits(about, LOCATION.fetch(), member="bangkok", width=446)


class Purchase100(PublishedSource):
    def run(self, results: Results) -> Dataset:
        credit = "Shokri et al. 2017, from Kaggle's Acquire Valued Shoppers challenge."
        about = About(title="Purchase-100", credit=credit, encoding=BITS_NEED_NO_FITTING)
        return _read_bits(about, PURCHASE.fetch(), member="dataset_purchase", width=600)

    def seconds(self) -> float:
        return 10.0


class Purchase10(DerivedTask[Dataset]):
    """The customers of Purchase-100 in ten clusters."""

    def run(self, results: Results) -> Dataset:
        data: Dataset = results[self.source]
        aside = np.arange(len(data.labels)) % 10 == 0
        about = data.about.replace(
            title="Purchase-10",
            encoding="The ten classes are clusters fitted on a tenth of the customers, whom no model trains on.",
        )
        bits = data.features[~aside]
        return bits_dataset(about, bits, cluster_labels(bits, data.features[aside], 10))

    def seconds(self) -> float:
        return 1.0


class Adult(PublishedSource):
    method_version = 2

    def run(self, results: Results) -> Dataset:
        from epsilon_lab.engine.catalogue.adult import adult_dataset

        return adult_dataset(ADULT_TRAIN.fetch(), ADULT_TEST.fetch())


def _read_bits(about: About, path: Path, *, member: str, width: int) -> Dataset:
    """An archived table whose lines are a label and then bits."""
    problem = f"{path} is not the published {about.title} file. Delete or replace it and try again."
    try:
        with tarfile.open(path) as archive:
            table = np.loadtxt(archive.extractfile(member) or [], np.uint8, delimiter=",", quotechar='"', ndmin=2)
    except (tarfile.TarError, KeyError, ValueError, EOFError, OSError) as error:
        raise InputError(problem) from error
    if table.shape[1] != width + 1 or table[:, 1:].max() > 1:
        raise InputError(problem)
    return bits_dataset(about, np.ascontiguousarray(table[:, 1:]), table[:, 0])
