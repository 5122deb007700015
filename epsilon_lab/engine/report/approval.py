"""What a signature on the report approves, and on which conditions."""

from datetime import UTC, date, datetime, timedelta
from typing import Self

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.ledger.words import cap_text
from epsilon_lab.engine.phrases import counted
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.shipping.account import Account
from epsilon_lab.engine.training.experiment import Experiment

LONGEST = {"purpose": 600, "reviewer": 120, "recipients": 200}
REVIEW_AFTER = timedelta(days=365)


class SignOff(Record):
    purpose: str = ""
    reviewer: str = ""
    recipients: str = ""  # Who gets the model.
    review_by: date | None = None

    @classmethod
    def typed(cls, review_by: date | None = None, **texts: str) -> Self:
        for name, text in texts.items():
            if len(text) > LONGEST[name]:
                raise InputError(
                    f"The text for the {name} has {len(text):,} characters. Shorten it to {LONGEST[name]}."
                )
        if review_by and review_by < today():
            raise InputError(f"The review date cannot be {review_by}, which has passed.")
        # A shell can pass bytes that are no text.
        cleaned = {name: text.encode(errors="replace").decode().strip() for name, text in texts.items()}
        return cls(review_by=review_by, **cleaned)


class Approval(Record):
    approved: bool  # Whether there is anything to approve.
    what: str
    conditions: tuple[str, ...] = ()
    review_by: date
    models: int
    model_hashes: tuple[str, ...] = ()  # The SHA-256 of each file that has been trained as the report describes.


def today() -> date:
    return datetime.now(UTC).date()


def approval(run: Experiment, account: Account | None, models: int, sign_off: SignOff) -> Approval:
    """Without an account there is no model to approve."""
    review_by = sign_off.review_by or today() + REVIEW_AFTER
    if account is None:
        nothing = "No model. A signature only records that this result was read."
        return Approval(approved=False, what=nothing, review_by=review_by, models=0)
    how_many = "one model" if models == 1 else f"up to {counted(models, 'model')}"
    cap = account.standing.cap
    return Approval(
        approved=True,
        what=f"Training and using {how_many} on these people, {'each ' * (models > 1)}at ε = {run.settings.epsilon:g}.",
        conditions=(
            f"Epsilon Lab trains {'it' if models == 1 else 'them'} on these columns, with the settings in this report.",
            "Any further model or release on these people needs a new decision, since their leakage adds up."
            + (f" The ledger stops at {cap_text(cap)}." if cap.is_set else ""),
            "The data and this report, which ε does not cover, stay under access control.",
        ),
        review_by=review_by,
        models=models,
        model_hashes=tuple(entry.release for entry in account.shipped),
    )
