"""Several clients' rows side by side, so that pooling can be rehearsed and measured on one machine."""

import numpy as np

from epsilon_lab.engine.aggregation.release import ClientRows
from epsilon_lab.engine.aggregation.schema import Schema
from epsilon_lab.engine.aggregation.simulation import SCHEMA, Simulation
from epsilon_lab.engine.data.dataset import About
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.records import Array, Record

HELD_OUT_SHARE, MOST_HELD_OUT = 0.3, 10_000


def held_out_size(rows: int) -> int:
    return min(int(HELD_OUT_SHARE * rows), MOST_HELD_OUT)


class Silos(Record):
    """Each client's rows are in random order: first those held out, then those it trains on."""

    about: About
    public: Schema
    unit: str = "row"  # What epsilon protects.
    names: tuple[str, ...]
    sizes: tuple[int, ...]
    simulation: Simulation | None = None  # Stands in for the two arrays.
    features: Array | None = None
    labels: Array | None = None

    def held_out(self, client: int) -> ClientRows:
        return self._rows(client, 0, self.held_out_size(client))

    def training(self, client: int, most: int | None = None) -> ClientRows:
        start = self.held_out_size(client)
        return self._rows(client, start, start + self.training_size(client, most))

    def held_out_size(self, client: int) -> int:
        return held_out_size(self.sizes[client])

    def training_size(self, client: int, most: int | None = None) -> int:
        available = self.sizes[client] - self.held_out_size(client)
        return min(available, most or available)

    def share(self, part: int, parts: int) -> list[int]:
        """The clients of one part of the work. Large and small are dealt out evenly."""
        return np.argsort(self.sizes, kind="stable")[::-1][part::parts].tolist()

    def _rows(self, client: int, start: int, stop: int) -> ClientRows:
        if self.simulation:
            features, labels = self.simulation.rows(client, stop)
            return ClientRows(features[start:], labels[start:])
        assert self.features is not None and self.labels is not None
        first = sum(self.sizes[:client])
        return ClientRows(self.features[first + start : first + stop], self.labels[first + start : first + stop])


class SimulateSilos(Task[Silos]):
    simulation: Simulation = Simulation()

    shareable = True

    def run(self, results: Results) -> Silos:
        about = About(
            title="Simulated clients",
            credit="No real client or person is in this data.",
            simulated=True,
            encoding="Scales and the base rate come from a declared public schema.",
        )
        names = tuple(f"Client {number + 1}" for number in range(self.simulation.clients))
        return Silos(about=about, public=SCHEMA, names=names, sizes=self.simulation.sizes(), simulation=self.simulation)
