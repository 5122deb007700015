"""AUC by model, as JSON fields and as a table."""

from typing import TYPE_CHECKING, Any

from epsilon_lab.engine.cli.common import table

if TYPE_CHECKING:
    from epsilon_lab.engine.aggregation.results import Score
    from epsilon_lab.engine.records import Interval


def score_fields(scores: dict[str, "Score"]) -> dict[str, Any]:
    return {
        "auc": {method: score.auc for method, score in scores.items()} or None,
        "gain": {method: score.gain for method, score in scores.items()} or None,
    }


def gain_text(gain: "Interval") -> str:
    from epsilon_lab.engine.aggregation.verdict import signed

    return f"{signed(gain.value)} ({signed(gain.low)} to {signed(gain.high)})"


def score_table(scores: dict[str, "Score"]) -> list[str]:
    from epsilon_lab.engine.aggregation.results import TITLES

    rows = [
        [TITLES[method], f"{score.auc.value:.3f}", "" if method == "own" else gain_text(score.gain)]
        for method, score in scores.items()
    ]
    return table(["Model", "Held-out AUC", "Over the best own model (95% interval)"], rows)
