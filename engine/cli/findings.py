"""Findings as JSON fields and as text."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from epsilon_lab.engine.cli.common import table
from epsilon_lab.engine.phrases import ceiling_points, epsilon_label, listed, percent_range, points, points_range

if TYPE_CHECKING:
    from epsilon_lab.engine.attacks.results import Leakage
    from epsilon_lab.engine.explore.findings import Findings
    from epsilon_lab.engine.training.experiment import Experiment


_CURVES = {"roc", "histogram"}


def leakage_fields(leakage: "Leakage") -> dict[str, Any]:
    return leakage.model_dump(exclude={"headline": _CURVES, "attacks": {"__all__": _CURVES}})


def findings_fields(found: "Findings") -> dict[str, Any]:
    assert found.utility and found.leakage
    data, recipe, budget = found.experiment.data, found.experiment.recipe, found.budget
    return {
        "data": data.about,
        "fingerprint": data.fingerprint,
        "rows": data.rows,
        "people": data.people,
        "classes": data.classes,
        "train_size": recipe.train_size,
        "settings": recipe,
        "epsilon": found.epsilon,
        **{
            name: budget and getattr(budget, name)
            for name in ("epsilon_spent", "delta", "noise_multiplier", "advantage_ceiling")
        },
        **dict(found.utility),
        **leakage_fields(found.leakage),
    }


def findings_summary(found: "Findings") -> Iterator[str]:
    from epsilon_lab.engine.explore.verdict import verdict

    assert found.utility and found.leakage
    utility = found.utility
    yield from (verdict(found), "", *_about(found.experiment), "")
    if budget := found.budget:
        yield f"Epsilon spent: {budget.epsilon_spent:.4g} per {found.experiment.data.unit}, at delta {budget.delta:g}"
    yield (
        f"Accuracy: {percent_range(utility.accuracy)}; well trained without DP {utility.no_dp_accuracy.value:.1%}; "
        f"always naming the commonest class {utility.majority_accuracy:.1%}"
    )
    if utility.auc:
        yield f"AUC: {utility.auc.value:.3f}; balanced accuracy {utility.balanced_accuracy:.1%}"
    yield from ("", *leakage_summary(found.leakage))


def leakage_summary(leakage: "Leakage") -> Iterator[str]:
    from epsilon_lab.engine.attacks.results import TITLES

    yield from table(
        ("Attack", "Advantage, points", "Precision", "Recall", "Largest class (chance)", "Found at 1% false positives"),
        (
            (
                TITLES[name],
                points_range(attack.advantage),
                f"{attack.precision.value:.1%}" if attack.precision else "-",
                f"{attack.recall.value:.1%}",
                "too few rows"
                if attack.max_class_advantage is None or attack.max_class_chance is None
                else f"{points(attack.max_class_advantage)} ({points(attack.max_class_chance)})",
                percent_range(attack.tpr_at_1pct_fpr) if attack.auc else "-",
            )
            for name, attack in leakage.attacks.items()
        ),
    )
    yield "Leak detected." if leakage.leak_detected else "No leak detected. A stronger attack may still find one."
    if leakage.headline.exposed_classes:
        yield f"Exposed classes: {listed(leakage.headline.exposed_classes)}."


def sweep_summary(runs: Sequence["Findings"]) -> Iterator[str]:
    yield from (*_about(runs[0].experiment), "")
    yield from table(
        ("Epsilon", "Accuracy", "Kept", "Advantage, points", "By", "Ceiling", "Leak"),
        (
            (
                epsilon_label(run.epsilon),
                percent_range(run.utility.accuracy),
                f"{run.utility.kept.value:.0%}" if run.utility.kept else "-",
                points_range(run.leakage.headline.advantage),
                "full attack" if run.attack else "quick estimate",
                ceiling_points(run.budget.advantage_ceiling) if run.budget else "none",
                "detected" if run.leakage.leak_detected else "not detected",
            )
            for run in runs
            if run.utility and run.leakage
        ),
    )


def _about(experiment: "Experiment") -> Iterator[str]:
    from epsilon_lab.engine.explore.verdict import setting

    about = experiment.data.about
    yield from filter(None, (setting(experiment), *about.notes, about.encoding))
