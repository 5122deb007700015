"""Predictions that are the wrong way round, or of a model trained on other rows, would hide any leak: refuse them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from epsilon_lab.engine.attacks.guessing import guess
from epsilon_lab.engine.attacks.leakage import assess
from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.attacks.scoring import Tally, overall_p_value
from epsilon_lab.engine.attacks.sides import FEWEST_PER_SIDE, Sides
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.measures.logits import log_odds, probabilities
from epsilon_lab.engine.measures.ranking import ranks
from epsilon_lab.engine.phrases import listed, quantity
from epsilon_lab.engine.training.outputs import Outputs

# A sound file is refused once in 10,000, and never for a difference too small to matter.
_RISK, _DEVIATIONS = 1e-4, 3.7
_SMALLEST_REVERSED_LEAK = 0.02
_SMALLEST_GAIN = 0.2
_TAILS, _MOST_SLOPE = (0.01, 0.99), 3
_LEAST_SHARE_OF_TRACE, _MOST_TIED_SCORES = 0.25, 20


def refuse_swapped_scores(outputs: Outputs, classes: Sequence[str], columns: Sequence[str | None]) -> None:
    """On its own training rows, a model is never far better with its classes matched to other columns."""
    from scipy.optimize import linear_sum_assignment

    labels, count = outputs.labels[outputs.member], len(classes)
    sizes = np.bincount(labels, minlength=count)
    if len(common := np.flatnonzero(sizes >= FEWEST_PER_SIDE)) < 2:
        return
    # Against each column's usual level, or a model that always names one class would show nothing.
    scores = probabilities(outputs.logits[outputs.member])
    named = (scores - np.average(scores, axis=0, weights=1 / sizes[labels]))[:, common].argmax(axis=1)
    counts = np.bincount(labels * len(common) + named, minlength=count * len(common)).reshape(count, -1)
    recall = counts[common] / sizes[common, None]
    _, best = linear_sum_assignment(recall, maximize=True)
    moved = np.flatnonzero(recall[np.arange(len(common)), best] > np.maximum(recall.diagonal() + _SMALLEST_GAIN, 0.5))
    # One class alone can be mistaken for a neighbour. Swapped columns come at least in pairs.
    if len(moved := moved[np.isin(best[moved], moved)]) < 2:
        return
    gain = (recall[moved, best[moved]] - recall[moved, moved]).sum()
    if gain > _DEVIATIONS * np.sqrt((1 / sizes[common[moved]]).sum()):
        owners = {columns[common[best[at]]]: classes[common[at]] for at in moved}
        wrong = sorted(filter(None, owners))
        raise InputError(
            f"{listed(wrong)} {'looks reversed' if len(wrong) == 1 else 'look swapped'}: on the training rows, "
            f"“{wrong[0]}” is highest where the label is “{owners[wrong[0]]}”. Check which class each column scores."
        )


def refuse_other_unit(outputs: Outputs) -> None:
    """Predictions that follow the label, but on a scale of their own, are far from it for members and others alike.

    A model that noise has ruined is worse than guessing too, but it neither varies too little nor follows so well.
    """
    if outputs.amounts is None or outputs.predictions is None or outputs.member.sum() < FEWEST_PER_SIDE:
        return
    amounts, predicted = (
        each.clip(*np.quantile(each, _TAILS))
        for each in (outputs.amounts[outputs.member], outputs.predictions[outputs.member])
    )
    if not (amounts.std() and predicted.std()) or np.mean((amounts - predicted) ** 2) < amounts.var():
        return
    following = np.corrcoef(amounts, predicted)[0, 1]
    slope = following * amounts.std() / predicted.std()
    scaled = slope > _MOST_SLOPE or (slope < 1 / _MOST_SLOPE**2 and following > 0.5)
    if scaled and following > _DEVIATIONS / np.sqrt(len(amounts)):
        usual = (quantity(float(np.median(each))) for each in (predicted, amounts))
        raise InputError(
            "The predictions look to be in another unit than the label: on the training rows they lie around {}, and "
            "the labels around {}. If the model predicts a logarithm or a scaled amount, turn that back, or give the "
            "label in the same way.".format(*usual)
        )


def refuse_reversed_membership(outputs: Outputs, classes: Sequence[str], found: Leakage) -> None:
    """Training makes a model surer of its members, never clearly less sure."""
    flipped = outputs.model_copy(update={"member": ~outputs.member})
    sides = Sides(flipped.member, flipped.people, flipped.truth)
    if not sides.measurable:
        return
    if all(overall_p_value(each, Tally.of(each, sides), sides) > _RISK for each in guess(flipped, sides, ["loss"], {})):
        return
    backwards = assess(flipped, classes, ["loss"], extent="predictions", within_classes=True)
    if _surely(backwards) > max(_surely(found), _SMALLEST_REVERSED_LEAK):
        raise InputError(
            "“member” looks reversed: the model is clearly surer of the rows marked as held out than of those marked "
            "as trained on. Write 1 for a training row. If that is so already, the held-out rows are easier ones, and "
            "would hide a leak: hold out rows at random."
        )


def refuse_copies(models: Mapping[str, Outputs]) -> None:
    """Models that were trained on different rows may agree on a few scores, but not on many."""
    seen: dict[bytes, str] = {}
    for name, model in models.items():
        first = seen.setdefault(model.logits.tobytes(), name)
        if first != name and len(np.unique(model.logits)) > _MOST_TIED_SCORES:
            raise InputError(
                f"“{first}” and “{name}” have the very same predictions. Train each afresh, on just the rows that have "
                "a 1 in its column of the splits."
            )


def refuse_other_training_rows(models: Mapping[str, Outputs], remedy: str, suspects: Iterable[str] = ()) -> None:
    """Training leaves a trace: a model is surer of its own rows than the other models are. Alike, they leave alike."""
    sureness = np.array([ranks(log_odds(model.logits, model.labels)) for model in models.values()])
    traces = {}
    for (name, model), own in zip(models.items(), sureness - sureness.mean(axis=0), strict=True):
        sides = Sides(model.member, model.people)
        inside, outside = (sides.members, own[model.member]), (sides.others, own[~model.member])
        trace = inside[0].mean(inside[1]) - outside[0].mean(outside[1])
        margin = _DEVIATIONS * np.sqrt(sum(sample.variance_of_mean(values) for sample, values in (inside, outside)))
        traces[name] = trace - margin, trace + margin
    clearest = max(traces, key=lambda name: traces[name][0])
    for name in suspects or traces:
        if traces[name][1] < _LEAST_SHARE_OF_TRACE * max(traces[clearest][0], 0) - 1e-9:
            beside = f", where “{clearest}” clearly is" if traces[clearest][0] > 0 else ""
            raise InputError(
                f"“{name}” does not look trained on the rows that it should be, or not in the same way as the others: "
                f"it is hardly surer of them than of its held-out rows{beside}. {remedy}"
            )


def _surely(leakage: Leakage) -> float:
    return max([leakage.headline.advantage.low, *(spot.at_least for spot in leakage.hot_spots)])
