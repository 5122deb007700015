"""A release is the only thing that crosses from one client to another."""

import hashlib
from itertools import chain
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, model_validator

from epsilon_lab.engine.aggregation.curves import Curves
from epsilon_lab.engine.aggregation.schema import Finite, Schema
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.bolt_on import BoltOn
from epsilon_lab.engine.privacy.logistic import Labels, logit
from epsilon_lab.engine.privacy.norm_noise import ball_noise
from epsilon_lab.engine.privacy.objective import ObjectivePerturbation
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.training.settings import Epsilon

PureMechanism = Literal["objective-box", "objective", "bolt-on"]
Mechanism = Literal["gaussian", "objective-box", "objective", "bolt-on"]
MECHANISM_TITLES: dict[Mechanism, str] = {
    "gaussian": "Table model, Gaussian noise",
    "objective-box": "Objective perturbation, box noise",
    "objective": "Objective perturbation",
    "bolt-on": "Bolt-On",
}
_MOST_EDGES = 200
BASE_RATE_SHARE = 0.1  # Of a pure release's epsilon, where the schema declares no base rate.


class ClientRows(NamedTuple):
    """Some of one client's rows, encoded by the schema. A missing number is NaN."""

    features: Floats
    labels: Labels

    def take(self, rows: NDArray[Any] | slice) -> "ClientRows":
        return ClientRows(self.features[rows], self.labels[rows])

    def shuffled(self, seed: int) -> "ClientRows":
        return self.take(np.random.default_rng(seed).permutation(len(self.labels)))


class Privacy(Record):
    epsilon: Epsilon
    mechanism: Mechanism = "gaussian"
    delta: float | None = Field(default=None, ge=1e-12, le=1e-3)  # None leaves it to the noisy number of people.

    @model_validator(mode="after")
    def _delta_applies(self) -> Self:
        if self.delta and self.mechanism != "gaussian":
            raise ValueError(f"The mechanism {self.mechanism} has no delta. Leave it out.")
        return self


class PureRelease(Record):
    """A logistic regression. Epsilon holds with delta 0 when one row is replaced, and `rows` is public."""

    model_config = ConfigDict(title="release", validate_by_name=True, serialize_by_alias=True)

    version: Literal[1] = 1
    mechanism: PureMechanism
    epsilon: Epsilon
    rows: int = Field(ge=1, le=10**12)
    l2: float = Field(ge=1e-12, le=1e12)
    noise_scale: float = Field(gt=0, le=1e12)
    public: Schema = Field(alias="schema")
    weights: tuple[Finite, ...]

    @model_validator(mode="after")
    def _fits_schema(self) -> Self:
        if len(self.weights) != self.public.width + 1:
            raise ValueError(f"It has {len(self.weights)} weights where its schema needs {self.public.width + 1}.")
        if max(map(abs, self.weights)) > 1e9:
            raise ValueError("Its weights are larger than any mechanism makes them.")
        if self.public.base_rate is None:
            raise ValueError("Its schema has no base rate.")
        return self

    @property
    def delta(self) -> float:
        return 0.0

    @property
    def base_rate(self) -> float:
        assert self.public.base_rate is not None
        return self.public.base_rate


class GaussianRelease(Record):
    """A curve for each column. Epsilon and delta hold when one person is added or removed, and `rows` has noise."""

    model_config = ConfigDict(title="release", validate_by_name=True, serialize_by_alias=True)

    version: Literal[2] = 2
    mechanism: Literal["gaussian"] = "gaussian"
    epsilon: Epsilon
    delta: float = Field(gt=0, lt=1)
    rows: int = Field(ge=1, le=10**12)
    public: Schema = Field(alias="schema")
    curves: Curves

    @model_validator(mode="after")
    def _fits_schema(self) -> Self:
        self.curves.require(self.public)
        if any(len(curve.edges) > _MOST_EDGES for curve in self.curves.numbers):
            raise ValueError("Its curves have more bins than any release does.")
        return self


Release = PureRelease | GaussianRelease


class Made(NamedTuple):
    release: Release
    budget: Budget | None  # Of a Gaussian release, for the ledger.


def in_box(mechanism: Mechanism) -> bool:
    return mechanism == "objective-box"


def make_release(own: ClientRows, schema: Schema, privacy: Privacy, stream: SecureStream | None = None) -> Made:
    """`own` holds one row of each person."""
    stream = stream or SecureStream()
    if privacy.mechanism != "gaussian":
        return Made(_pure_release(own, schema, privacy.epsilon, privacy.mechanism, stream), None)

    from epsilon_lab.engine.aggregation.gaussian import learn_curves

    curves, people, budget = learn_curves(*own, schema, privacy.epsilon, privacy.delta, stream)
    release = GaussianRelease(epsilon=privacy.epsilon, delta=budget.delta, rows=people, schema=schema, curves=curves)
    return Made(release, budget)


def digest(release: Release) -> str:
    """By which the ledger knows it."""
    if isinstance(release, PureRelease):
        return hashlib.sha256(np.array(release.weights, "<f8").tobytes()).hexdigest()[:32]
    effects = chain(*(curve.effects for curve in release.curves.numbers), *release.curves.categories)
    return hashlib.sha256(np.fromiter(effects, "<f8").tobytes()).hexdigest()[:32]


def _pure_release(
    own: ClientRows, schema: Schema, epsilon: float, mechanism: PureMechanism, stream: SecureStream
) -> PureRelease:
    count, remaining, base_rate = len(own.labels), epsilon, schema.base_rate
    if base_rate is None:
        base_rate = private_base_rate(own.labels, BASE_RATE_SHARE * epsilon, stream)
        remaining = (1 - BASE_RATE_SHARE) * epsilon
    box, shape = in_box(mechanism), (count, schema.width + 1, remaining)
    plan = BoltOn.plan(*shape) if mechanism == "bolt-on" else ObjectivePerturbation.plan(*shape, box=box)
    weights = plan.train(schema.bounded(own.features, box=box), own.labels, logit(base_rate), stream)
    return PureRelease(
        mechanism=mechanism,
        epsilon=epsilon,
        rows=count,
        l2=plan.l2,
        noise_scale=plan.noise_scale,
        schema=schema.replace(base_rate=base_rate),
        weights=tuple(weights.tolist()),
    )


def private_base_rate(labels: Labels, epsilon: float, stream: SecureStream) -> float:
    """The Laplace mechanism, kept one noise scale away from 0 and 1, where the logit would be wild."""
    scale = 1 / (len(labels) * epsilon)
    margin = min(0.5, max(scale, 1e-4))
    return float(np.clip(labels.mean() + ball_noise(1, scale, stream)[0], margin, 1 - margin))
