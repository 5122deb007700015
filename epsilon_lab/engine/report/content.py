"""The report that a privacy officer signs. The HTML is rendered from this record alone, so the JSON holds the same."""

from datetime import datetime
from typing import Literal

from epsilon_lab.engine.attacks.results import Extent, Leakage
from epsilon_lab.engine.canary.results import CanaryResult
from epsilon_lab.engine.data.dataset import About
from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.decision.results import Accept, Confirmation, Limits, MoreRows, Outcome
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.records import Interval, Record
from epsilon_lab.engine.report import words
from epsilon_lab.engine.training.recipes import Recipe
from epsilon_lab.engine.training.utility import Utility

LONGEST_PURPOSE, LONGEST_REVIEWER = 600, 120


class SignOff(Record):
    purpose: str = ""
    reviewer: str = ""

    @classmethod
    def typed(cls, purpose: str, reviewer: str) -> "SignOff":
        for title, text, most in (("purpose", purpose, LONGEST_PURPOSE), ("reviewer", reviewer, LONGEST_REVIEWER)):
            if len(text) > most:
                raise InputError(f"The {title} has {len(text):,} characters. Shorten it to {most:,}.")
        # A shell can pass bytes that are no text.
        purpose, reviewer = (text.encode(errors="replace").decode().strip() for text in (purpose, reviewer))
        return cls(purpose=purpose, reviewer=reviewer)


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
    classes: int
    unit_of_privacy: str


class Guarantee(Record):
    epsilon: float
    budget: Budget
    clip: float
    noise_deviation: float
    meaning: str
    accountant: str = "Privacy loss distribution (PLD), from the dp-accounting library"
    sampler: str = "Poisson: each step takes everyone independently, with the same probability"
    randomness: str = "A cryptographic stream keyed by the operating system. The key is not kept."


class Tried(Record):
    role: str
    epsilon: float | None
    differences: tuple[str, ...]  # From the settings that the user began with.
    fingerprint: str
    training: Recipe
    accuracy: Interval | None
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
    decision: Decision
    data: Data
    training: Recipe
    stand_ins: str  # Says so where smaller models were measured in its place.
    guarantee: Guarantee | None
    not_covered: tuple[str, ...]
    utility: Utility
    leakage: Leakage
    assumptions: dict[str, str]
    not_run: dict[str, str]
    canary: CanaryResult | None
    tried: tuple[Tried, ...]
    versions: dict[str, str]
    command: str
    notice: str = words.NOTICE
