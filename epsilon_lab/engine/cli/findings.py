"""Findings as JSON fields and as text."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from epsilon_lab.engine.cli.common import table
from epsilon_lab.engine.phrases import ceiling_points, epsilon_label, listed, percent_range, points, points_range

if TYPE_CHECKING:
    from epsilon_lab.engine.attacks.results import Leakage
    from epsilon_lab.engine.explore.findings import Findings
    from epsilon_lab.engine.remedies.results import Remedy
    from epsilon_lab.engine.training.experiment import Experiment


def data_fields(experiment: "Experiment") -> dict[str, Any]:
    data = experiment.data
    return {
        "data": data.about,
        "fingerprint": data.fingerprint,
        "rows": data.rows,
        "people": data.people,
        "person": data.about.person_column,
        "inputs": data.about.inputs,
        "classes": data.classes,
        "bands": data.bands and data.bands.names,
        "train_size": experiment.recipe.train_size,
    }


def findings_fields(found: "Findings") -> dict[str, Any]:
    assert found.utility and found.leakage
    recipe, budget = found.experiment.recipe, found.budget
    return {
        **data_fields(found.experiment),
        "settings": recipe,
        "epsilon": found.epsilon,
        **{
            name: budget and getattr(budget, name)
            for name in ("epsilon_spent", "delta", "noise_multiplier", "advantage_ceiling")
        },
        **dict(found.utility),
        **found.leakage.as_fields(),
    }


def findings_summary(found: "Findings") -> Iterator[str]:
    from epsilon_lab.engine.attacks.sentences import NEXT_STEP
    from epsilon_lab.engine.explore.verdict import baseline_sentence, verdict
    from epsilon_lab.engine.training.utility import ClassUtility

    assert found.utility and found.leakage
    utility = found.utility
    yield from (verdict(found), "", *_about(found.experiment), "")
    if budget := found.budget:
        yield f"Epsilon spent: {budget.epsilon_spent:.4g} per {found.experiment.data.unit}, at delta {budget.delta:g}"
    for gauge, own, without_dp, guessing in utility.figures.values():
        yield (
            f"{gauge.title}: {gauge.with_range(own)}; well trained without DP {gauge.text(without_dp.value)}; "
            f"guessing {utility.terms.guess} {gauge.text(guessing)}"
        )
    if isinstance(utility, ClassUtility) and utility.auc:
        yield f"Balanced accuracy: {utility.balanced_accuracy:.1%}"
    if found.budget:
        yield f"Gain over guessing kept: {percent_range(utility.kept)}. {baseline_sentence(utility)}"
    yield from ("", *leakage_summary(found.leakage))
    if found.leakage.leak_detected:
        yield f"{NEXT_STEP}: give the same options to “epsilon-lab remedies”."


def leakage_summary(leakage: "Leakage") -> Iterator[str]:
    from epsilon_lab.engine.attacks.sentences import ONLY_THE_GAP, attack_title, attribute_sentence, bound_lines, status

    largest = f"Largest {leakage.terms.group} (chance)"
    yield from table(
        ("Attack", "Advantage, points", "Precision", "Recall", largest, "Found at 1% false positives"),
        (
            (
                attack_title(attack),
                points_range(attack.advantage),
                f"{attack.precision.value:.1%}" if attack.precision else "-",
                f"{attack.recall.value:.1%}",
                "too few rows"
                if attack.max_class_advantage is None or attack.max_class_chance is None
                else f"{points(attack.max_class_advantage)} ({points(attack.max_class_chance)})",
                percent_range(attack.tpr_at_1pct_fpr) if attack.auc else "-",
            )
            for attack in leakage.attacks.values()
        ),
    )
    yield f"{status(leakage)}.{'' if leakage.leak_detected else ' A stronger attack may still find one.'}"
    if leakage.headline.exposed_classes:
        yield f"Exposed {leakage.terms.groups}: {listed(leakage.headline.exposed_classes)}."
    if leakage.attributes:
        yield from ("", *(attribute_sentence(*each) for each in leakage.attributes.items()), ONLY_THE_GAP)
    if leakage.proven:
        yield from ("", *table(("Proven", "Aim", "Without the person", "With them"), bound_lines(leakage.proven)))


def sweep_summary(runs: Sequence["Findings"]) -> Iterator[str]:
    from epsilon_lab.engine.attacks.sentences import EXTENT_TITLES, status

    gauge = runs[0].experiment.data.terms.gauge
    yield from (*_about(runs[0].experiment), "")
    yield from table(
        ("Epsilon", gauge.title, "Kept", "Advantage, points", "By", "Ceiling", "Result"),
        (
            (
                epsilon_label(run.epsilon),
                gauge.with_range(run.utility.plainest.own),
                f"{run.utility.kept.value:.0%}" if run.utility.kept else "-",
                points_range(run.leakage.headline.advantage),
                EXTENT_TITLES[run.leakage.extent].lower(),
                ceiling_points(run.budget.advantage_ceiling) if run.budget else "none",
                status(run.leakage).lower(),
            )
            for run in runs
            if run.utility and run.leakage
        ),
    )


def _about(experiment: "Experiment") -> Iterator[str]:
    from epsilon_lab.engine.explore.verdict import setting

    about = experiment.data.about
    yield from filter(None, (setting(experiment), *about.notes, about.encoding))


def remedies_summary(remedies: Sequence["Remedy"], limit: float | None) -> Iterator[str]:
    from epsilon_lab.engine.remedies import words
    from epsilon_lab.engine.remedies.results import DEFAULT_LIMIT

    limit = DEFAULT_LIMIT if limit is None else limit
    rows = words.table_rows(remedies, limit)
    yield from (f"{words.QUESTION} {words.answer(remedies, limit)}", "")
    yield from table(list(rows[0]), (list(row.values()) for row in rows))
    yield from ("", words.kept_note(remedies[0]), words.BASIS)
