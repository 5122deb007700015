"""The Purchase recipe, in which a customer's label is their k-means cluster, and a simulation of its customers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.data.dataset import About, Dataset
from epsilon_lab.engine.jobs.task import Results, Task

USUAL_ROWS = 40_000
ITEMS = 600
FACTORS = 40
KMEANS_ROUNDS = 20
MOST_ROWS_TO_CLUSTER = 20_000
BLOCK_ROWS = 1000
BITS_NEED_NO_FITTING = "The features are yes-or-no values used as they are, so nothing is fitted on the rows."


def bits_dataset(about: About, bits: NDArray[np.uint8], labels: NDArray[Any]) -> Dataset:
    names, codes = np.unique(labels, return_inverse=True)
    return Dataset(
        about=about,
        classes=tuple(map(str, names)),
        labels=codes.astype(np.int32),
        features=bits,
        feature_norm=float(np.sqrt(bits.shape[1])),
    )


def cluster_labels(bits: NDArray[np.uint8], reference: NDArray[np.uint8], clusters: int) -> NDArray[np.intp]:
    """Each row's nearest centre, numbered from 1, where the centres are k-means of the reference rows alone.

    Centres are rounded to 256ths. That makes every sum exact, so the labels do not depend on the number of threads,
    as those of scikit-learn's k-means can.
    """
    points = reference[:MOST_ROWS_TO_CLUSTER].astype(np.float32)
    # Starting from single rows leaves many clusters with that row alone, so start from a random partition.
    nearest = np.random.default_rng(0).permutation(len(points)) % clusters
    centres = np.zeros((clusters, points.shape[1]), np.float32)
    for _ in range(KMEANS_ROUNDS):
        for cluster in np.unique(nearest):
            members = reference[: len(points)][nearest == cluster]
            centres[cluster] = np.round(256 * (members.sum(axis=0, dtype=np.uint16) / len(members))) / 256
        nearest = _nearest(points, centres)
    blocks = range(0, len(bits), BLOCK_ROWS)
    return 1 + np.concatenate([_nearest(bits[start : start + BLOCK_ROWS], centres) for start in blocks])


def _nearest(points: NDArray[Any], centres: NDArray[np.float32]) -> NDArray[np.intp]:
    return np.argmax(points @ centres.T - np.square(centres, dtype=np.float64).sum(axis=1) / 2, axis=1)


def simulate_customers(rows: int) -> NDArray[np.uint8]:
    """Customers with a few strong tastes and many weak ones, and items from rare to common."""
    random = np.random.default_rng(0)
    strengths = np.arange(1, FACTORS + 1)[:, None] ** -0.35
    loadings = (strengths * random.normal(0, 0.55, (FACTORS, ITEMS))).astype(np.float32)
    offsets = random.normal(-1, 1.4, ITEMS).astype(np.float32)
    bits = np.empty((rows, ITEMS), np.uint8)
    for start in range(0, rows, BLOCK_ROWS):
        block = bits[start : start + BLOCK_ROWS]
        log_odds = random.standard_normal((len(block), FACTORS), np.float32) @ loadings + offsets
        block[:] = random.random(block.shape, np.float32) * (1 + np.exp(-log_odds)) < 1
    return bits


class SimulatePurchase(Task[Dataset]):
    classes: int
    rows: int = USUAL_ROWS

    def run(self, results: Results) -> Dataset:
        bits = simulate_customers(self.rows)
        size = "Small " if self.rows < USUAL_ROWS else ""
        about = About(
            title=f"{size}Purchase-{self.classes} (simulated)",
            credit="Simulated shoppers. No real person is in this data.",
            simulated=True,
            encoding=BITS_NEED_NO_FITTING,
        )
        return bits_dataset(about, bits, cluster_labels(bits, bits, self.classes))

    def seconds(self) -> float:
        return 0.6 + self.classes / 100
