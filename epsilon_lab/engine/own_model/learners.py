"""A user's estimator or training function, as something that can be trained on any rows and then answers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_classifier, is_regressor

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.data.limits import LARGEST_AMOUNT
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.measures.logits import decisions, from_probabilities, probabilities
from epsilon_lab.engine.remedies.stricter import stricter


class Answered(NamedTuple):
    given: Floats  # Logits [rows, all the classes], or one column of amounts.
    labels_only: bool


Answering = Callable[[Any], Answered]


def is_estimator(model: Any) -> bool:
    return hasattr(model, "get_params") and hasattr(model, "fit") and not isinstance(model, type)


def predicts_amount(learner: Any) -> bool | None:
    """None unless it says so itself."""
    if not hasattr(learner, "__sklearn_tags__"):
        return None
    return True if is_regressor(learner) else False if is_classifier(learner) else None


def title_of(learner: Any) -> str:
    if not is_estimator(learner):
        return f"The function {getattr(learner, '__name__', type(learner).__name__)}"
    return type(_innermost(learner)[0]).__name__


def train(learner: Any, X: Any, y: NDArray[Any], classes: NDArray[Any], seed: int) -> Answering:
    """`classes` is empty for an amount."""
    seen, codes = np.unique(y, return_inverse=True)
    if not is_estimator(learner):
        return answering(learner(X, y), classes, seen)
    model, settings = clone(learner), learner.get_params()
    model.set_params(**{name: seed for name, now in settings.items() if name.endswith("random_state") and now is None})
    # XGBoost takes only the numbers from 0, with none missing.
    parts = (learner, *settings.values()) if len(classes) else ()
    by_number = any(type(part).__module__.startswith("xgboost") for part in parts)
    model.fit(X, codes if by_number else y)
    return answering(model, classes, seen, by_number)


def answering(model: Any, classes: NDArray[Any], seen: NDArray[Any], by_number: bool = False) -> Answering:
    """`model` is fitted: an estimator, or a function from rows to scores. `seen` holds the classes it trained on."""
    if not (hasattr(model, "predict_proba") or hasattr(model, "predict") or callable(model)):
        raise InputError(
            f"A trained model should be an estimator or a function from rows to scores, not {type(model).__name__}. A "
            "training function must return one."
        )
    if not len(classes):
        return lambda rows: Answered(_amounts(model, rows), labels_only=False)
    own = np.asarray(getattr(model, "classes_", seen))
    by_number = by_number or not set(own.tolist()) <= set(classes.tolist())
    if by_number and own.tolist() != list(range(len(seen))):
        raise InputError("The model's classes are not the values of y. Give y as the model was trained on it.")
    places = np.searchsorted(classes, seen if by_number else own)

    def answer(rows: Any) -> Answered:
        scores = _scores(model, rows)
        scores = scores[:, 0] if scores.shape[1:] == (1,) else scores
        if scores.ndim not in (1, 2) or len(scores) != rows.shape[0]:
            raise InputError(
                f"The model should give one line of scores for each row, and gave the shape {scores.shape}."
            )
        if scores.ndim == 1 and (is_label := scores[:, None] == own).any(axis=1).all():
            return Answered(decisions(places[is_label.argmax(axis=1)], len(classes)), labels_only=True)
        logits = _as_logits(scores)
        if logits.shape[1] == len(classes) and not hasattr(model, "classes_"):
            return Answered(logits, labels_only=False)
        if logits.shape[1] != len(places):
            raise InputError(
                f"The model gave scores for {logits.shape[1]:,} classes, where y has {len(classes):,}. Give one column "
                "for each, in the order of numpy.unique(y). If it predicts an amount, pass amount=True."
            )
        every_class = np.repeat(logits.min(axis=1, keepdims=True) - 14, len(classes), axis=1)
        every_class[:, places] = logits
        return Answered(every_class, labels_only=False)

    return answer


def _amounts(model: Any, rows: Any) -> Floats:
    amounts = np.asarray(getattr(model, "predict", model)(rows))
    if amounts.shape not in ((rows.shape[0],), (rows.shape[0], 1)):
        raise InputError(
            f"The model should give one amount for each row, and gave the shape {amounts.shape}. If it predicts "
            "classes, pass amount=False."
        )
    if amounts.dtype.kind not in "iuf" or not (abs(amounts.astype(float)) <= LARGEST_AMOUNT).all():
        raise InputError("The model gave amounts that are not finite numbers, so it cannot be attacked.")
    return amounts.astype(float).reshape(-1, 1)


def _scores(model: Any, rows: Any) -> NDArray[Any]:
    margins = np.asarray(model.decision_function(rows)) if hasattr(model, "decision_function") else None
    if not hasattr(model, "predict_proba"):
        return np.asarray(getattr(model, "predict", model)(rows)) if margins is None else _two_sided(margins)
    chances = np.asarray(model.predict_proba(rows))
    # Where the margins are the probabilities' own logits, they keep apart what rounds to 0 or 1.
    same = margins is not None and (logits := _two_sided(margins)).shape == chances.shape
    return (
        logits - logits.max(axis=1, keepdims=True) if same and np.allclose(probabilities(logits), chances) else chances
    )


def _two_sided(margins: Floats) -> Floats:
    return np.column_stack([np.zeros(len(margins)), margins]) if margins.ndim == 1 else margins


def _as_logits(scores: NDArray[Any]) -> Floats:
    """Scores that all lie from 0 to 1 are probabilities. A single column is that of the second of two classes."""
    if scores.dtype.kind not in "biuf" or np.isnan(scores := scores.astype(float)).any():
        raise InputError("The model gave outputs that are neither numbers nor values of y, so it cannot be attacked.")
    if scores.min() < 0 or scores.max() > 1 + 1e-6:
        return _two_sided(scores)
    return from_probabilities(np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores)


def regularised(learner: Any) -> tuple[Any, str] | None:
    """A stricter copy and its changes, or None if none of its settings is known."""
    if not is_estimator(learner):
        return None
    final, prefix = _innermost(learner)
    if not (changes := stricter(final.get_params(deep=False))):
        return None
    copy = clone(learner).set_params(**{prefix + name: value for name, value in changes.items()})
    return copy, ", ".join(f"{name}={value:g}" for name, value in changes.items())


def _innermost(learner: Any, prefix: str = "") -> tuple[Any, str]:
    """What learns, inside any pipeline or transformed target, and how the names of its settings begin."""
    name, inner = learner.steps[-1] if hasattr(learner, "steps") else ("regressor", getattr(learner, "regressor", None))
    return (learner, prefix) if inner is None else _innermost(inner, f"{prefix}{name}__")
