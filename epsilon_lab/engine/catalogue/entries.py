"""The data sets that have a name. Importing this module makes every task behind them known."""

from collections.abc import Callable
from dataclasses import dataclass

from epsilon_lab.engine.catalogue import patients, published
from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.data.downloads import Published
from epsilon_lab.engine.data.features import original
from epsilon_lab.engine.data.images import CIFAR, Cifar
from epsilon_lab.engine.data.purchase import SimulatePurchase
from epsilon_lab.engine.jobs.task import Task


@dataclass(frozen=True)
class Entry:
    title: str
    build: Callable[[str], Task[Dataset]]  # From the version of `files`.
    files: tuple[Published, ...] = ()
    images: bool = False

    @property
    def source(self) -> Task[Dataset]:
        """Built at each use, so that its key follows the files behind it."""
        return self.build("+".join(file.version() for file in self.files))

    @property
    def at_hand(self) -> bool:
        """Whether it can be used without a download."""
        return all(file.at_hand() for file in self.files)


DEFAULT = "purchase10-sim"
CATALOGUE: dict[str, Entry] = {
    "purchase10-sim": Entry("Purchase-10 (simulated)", lambda _: SimulatePurchase(classes=10)),
    "purchase100-sim": Entry("Purchase-100 (simulated)", lambda _: SimulatePurchase(classes=100)),
    "patients-sim": Entry(patients.TITLE, lambda _: patients.SimulatePatients()),
    "digits": Entry("Handwritten digits", lambda _: published.Digits()),
    "location": Entry("Location", lambda version: published.Location(version=version), (published.LOCATION,)),
    "adult": Entry(
        "Adult", lambda version: published.Adult(version=version), (published.ADULT_TRAIN, published.ADULT_TEST)
    ),
    "purchase10": Entry(
        "Purchase-10",
        lambda version: published.Purchase10(source=published.Purchase100(version=version)),
        (published.PURCHASE,),
    ),
    "purchase100": Entry("Purchase-100", lambda version: published.Purchase100(version=version), (published.PURCHASE,)),
    "cifar10": Entry("CIFAR-10", lambda version: Cifar(classes=10, version=version), (CIFAR[10],), images=True),
    "cifar100": Entry("CIFAR-100", lambda version: Cifar(classes=100, version=version), (CIFAR[100],), images=True),
}


def is_catalogued(source: Task[Dataset]) -> bool:
    return any(entry.source == original(source) for entry in CATALOGUE.values())
