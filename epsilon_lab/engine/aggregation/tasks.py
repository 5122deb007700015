"""A comparison as tasks. Clients are dealt into parts, so that every core has work."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic

import numpy as np
from pydantic import Field

from epsilon_lab.engine.aggregation.model import PooledModel
from epsilon_lab.engine.aggregation.release import ClientRows, Mechanism, Privacy, Release, make_release
from epsilon_lab.engine.aggregation.results import TITLES, ClientResult, Comparison, Score
from epsilon_lab.engine.aggregation.silos import Silos
from epsilon_lab.engine.aggregation.target import Target
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.jobs.task import DerivedTask, R, Results, Task
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.training.settings import Epsilon

PARTS = 4
GROUPS = 2 * PARTS  # Of clients, for the model without DP. Each part holds whole groups.
FEWEST_COLD_ROWS = 10
USUAL_COLD_ROWS = {"simulated": 300, "shoppers": 100, "table": 300}
POOLING_EPSILONS = (0.01, 0.1, 1.0, 10.0)
MOST_RECEIVERS = 9  # A release's worth is measured at so many other clients, so the cost grows only as clients do.
_POOLED_ROWS = 200_000


class Releases(Record):
    by_client: dict[int, Release]


class ClientModels(Record):
    by_client: dict[int, PooledModel]


class ClientScores(Record):
    by_client: dict[int, dict[str, Score]]
    given: tuple[tuple[int, Interval], ...] = ()  # A client, and what its release added for one of these.


class _OnSilos(DerivedTask[R], Generic[R]):
    """Its source is a `Task[Silos]`."""

    method_version = 2

    def seconds(self) -> float:
        return 0.8


class PoolAllRows(_OnSilos[ClientModels]):
    """What silos forbid: for each client in a group, a model without DP of the rows of all clients outside it."""

    group: int

    def run(self, results: Results) -> ClientModels:
        from epsilon_lab.engine.aggregation.learning import Learning

        silos: Silos = results[self.source]
        if not (inside := silos.share(self.group, GROUPS)):
            return ClientModels(by_client={})
        outside = [client for client in range(len(silos.names)) if client not in inside]
        parts = [silos.training(client, _POOLED_ROWS // len(outside)) for client in outside]
        rows = ClientRows(*map(np.concatenate, zip(*parts, strict=True)))
        model = Learning(Target(rows.shuffled(0), silos.public)).model
        return ClientModels(by_client=dict.fromkeys(inside, model))


class _OnPart(_OnSilos[R], Generic[R]):
    part: int

    def clients(self, silos: Silos) -> Iterator[int]:
        clients = silos.share(self.part, PARTS)
        for done, client in enumerate(clients):
            report_progress(done / len(clients))
            yield client


class MakeReleases(_OnPart[Releases]):
    """One release per client, from all its training rows. Cold and warm starts share them."""

    privacy: Privacy
    replicate: int

    def run(self, results: Results) -> Releases:
        silos: Silos = results[self.source]
        made = ((k, make_release(silos.training(k), silos.public, self.privacy)) for k in self.clients(silos))
        return Releases(by_client={client: release for client, (release, _) in made})


class _OnTargets(_OnPart[R], Generic[R]):
    cold_start: int | None

    def targets(self, silos: Silos) -> Iterator[tuple[int, Target, ClientRows]]:
        """The clients whose AUC is defined, each with its held-out rows."""
        from epsilon_lab.engine.aggregation.measuring import measurable

        for client in self.clients(silos):
            if measurable((held_out := silos.held_out(client)).labels):
                yield client, Target(silos.training(client, self.cold_start), silos.public), held_out

    @property
    def own(self) -> "FitOwnModels":
        return FitOwnModels(source=self.source, part=self.part, cold_start=self.cold_start)


class FitOwnModels(_OnTargets[ClientModels]):
    def run(self, results: Results) -> ClientModels:
        from epsilon_lab.engine.aggregation.learning import Learning

        targets = self.targets(results[self.source])
        return ClientModels(by_client={client: Learning(target).model for client, target, _ in targets})


class ScoreControls(_OnTargets[ClientScores]):
    mechanism: Mechanism

    def pooling(self) -> list[PoolAllRows]:
        return [PoolAllRows(source=self.source, group=group) for group in range(self.part, GROUPS, PARTS)]

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.source, self.own, *self.pooling()]

    def run(self, results: Results) -> ClientScores:
        from epsilon_lab.engine.aggregation.learning import logits_from_model
        from epsilon_lab.engine.aggregation.measuring import measure
        from epsilon_lab.engine.aggregation.methods import controls

        silos: Silos = results[self.source]
        pooled = {client: model for task in self.pooling() for client, model in results[task].by_client.items()}
        own, by_client = results[self.own].by_client, {}
        for client, target, (queries, labels) in self.targets(silos):
            scores = controls(target, len(silos.names), self.mechanism, queries)
            scores |= {"own": own[client].logits(queries), "pooled": logits_from_model(target, pooled[client], queries)}
            by_client[client] = measure(scores, scores["own"], labels)
        return ClientScores(by_client=by_client)


class ScoreAggregators(_OnTargets[ClientScores]):
    privacy: Privacy
    replicate: int

    def releasing(self) -> list[MakeReleases]:
        shared = {name: getattr(self, name) for name in MakeReleases.model_fields}
        return [MakeReleases(**{**shared, "part": part}) for part in range(PARTS)]

    def releases(self, results: Results) -> list[Release]:
        by_client = {client: each for task in self.releasing() for client, each in results[task].by_client.items()}
        return [by_client[client] for client in range(len(by_client))]

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.source, self.own, *self.releasing()]

    def run(self, results: Results) -> ClientScores:
        from epsilon_lab.engine.aggregation.learning import Learning
        from epsilon_lab.engine.aggregation.measuring import measure, worth
        from epsilon_lab.engine.aggregation.methods import stacks

        silos: Silos = results[self.source]
        releases, own_models = self.releases(results), results[self.own].by_client
        by_client, given = {}, []
        for client, target, held_out in self.targets(silos):
            own, *others = releases[client:] + releases[:client]
            if len(target.training.labels) < silos.training_size(client):
                own = make_release(target.training, silos.public, self.privacy).release
            learning, alone = Learning(target, others), own_models[client].logits(held_out.features)
            scores = stacks(target, own, others, held_out.features)
            scores["recommended"] = learning.model.logits(held_out.features)
            by_client[client] = measure(scores, alone, held_out.labels)
            added = worth(learning, range(len(others))[:MOST_RECEIVERS], scores["recommended"], alone, held_out)
            given += [((client + 1 + at) % len(releases), gain) for at, gain in enumerate(added)]
        return ClientScores(by_client=by_client, given=tuple(given))


class ComparePooling(_OnSilos[Comparison]):
    """Each client in turn is the target, while the others release from all their training rows."""

    epsilon: Epsilon
    mechanism: Mechanism = "gaussian"
    delta: float | None = None
    # None is a warm start.
    cold_start: int | None = Field(default=None, title="A new client's rows", ge=FEWEST_COLD_ROWS)
    replicate: int = Field(default=0, ge=0)  # Another number asks for fresh noise.

    shareable = True

    def aggregating(self) -> list[ScoreAggregators]:
        privacy = Privacy.from_user(epsilon=self.epsilon, mechanism=self.mechanism, delta=self.delta)
        shared: dict[str, Any] = {"source": self.source, "cold_start": self.cold_start, "replicate": self.replicate}
        return [ScoreAggregators(**shared, part=part, privacy=privacy) for part in range(PARTS)]

    def scoring(self) -> list[Task[ClientScores]]:
        shared: dict[str, Any] = {"source": self.source, "cold_start": self.cold_start, "mechanism": self.mechanism}
        return [*self.aggregating(), *(ScoreControls(**shared, part=part) for part in range(PARTS))]

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return [self.source, *self.aggregating()[0].releasing(), *self.scoring()]

    def seconds(self) -> float:
        return 0.1

    def run(self, results: Results) -> Comparison:
        from epsilon_lab.engine.aggregation.measuring import difference, mean_of

        silos: Silos = results[self.source]
        scores: dict[int, dict[str, Score]] = {}
        given: dict[int, list[Interval]] = {}
        for found in map(results.__getitem__, self.scoring()):
            for client, some in found.by_client.items():
                scores.setdefault(client, {}).update(some)
            for client, gain in found.given:
                given.setdefault(client, []).append(gain)
        if not scores:
            raise InputError("No client's held-out rows have both classes, so no AUC can be measured. Add more rows.")
        defined = scores.values()
        return Comparison(
            about=silos.about,
            unit=silos.unit,
            epsilon=self.epsilon,
            delta=max(release.delta for release in self.aggregating()[0].releases(results)),
            mechanism=self.mechanism,
            cold_start=self.cold_start,
            clients=tuple(
                ClientResult(
                    name=name,
                    rows=silos.sizes[client],
                    training_rows=silos.training_size(client, self.cold_start),
                    held_out_rows=silos.held_out_size(client),
                    scores=scores.get(client, {}),
                    gives=mean_of(given[client]) if client in given else None,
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
