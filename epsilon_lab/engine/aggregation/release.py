"""A release is the only thing that crosses from one client to another."""

from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from epsilon_lab.engine.aggregation.schema import Finite, Schema
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.privacy.bolt_on import BoltOn
from epsilon_lab.engine.privacy.logistic import Labels, logit
from epsilon_lab.engine.privacy.norm_noise import ball_noise
from epsilon_lab.engine.privacy.objective import ObjectivePerturbation
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.training.settings import Epsilon

Mechanism = Literal["objective-box", "objective", "bolt-on"]
MECHANISM_TITLES: dict[Mechanism, str] = {
    "objective-box": "Objective perturbation, box noise",
    "objective": "Objective perturbation",
    "bolt-on": "Bolt-On",
}
BASE_RATE_SHARE = 0.1  # Of epsilon, where the schema declares no base rate.


class Rows(NamedTuple):
    """Some of one client's rows, encoded by the schema. A missing number is NaN."""

    features: Floats
    labels: Labels


class Privacy(Record):
    epsilon: Epsilon
    mechanism: Mechanism | None = None  # None leaves the choice to the schema.


class Release(Record):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    version: Literal[1] = 1
    mechanism: Mechanism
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
    def base_rate(self) -> float:
        assert self.public.base_rate is not None
        return self.public.base_rate


def in_box(mechanism: Mechanism) -> bool:
    return mechanism == "objective-box"


def usual_mechanism(schema: Schema) -> Mechanism:
    """A box suits numbers with declared centres. Categories and uncentred numbers leave most of it empty."""
    declared = schema.base_rate is not None
    return "objective-box" if declared and 2 * len(schema.numbers) >= schema.width else "objective"


def make_release(
    own: Rows, schema: Schema, epsilon: float, mechanism: Mechanism, stream: SecureStream | None = None
) -> Release:
    """An epsilon-DP logistic regression, where neighbours differ by replacing one row."""
    stream = stream or SecureStream()
    count, remaining, base_rate = len(own.labels), epsilon, schema.base_rate
    if base_rate is None:
        base_rate = private_base_rate(own.labels, BASE_RATE_SHARE * epsilon, stream)
        remaining = (1 - BASE_RATE_SHARE) * epsilon
    box, shape = in_box(mechanism), (count, schema.width + 1, remaining)
    plan = BoltOn.plan(*shape) if mechanism == "bolt-on" else ObjectivePerturbation.plan(*shape, box=box)
    weights = plan.train(schema.bounded(own.features, box=box), own.labels, logit(base_rate), stream)
    return Release(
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
