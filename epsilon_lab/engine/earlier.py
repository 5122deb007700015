"""Results of earlier methods, for reading only.

They are plain JSON, since their types are gone, and an imported one may have any shape at all.
"""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from epsilon_lab.engine.imported import IMPORTED
from epsilon_lab.engine.jobs.packing import Header
from epsilon_lab.engine.jobs.store import Store
from epsilon_lab.engine.jobs.task import UNFIT, is_given
from epsilon_lab.engine.kinds import KINDS
from epsilon_lab.engine.phrases import capital, epsilon_label, points, privacy_name
from epsilon_lab.engine.records import objects_in
from epsilon_lab.engine.tables.stored import StoredData

CAUTION = (
    "This result comes from an earlier method, which has since been changed or corrected. It is kept as a record of "
    "what was found then. Do not base a decision on it: run it again."
)
# What a reader may have acted on, the weightiest first. A kind that is renamed or removed keeps its line.
FINDINGS = {
    "Recommend": "Recommendation",
    "AuditPredictions": "Audit of predictions",
    "FullAttack": "Full attack",
    "Attack": "Attack",
    "TryRemedy": "Remedy",
    "CanaryAudit": "Canary audit",
    "GroupBreakdown": "Leakage by group",
    "AccuracyByGroup": "Accuracy by group",
    "ExposedRecords": "Most exposed records",
    "ComparePooling": "Pooling",
    "Study": "Study",
    "Summary": "Study: Summary",
    "RowsPerClass": "Study: Rows per class",
    "EpochsAndModels": "Study: Epochs and models",
    "ClassSizes": "Study: Class sizes",
    "RegulariseAndBalance": "Study: Regularise and balance",
    "ClipNorm": "Study: Clip norm",
    "KmeansAgainstShokri": "Study: k-means against Shokri",
    "RealWorldAttack": "Study: Real-world attack",
    "TimeMultiplier": "Study: Time cost",
    "QuickAttack": "Quick estimate",
    "MeasureUtility": "Usefulness",
    "Measure": "One run of a study",
    "AttackWithoutData": "Attack without data",
}
_LONGEST_TEXT, _MOST_ROWS = 600, 200

Lines = dict[str, str]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))[:_LONGEST_TEXT] or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else str(value)[:_LONGEST_TEXT]


def _percent(share: float) -> str:
    return f"{share:.1%}"


def _points(advantage: float) -> str:
    return f"{points(float(advantage))} points"


_OUTCOMES = {
    "proven": "Both limits were met, and the one on leakage was proven",
    "observed": "Both limits were met, the one on leakage only by the attacks that were run",
    "leaks": "No ε fitted: leakage could not be shown to be within the limit",
    "unconfirmed": "No ε fitted: fresh runs were not good enough",
    "inaccurate": "No ε fitted: the model was not good enough",
    "unlearnable": "No ε fitted: the model was no better than guessing",
}
# Where a result keeps its parts, and then the path of each figure in such a part.
_PARTS = ("", "leakage", "utility", "evidence", "evidence.utility", "evidence.budget")
_FIGURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "conclusion": ("Conclusion", _text),
    "outcome": ("Outcome", lambda outcome: _OUTCOMES.get(outcome, _text(outcome))),
    "leak_detected": ("Leak detected", _text),
    "headline.advantage": ("The attack's advantage", _points),
    "attack.advantage": ("The attack's advantage", _points),
    "advantage": ("The attack's advantage", _points),
    "headline.chance": ("Advantage that chance could reach", _points),
    "headline.exposed_classes": ("Labels found exposed", _text),
    "advantage_ceiling": ("Proven ceiling on the advantage", _points),
    "ceiling": ("Proven ceiling on the advantage", _points),
    "members": ("Training rows tested", _text),
    "non_members": ("Held-out rows tested", _text),
    "accuracy": ("Accuracy", _percent),
    "member_accuracy": ("Accuracy on training rows", _percent),
    "non_member_accuracy": ("Accuracy on held-out rows", _percent),
    "no_dp_accuracy": ("Accuracy without DP", _percent),
    "majority_accuracy": ("Accuracy of guessing", _percent),
    "mean_absolute_error": ("Typical error", _text),
    "no_dp_mean_absolute_error": ("Typical error without DP", _text),
    "r2": ("R²", _percent),
    "kept": ("Share kept, as defined then", _percent),
    "claimed_epsilon": ("Claimed ε", _text),
    "empirical_epsilon": ("Smallest ε that the canaries showed", _text),
    "exceeds_claim": ("Fault found in the trainer", _text),
    "means.own.auc": ("Mean AUC of the clients' own models", _text),
    "means.recommended.auc": ("Mean AUC with pooling", _text),
}
_SETTINGS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "max_advantage": ("Leakage limit", _points),
    "min_utility": ("Share to keep", _percent),
    "shadows": ("Shadow models", _text),
    "column": ("Grouped by", _text),
    "label": ("Predicts", _text),
    "person": ("Person column", _text),
    "epsilon": ("ε", epsilon_label),
    "clip": ("Clip norm", _text),
    "train_size": ("Training size", _text),
}


class EarlierResult(NamedTuple):
    key: str
    header: Header

    @property
    def kind(self) -> str:
        return self.key.split("/")[0]

    @property
    def id(self) -> str:
        return hashlib.sha256(self.key.encode()).hexdigest()[:10]

    @property
    def imported(self) -> bool:
        return self.key.endswith(IMPORTED)

    @property
    def title(self) -> str:
        name = FINDINGS.get(self.kind, f"Working step ({self.kind})")
        with suppress(*UNFIT):
            # A search and a study choose their own.
            if self.kind != "Recommend" and "cases" not in self.header.fields:
                return f"{name}, {privacy_name(self._chosen()['epsilon'])}"
        return name

    @property
    def date(self) -> str:
        return f"{datetime.fromtimestamp(self.header.saved):%d %b %Y, %H:%M}"

    def origin(self, data: str) -> Lines:
        """`data` names it where the task does not."""
        titles = (each["title"] for each in objects_in(self.header.fields) if "title" in each)
        when = "Imported, not checked here" if self.imported else "Computed"
        return {when: self.date, "Data": _text(next(titles, data)), "Method version": str(self.header.method)}

    def settings(self) -> Lines:
        chosen = self._chosen()
        if self.kind == "Recommend":
            chosen.pop("epsilon", None)
        lines = {}
        for name, value in chosen.items():
            label, written = _SETTINGS.get(name, (_label(name), _text))
            with suppress(*UNFIT):
                if (value is not None or name == "epsilon") and value != []:
                    lines[label] = written(value)
        return lines

    def summary(self) -> dict[str, Any]:
        header = self.header
        about = {"id": self.id, "kind": self.kind, "title": self.title, "imported": self.imported}
        return about | {"method_version": header.method, "saved_at": header.saved}

    def as_json(self, result: dict[str, Any]) -> dict[str, Any]:
        content = {"task": self.header.fields, "resolved": self.header.resolved, "result": result}
        return {"format": "epsilon-lab earlier result", "version": 1, "caution": CAUTION, **self.summary(), **content}

    def _chosen(self) -> dict[str, Any]:
        fields = self.header.fields
        first = next((each for each in objects_in(fields) if "settings" in each), {})
        read = next((each for each in objects_in(fields) if "label" in each), {})
        parts = (fields.get("limits"), {name: read.get(name) for name in ("label", "person")}, first.get("settings"))
        chosen = {name: value for part in (*parts, fields) if isinstance(part, dict) for name, value in part.items()}
        return {name: value for name, value in chosen.items() if not any(objects_in(value))}


def earlier_results(store: Store, subjects: Iterable[str], *, steps: bool = False) -> list[EarlierResult]:
    """The weightiest kind first, then the newest. With `steps`, also the models and scores behind the findings."""
    found = []
    for subject in subjects:
        kinds = {key.split("/")[0] for key in store.keys(subject=subject) if not is_given(key.removesuffix(IMPORTED))}
        for kind in kinds if steps else kinds & FINDINGS.keys():
            headers = ((key, store.get_header(key)) for key in store.earlier_keys(kind, subject))
            found += [EarlierResult(key, header) for key, header in headers if header]
    rank = {kind: number for number, kind in enumerate(FINDINGS)}
    return sorted(found, key=lambda each: (rank.get(each.kind, len(rank)), -each.header.saved))


def with_data_names(
    store: Store, stored: Iterable[StoredData], *, steps: bool = False
) -> dict[str, tuple[str, EarlierResult]]:
    """By key, each with the name of its data."""
    return {
        each.key: (data.name, each) for data in stored for each in earlier_results(store, data.subjects, steps=steps)
    }


def may_be_imported(kind: str) -> bool:
    return KINDS[kind].shareable if kind in KINDS else kind in FINDINGS


def figures(result: dict[str, Any]) -> Lines:
    lines = {}
    with suppress(*UNFIT):
        lines["Recommended ε"] = epsilon_label(result["settings"]["epsilon"])
    for path, (label, written) in _FIGURES.items():
        for part in _PARTS:
            with suppress(*UNFIT):
                lines.setdefault(label, _figure(_at(result, f"{part}.{path}"), written))
    return lines


def table(result: dict[str, Any]) -> list[Lines]:
    """A study's lines, or those of the groups, records or clients."""
    with suppress(*UNFIT, StopIteration):
        rows = next(result[name] for name in ("table", "groups", "records", "clients") if name in result)
        return [_cells(row) for row in rows[:_MOST_ROWS]]
    return []


def _cells(row: dict[str, Any]) -> Lines:
    cells = {}
    for name, value in {**row.get("leakage", {}), **row}.items():
        figure = name.removesuffix("_low").removesuffix("_high")
        _, written = _FIGURES.get("advantage" if figure.endswith(("advantage", "chance")) else figure, ("", _text))
        with suppress(*UNFIT):
            cells[_label(name)] = _figure(value, written)
    return cells


def _figure(value: Any, written: Callable[[Any], str]) -> str:
    if isinstance(value, dict):
        low, high = (written(value[end]).removesuffix(" points") for end in ("low", "high"))
        return f"{written(value['value'])} ({low} to {high})"
    if value is None:
        raise ValueError
    return written(value)


def _at(value: Any, path: str) -> Any:
    for name in filter(None, path.split(".")):
        value = value[name]
    return value


def _label(name: str) -> str:
    return capital(_text(name).replace("_", " "))
