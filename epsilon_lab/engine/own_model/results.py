"""What an audit of a user's own model found. Saved from Python, it is also a file that the dashboard opens."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

import numpy as np
from pydantic import Field

from epsilon_lab.engine.attacks.direct import Models
from epsilon_lab.engine.attacks.limits import judge
from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.attacks.serving import servings
from epsilon_lab.engine.data.dataset import About
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.measures.gauges import measure_for
from epsilon_lab.engine.privacy.plan import USUAL_DELTA, Claim
from epsilon_lab.engine.privacy.trade_off import TradeOff, least_epsilon
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.remedies.results import ClassWorth, Kind, Remedy, Worth, worth_of
from epsilon_lab.engine.training.utility import AmountUtility, ClassUtility

# Of `attack --json`. They describe training that was done here, so they are null for a user's own model.
_NOT_KNOWN = ("settings", "epsilon", "epsilon_spent", "delta", "noise_multiplier", "advantage_ceiling")


class Claimed(Record):
    """A guarantee that someone else gives for the model. An audit can refute it, but never prove it."""

    epsilon: float = Field(title="The claimed epsilon", gt=0, le=1000, allow_inf_nan=False)
    delta: float = Field(title="The claimed delta", ge=0, le=0.1, allow_inf_nan=False)

    @staticmethod
    def given(epsilon: float | None, delta: float | None) -> "Claimed | None":
        if epsilon is None and delta is not None:
            raise InputError("A claimed delta needs a claimed epsilon.")
        return (
            None
            if epsilon is None
            else Claimed.from_user(epsilon=epsilon, delta=USUAL_DELTA if delta is None else delta)
        )

    @property
    def curve(self) -> TradeOff:
        return TradeOff(guarantees=((self.epsilon, self.delta),))

    @property
    def ceiling(self) -> float:
        return Claim(epsilon_spent=self.epsilon, delta=self.delta).advantage_ceiling


class CheckedClaim(Claimed):
    advantage_ceiling: float  # If it were true.
    least_epsilon: float  # That the attacks show, with 95% confidence.
    refuted: bool


class Source(Record):
    """The data and the model, as far as they are known."""

    data: About
    model: str = "Your model"
    label: str = ""  # The name of what it predicts.
    fingerprint: str
    rows: int
    people: int | None
    train_size: int  # In people. Where there are more than are held out, only as many of them are attacked.
    computed_in_python: datetime | None = None

    @property
    def title(self) -> str:
        return f"{self.model} on {self.data.title}" if self.computed_in_python else self.data.title


class Audit(Record):
    format: Literal["epsilon-lab-audit"] = "epsilon-lab-audit"
    version: Literal[1] = 1
    source: Source
    classes: tuple[str, ...]  # Empty if it predicts an amount.
    bands: tuple[str, ...] | None = None
    labels_only: bool
    worth: Worth
    member_accuracy: float | None
    non_member_accuracy: float | None
    leakage: Leakage
    other_columns: tuple[str, ...] = ()  # Those that rows could be grouped by.
    notes: tuple[str, ...] = ()
    claimed: Claimed | None = None
    remedies: tuple[Remedy, ...] = ()

    @classmethod
    def of(cls, models: Models, source: Source, notes: Sequence[str] = (), **fields: Any) -> "Audit":
        leakage, worth = models.attack(), _worth(models, models)
        group, of_classes = leakage.terms.group, isinstance(worth, ClassWorth)
        left_out = f"{leakage.uncompared:.1%} of members are left out, since no held-out row is of their {group}."
        return cls(
            source=source,
            classes=models.label_groups if of_classes else (),
            bands=None if of_classes else models.label_groups,
            labels_only=models.labels_only,
            worth=worth,
            member_accuracy=worth.on_training if of_classes else None,
            non_member_accuracy=worth.held_out.value if of_classes else None,
            leakage=leakage,
            notes=(*notes, left_out) if leakage.uncompared else tuple(notes),
            **fields,
        )

    def as_given(self, file_name: str, claimed: Claimed | None) -> "Audit":
        """With what is known of a file beyond its content. A saved audit keeps its title, and by default its claim."""
        source = self.source
        source = source if source.computed_in_python else source.replace(data=source.data.replace(title=file_name))
        return self.model_copy(update={"source": source, "claimed": claimed or self.claimed})

    @property
    def claim(self) -> CheckedClaim | None:
        if self.claimed is None:
            return None
        reached = zip(self.leakage.surely_reached.fpr, self.leakage.surely_reached.tpr, strict=True)
        least = max((least_epsilon(*rates, self.claimed.delta) for rates in reached), default=0.0)
        found = {"advantage_ceiling": self.claimed.ceiling, "least_epsilon": least}
        return CheckedClaim(**dict(self.claimed), **found, refuted=least > self.claimed.epsilon)

    def as_fields(self, limit: float | None) -> dict[str, Any]:
        """For JSON: the keys of `attack --json`, and its own."""
        about = self.source.data
        return {
            **dict.fromkeys((*_NOT_KNOWN, *(AmountUtility if self.bands else ClassUtility).model_fields)),
            **dict(self.source),
            "person": about.person_column,
            "inputs": about.inputs,
            **self.worth.model_dump(exclude={"kept"}),
            **self.model_dump(exclude={"format", "version", "source", "worth", "leakage", "claimed", "remedies"}),
            **self.leakage.as_fields(),
            **judge(limit or 0, self.leakage).as_fields(limit),
            "claim": self.claim,
            "remedies": [each.as_fields(limit) for each in self.remedies],
        }

    def as_remedy(self) -> Remedy:
        return Remedy(kind="current", change=self.source.model, worth=self.worth, leakage=self.leakage.without_curves())


def try_remedy(kind: Kind, change: str, tried: Models, current: Models, **guarantee: float) -> Remedy:
    worth = _worth(tried, current)
    return Remedy(kind=kind, change=change, worth=worth, leakage=tried.attack().without_curves(), **guarantee)


def giving_out_less(current: Models) -> list[Remedy]:
    """The remedies that need no training."""
    forms = () if current.labels_only else servings(current.bands).items()
    return [try_remedy(form, change, current.serving(form), current) for form, change in forms]


def _worth(tried: Models, current: Models) -> Worth:
    measure = measure_for(np.bincount(current.target.labels).tolist(), amount=bool(current.bands))
    return worth_of(tried.target, current.target, measure, current.label_groups)
