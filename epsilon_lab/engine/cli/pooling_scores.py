"""AUC by model, as JSON fields and as a table."""

from typing import TYPE_CHECKING, Any

from epsilon_lab.engine.cli.common import table

if TYPE_CHECKING:
    from epsilon_lab.engine.aggregation.results import Score


def score_fields(scores: dict[str, "Score"]) -> dict[str, Any]:
    return {
        "auc": {method: score.auc for method, score in scores.items()} or None,
        "gain": {method: score.gain for method, score in scores.items()} or None,
    }


def score_table(scores: dict[str, "Score"]) -> list[str]:
    from epsilon_lab.engine.aggregation.results import TITLES

    rows = []
    for method, score in scores.items():
        gain = f"{score.gain.value:+.3f} ({score.gain.low:+.3f} to {score.gain.high:+.3f})"
        rows.append([TITLES[method], f"{score.auc.value:.3f}", "" if method == "own" else gain])
    return table(["Model", "Held-out AUC", "Over the own model (95% interval)"], rows)
