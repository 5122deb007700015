"""A comparison as tasks. Clients are dealt into parts, so that every core has work."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic

from pydantic import Field

from epsilon_lab.engine.aggregation.methods import aggregators, controls
from epsilon_lab.engine.aggregation.pooled import Pooled, pool
from epsilon_lab.engine.aggregation.release import Mechanism, Release, Rows, make_release, usual_mechanism
from epsilon_lab.engine.aggregation.results import TITLES, ClientResult, Comparison, Score
from epsilon_lab.engine.aggregation.silos import Silos
from epsilon_lab.engine.aggregation.target import Target
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.jobs.task import DerivedTask, R, Results, Task
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.training.settings import Epsilon

PARTS = 4
FEWEST_COLD_ROWS = 10
USUAL_COLD_ROWS = {"simulated": 300, "shoppers": 100, "table": 300}
POOLING_EPSILONS = (0.01, 0.1, 1.0, 10.0)


class Releases(Record):
    by_client: dict[int, Release]


class Scores(Record):
    by_client: dict[int, dict[str, Score]]


class _OnSilos(DerivedTask[R], Generic[R]):
    """Its source is a `Task[Silos]`."""

    def seconds(self) -> float:
        return 0.8


class PoolAllRows(_OnSilos[Pooled]):
    def run(self, results: Results) -> Pooled:
        return pool(results[self.source])


class _OnPart(_OnSilos[R], Generic[R]):
    part: int
    mechanism: Mechanism | None

    def clients(self, silos: Silos) -> Iterator[int]:
        clients = silos.share(self.part, PARTS)
        for done, client in enumerate(clients):
            report_progress(done / len(clients))
            yield client

    def targets(self, silos: Silos, cold_start: int | None) -> Iterator[tuple[int, Target, Rows]]:
        """The clients whose AUC is defined, each with its held-out rows."""
        from epsilon_lab.engine.aggregation.measuring import measurable

        for client in self.clients(silos):
            if measurable((held_out := silos.held_out(client)).labels):
                yield client, Target(silos.training(client, cold_start), silos.public), held_out

    def mechanism_for(self, silos: Silos) -> Mechanism:
        return self.mechanism or usual_mechanism(silos.public)


class MakeReleases(_OnPart[Releases]):
    """One release per client, from all its training rows. Cold and warm starts share them."""

    epsilon: float
    replicate: int

    def run(self, results: Results) -> Releases:
        silos: Silos = results[self.source]
        settings = silos.public, self.epsilon, self.mechanism_for(silos)
        return Releases(by_client={k: make_release(silos.training(k), *settings) for k in self.clients(silos)})


class ScoreControls(_OnPart[Scores]):
    cold_start: int | None

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.source, PoolAllRows(source=self.source)]

    def run(self, results: Results) -> Scores:
        from epsilon_lab.engine.aggregation.measuring import measure

        silos: Silos = results[self.source]
        pooled, by_client = results[PoolAllRows(source=self.source)], {}
        for client, target, (queries, labels) in self.targets(silos, self.cold_start):
            scores = controls(target, len(silos.names), self.mechanism_for(silos), queries)
            scores["pooled"] = pooled.logits(client, target.training, queries)
            by_client[client] = measure(scores, scores["own"], labels)
        return Scores(by_client=by_client)


class ScoreAggregators(_OnPart[Scores]):
    epsilon: float
    replicate: int
    cold_start: int | None

    def releasing(self) -> list[MakeReleases]:
        shared = {name: getattr(self, name) for name in MakeReleases.model_fields}
        return [MakeReleases(**{**shared, "part": part}) for part in range(PARTS)]

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.source, *self.releasing()]

    def run(self, results: Results) -> Scores:
        from epsilon_lab.engine.aggregation.measuring import measure

        silos: Silos = results[self.source]
        releases = {k: release for task in self.releasing() for k, release in results[task].by_client.items()}
        by_client = {}
        for client, target, (queries, labels) in self.targets(silos, self.cold_start):
            own = releases[client]
            if own.rows != len(target.training.labels):
                own = make_release(target.training, silos.public, self.epsilon, own.mechanism)
            scores = aggregators(target, own, [release for k, release in releases.items() if k != client], queries)
            by_client[client] = measure(scores, target.logits(target.own, queries), labels)
        return Scores(by_client=by_client)


class ComparePooling(_OnSilos[Comparison]):
    """Each client in turn is the target, while the others release from all their training rows."""

    epsilon: Epsilon
    mechanism: Mechanism | None = None  # None leaves the choice to the schema.
    # None is a warm start.
    cold_start: int | None = Field(default=None, title="A new client's rows", ge=FEWEST_COLD_ROWS)
    replicate: int = Field(default=0, ge=0)  # Another number asks for fresh noise.

    shareable = True

    def scoring(self) -> list[Task[Scores]]:
        shared: dict[str, Any] = {"source": self.source, "mechanism": self.mechanism, "cold_start": self.cold_start}
        parts = range(PARTS)
        return [
            *(ScoreAggregators(**shared, part=part, epsilon=self.epsilon, replicate=self.replicate) for part in parts),
            *(ScoreControls(**shared, part=part) for part in parts),
        ]

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.source, *self.scoring()]

    def seconds(self) -> float:
        return 0.1

    def run(self, results: Results) -> Comparison:
        from epsilon_lab.engine.aggregation.measuring import difference, mean_of

        silos: Silos = results[self.source]
        scores: dict[int, dict[str, Score]] = {}
        for task in self.scoring():
            for client, some in results[task].by_client.items():
                scores.setdefault(client, {}).update(some)
        if not scores:
            raise InputError("No client's held-out rows have both classes, so no AUC can be measured. Add more rows.")
        defined = scores.values()
        return Comparison(
            about=silos.about,
            unit=silos.unit,
            epsilon=self.epsilon,
            mechanism=self.mechanism or usual_mechanism(silos.public),
            cold_start=self.cold_start,
            clients=tuple(
                ClientResult(
                    name=name,
                    rows=silos.sizes[client],
                    training_rows=silos.training_size(client, self.cold_start),
                    held_out_rows=silos.held_out_size(client),
                    scores=scores.get(client, {}),
                )
                for client, name in enumerate(silos.names)
            ),
            means={
                method: Score(
                    auc=mean_of([client[method].auc for client in defined], lowest=0),
                    gain=mean_of([client[method].gain for client in defined]),
                )
                for method in TITLES
            },
            over_noise=mean_of([difference(client["recommended"], client["noise_stack"]) for client in defined]),
        )
