"""`epsilon_lab.audit`: attack a user's own model in the caller's process. docs/python.md describes it."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import joblib
import numpy as np
import pandas as pd
from pydantic_core import to_json
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from epsilon_lab.engine import files
from epsilon_lab.engine.attacks.direct import Models
from epsilon_lab.engine.attacks.limits import judge
from epsilon_lab.engine.attacks.sentences import NEXT_STEP
from epsilon_lab.engine.data.dataset import About
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.own_model import learners, words
from epsilon_lab.engine.own_model.results import Audit, Claimed, Source, giving_out_less, try_remedy
from epsilon_lab.engine.own_model.rows import GivenRows
from epsilon_lab.engine.own_model.splits import DEFAULT_SHADOWS, deal
from epsilon_lab.engine.own_model.tasks import SAVED_OPENING, AuditPredictions
from epsilon_lab.engine.own_model.trial import Trial
from epsilon_lab.engine.remedies import words as remedy_words
from epsilon_lab.engine.remedies.results import DEFAULT_LIMIT, EPSILONS
from epsilon_lab.engine.tables.uploads import store_upload
from epsilon_lab.engine.training.settings import Settings

if TYPE_CHECKING:
    from epsilon_lab.engine.own_model.report import AuditReport

File = str | PathLike[str]
_NOT_REGULARISED = "No simpler version of this model was tried. Pass one to remedies() as regularised."


class AuditResult:
    """What `audit` found. In a notebook it shows as a summary."""

    def __init__(self, found: Audit, trial: Trial, models: Models, learner: Any, progress: bool) -> None:
        self._found, self._trial, self._models, self._learner, self._progress = found, trial, models, learner, progress
        self._limit: float | None = None  # The last that was given to `remedies`.

    @property
    def leak_detected(self) -> bool:
        """False does not mean safe: a stronger attack might find a leak."""
        return self._found.leakage.leak_detected

    def within(self, max_advantage: float) -> bool:
        """Whether the limit rule passes, and no claimed epsilon is refuted. 0.1 is 10 points."""
        claim = self._found.claim
        return judge(_checked(max_advantage), self._found.leakage).passed and not (claim and claim.refuted)

    def to_dict(self, max_advantage: float | None = None) -> dict[str, Any]:
        """The keys of `epsilon-lab attack --json`, as plain values."""
        return json.loads(to_json(self._found.as_fields(max_advantage and _checked(max_advantage))))

    def remedies(
        self, max_advantage: float | None = None, *, regularised: Any = None, epsilons: Sequence[float] = EPSILONS
    ) -> "AuditResult":
        """Answer “Do we need DP?” on the same people. The answer joins this result, which is returned.

        `regularised` is a stricter estimator or training function. For the common estimators it has a default.
        """
        limit, current, trial = max_advantage and _checked(max_advantage), self._models, self._trial
        epsilons = sorted({Settings.from_user(epsilon=each).epsilon or 0.0 for each in epsilons} - {0.0})
        epsilons = [] if trial.rows.table is None else epsilons
        stricter = (
            learners.regularised(self._learner) if regularised is None else (regularised, "The one that you gave")
        )
        found = [self._found.as_remedy()]
        with _bar("Remedies", (bool(stricter) + len(epsilons)) * len(trial.splits.names) + 1, self._progress) as bar:
            if stricter:
                models = trial.own(stricter[0], bar.update)
                models = models.serving("labels") if current.labels_only else models
                found.append(try_remedy("regularised", stricter[1], models, current))
            found += giving_out_less(current)
            for epsilon, ceiling, models in trial.private(epsilons, bar.update) if epsilons else ():
                change = "Epsilon Lab's table model, trained with DP"
                found.append(try_remedy("dp", change, models, current, epsilon=epsilon, ceiling=ceiling))
            bar.update()
        notes = (
            *(each for each in self._found.notes if each != _NOT_REGULARISED),
            *[_NOT_REGULARISED] * (not stricter),
        )
        self._found, self._limit = self._found.replace(remedies=tuple(found), notes=notes), limit
        return self

    def report(
        self,
        path: File,
        *,
        max_advantage: float | None = None,
        purpose: str = "",
        recipients: str = "",
        reviewer: str = "",
    ) -> None:
        """Write a report to sign: as JSON if the name ends in .json, and otherwise as one HTML file."""
        made = self._report(max_advantage, purpose=purpose, recipients=recipients, reviewer=reviewer)
        made.write(Path(path).expanduser())

    def save(self, path: File | None = None) -> str:
        """Keep it for the Audit page: in the store, or as a file to upload there. Returns where to find it.

        It holds figures and names of columns, classes and groups, but no rows and no model.
        """
        content = self._found.model_dump_json().encode()
        if path is not None:
            files.refuse_other_kind(file := Path(path).expanduser(), "a saved audit", SAVED_OPENING)
            files.save(file, content)
            return str(file)
        with Lab() as lab:
            upload = store_upload(lab, f"Audit of {self._found.source.title}", content)
            lab.put(AuditPredictions(upload=upload), self._found)
        return f"/audit?view=own&predictions={upload.digest}"

    def __repr__(self) -> str:
        found, claim = self._found, self._found.claim
        lines = [words.headline(found), *words.context(found), *words.attribute_lines(found)]
        lines += [words.claim_sentence(found, claim)] if claim else []
        if found.remedies:
            limit = DEFAULT_LIMIT if self._limit is None else self._limit
            lines.append(f"{remedy_words.QUESTION} {remedy_words.answer(found.remedies, limit)}")
            lines.append(pd.DataFrame(remedy_words.table_rows(found.remedies, limit)).to_string(index=False))
        return "\n".join([*lines, *filter(None, [self._next_step])])

    def _repr_html_(self) -> str:
        return self._report(None).as_html("notebook.html", next_step=self._next_step)

    def _report(self, limit: float | None, **texts: str) -> "AuditReport":
        from epsilon_lab.engine.own_model.report import AuditReport
        from epsilon_lab.engine.report.approval import SignOff

        return AuditReport.of(
            self._found, SignOff.typed(None, **texts), self._limit if limit is None else _checked(limit)
        )

    @property
    def _next_step(self) -> str:
        return (
            f"{NEXT_STEP}: call remedies() on this result." if self.leak_detected and not self._found.remedies else ""
        )


def audit(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    amount: bool | None = None,
    shadows: int = DEFAULT_SHADOWS,
    person: Any = None,
    sensitive: Sequence[str | int] | str = (),
    groups: Sequence[str | int] | Mapping[str, Any] | str = (),
    trained_on: Any = None,
    model: Any = None,
    labels_only: bool = False,
    claimed_epsilon: float | None = None,
    claimed_delta: float | None = None,
    title: str = "your data",
    seed: int = 0,
    progress: bool = True,
) -> AuditResult:
    """Train shadow models like yours, and run the attacks. Nothing is stored or sent anywhere.

    estimator: anything that scikit-learn can clone, or a function `fit(X, y)` that returns a function from rows to
        scores, with the classes in the order of `numpy.unique(y)`, or to amounts. It is never changed.
    X, y: the rows and their labels. With `trained_on`, the held-out rows as well as the training rows.
    amount: whether y is a number to predict. An estimator says so itself; a function's y is asked about if in doubt.
    person: whose each row is, as a column of X or one value for each row.
    sensitive: columns of X whose values the attacker tries to recover. Their groups are tested too.
    groups: further columns of X, or a mapping from names to one value for each row.
    trained_on: the rows that your fitted model was trained on. Without it, a fresh copy is trained on half the people.
    model: that fitted model, if it is not `estimator` itself.
    labels_only: attack it as if it gave out just its decision.
    claimed_epsilon: a guarantee per person that the measurements are held against.
    """
    # A class, or a network of Keras or PyTorch, can be called too.
    is_function = callable(estimator) and not any(hasattr(estimator, name) for name in ("fit", "forward"))
    if not (learners.is_estimator(estimator) or is_function):
        raise InputError(
            "The estimator should be a scikit-learn estimator such as LogisticRegression(), or a function fit(X, y)."
        )
    claimed = Claimed.given(claimed_epsilon, claimed_delta)
    fitted = _target(estimator, model, trained_on)
    amount = learners.predicts_amount(estimator) if amount is None else amount
    rows = GivenRows.of(X, y, person, amount, list(getattr(fitted, "feature_names_in_", ())))
    people = np.arange(len(rows.y)) if rows.people is None else rows.people
    splits = deal(people, None if trained_on is None else rows.members(trained_on), shadows, seed)
    hidden = list(dict.fromkeys(map(str, [sensitive] if isinstance(sensitive, str | int) else sensitive)))
    groupings = rows.groupings(hidden) + rows.groupings([groups] if isinstance(groups, str) else groups)
    trial = Trial(
        rows, splits, trained_on is not None, hidden, list({each.name: each for each in groupings}.values()), seed
    )
    inputs, named = () if rows.table is None else tuple(rows.table.columns), person if isinstance(person, str) else None
    source = Source(
        data=About(title=title, person_column=named, inputs=inputs, sensitive=tuple(hidden)),
        model=learners.title_of(estimator),
        label=y if isinstance(y, str) else str(getattr(y, "name", None) or ""),
        fingerprint=joblib.hash((rows.X, rows.y, rows.people)),
        rows=len(people),
        people=None if rows.people is None else int(people.max()) + 1,
        train_size=len(np.unique(people[splits.trains_on[0]])),
        computed_in_python=datetime.now(UTC).replace(microsecond=0),
    )
    fresh = "A fresh copy of the model was attacked, trained on half of the people. One trained on all may leak less."
    with _bar("Auditing", shadows + 2, progress) as bar:
        models = trial.own(estimator, bar.update, fitted)
        models = models.serving("labels") if labels_only else models
        found = Audit.of(models, source, [fresh] * (fitted is None), claimed=claimed)
        bar.update()
    return AuditResult(found, trial, models, estimator, progress)


def _target(estimator: Any, model: Any, trained_on: Any) -> Any:
    """The fitted model to attack, if there is one."""
    if trained_on is None:
        if model is not None:
            raise InputError("Say which rows the model was trained on, with trained_on.")
        return None
    if model is None and not learners.is_estimator(estimator):
        raise InputError("With a training function and trained_on, give the model that it returned as model.")
    fitted = estimator if model is None else model
    try:
        if learners.is_estimator(fitted):
            check_is_fitted(fitted)
    except NotFittedError:
        raise InputError(
            "The model is not fitted. Fit it on the rows in trained_on, or leave trained_on out."
        ) from None
    return fitted


def _checked(limit: float) -> float:
    if not 0 <= limit <= 1:
        raise InputError(f"max_advantage cannot be {limit:g}: it is a fraction from 0 to 1, so 5 points is 0.05.")
    return limit


def _bar(title: str, steps: int, shown: bool) -> Any:
    return tqdm(desc=title, total=steps, disable=not shown, leave=False, unit="step")
