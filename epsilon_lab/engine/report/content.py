"""The report that a privacy officer signs. The HTML is rendered from this record alone, so the JSON holds the same."""

from datetime import datetime
from typing import Any, Literal

from epsilon_lab.engine.attacks.results import Extent, Leakage
from epsilon_lab.engine.canary.results import CanaryResult
from epsilon_lab.engine.data.dataset import About
from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.decision.results import Accept, Confirmation, Limits, MoreRows, Outcome
from epsilon_lab.engine.ledger.entries import Cap
from epsilon_lab.engine.privacy.composition import Total
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.report import words
from epsilon_lab.engine.report.approval import Approval
from epsilon_lab.engine.report.groups import ColumnCosts
from epsilon_lab.engine.report.scope import Check
from epsilon_lab.engine.report.summary import Summary
from epsilon_lab.engine.training.recipes import Recipe
from epsilon_lab.engine.training.utility import Utility


class Decision(Record):
    outcome: Outcome | Literal["in doubt"] | None  # None if no limits were set.
    epsilon: float | None  # Recommended.
    accept: Accept  # The least evidence on leakage that the user chose to act on.
    groups: tuple[str, ...]  # Columns whose groups were tested for leaks.
    limits: Limits | None
    headline: str
    grounds: tuple[str, ...]
    cautions: tuple[str, ...]
    remedies: tuple[str, ...]
    confirmations: tuple[Confirmation, ...]
    more_rows: MoreRows | None
    in_doubt: bool  # The canary audit or an attack contradicts the guarantee.


class Data(Record):
    about: About
    fingerprint: str
    file_hash: str | None  # The first half of a table's SHA-256.
    description: Description | None  # Of a table: all that is taken as public.
    label: str | None
    rows: int
    people: int | None
    classes: int  # 0 for an amount.
    unit_of_privacy: str


class Guarantee(Record):
    epsilon: float
    budget: Budget
    clip: float
    noise_deviation: float
    meaning: str
    replacing: Total  # Where one person is swapped for another, not added or removed.
    together: Total  # Of all the planned models.
    accountant: str = "Privacy loss distribution (PLD), from the dp-accounting library"
    sampler: str = "Poisson: each step takes everyone independently, with the same probability"
    randomness: str = "A cryptographic stream keyed by the operating system. The key is not kept."


class Spending(Record):
    """The ledger on these people."""

    entries: tuple[dict[str, Any], ...]  # As the command `ledger` gives them.
    spent: Total
    with_planned: Total  # Once all the planned models exist.
    cap: Cap


class Tried(Record):
    role: str
    epsilon: float | None
    differences: tuple[str, ...]  # From the settings that the user began with.
    fingerprint: str
    training: Recipe
    accuracy: Interval | None = None
    mean_absolute_error: Interval | None = None
    kept: Interval | None
    ceiling: float | None
    advantage: Interval | None
    attack: Extent | None


class Report(Record):
    format: Literal["epsilon-lab-report"] = "epsilon-lab-report"
    version: Literal[1] = 1
    created: datetime
    purpose: str
    reviewer: str
    recipients: str
    decision: Decision
    summary: Summary
    approval: Approval
    data: Data
    training: Recipe
    stand_ins: str  # Says so where smaller models were measured in its place.
    guarantee: Guarantee | None
    not_covered: tuple[str, ...]
    utility: Utility
    by_group: tuple[ColumnCosts, ...]
    leakage: Leakage
    leakage_without_dp: Leakage | None  # Of the same kind of model. None if this one has no DP.
    checks: tuple[Check, ...]
    ledger: Spending | None
    assumptions: dict[str, str]
    not_run: dict[str, str]
    canary: CanaryResult | None
    tried: tuple[Tried, ...]
    versions: dict[str, str]
    command: str
    train_command: str | None
    notice: str = words.NOTICE
