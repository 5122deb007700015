"""The ledger in plain words, the same on pages, in commands and in reports."""

from epsilon_lab.engine.ledger.entries import Cap, Entry
from epsilon_lab.engine.ledger.standing import Standing
from epsilon_lab.engine.phrases import ceiling_points, counted, epsilon_bound, joined
from epsilon_lab.engine.privacy.composition import Total

_KINDS = {"model": "Model", "release": "Pooling release", "elsewhere": "Trained elsewhere"}


def amount(total: Total) -> str:
    return f"ε = {epsilon_bound(total.epsilon)}, a ceiling of {ceiling_points(total.ceiling)} points"


def cap_text(cap: Cap) -> str:
    parts = [cap.epsilon and f"ε = {cap.epsilon:g}", cap.advantage and f"{100 * cap.advantage:.6g} points"]
    return joined([part for part in parts if part])


def title(entry: Entry) -> str:
    return _KINDS[entry.kind] + (f": {entry.name}" if entry.name else "")


def spent(standing: Standing) -> str:
    if not standing.entries:
        return "Nothing has been spent on these people."
    entries = counted(len(standing.entries), "entry", "entries")
    return f"Spent on these people: {amount(standing.total)}, in {entries}."


def remaining(standing: Standing) -> str:
    if not standing.cap.is_set:
        return "No cap is set."
    cap = f"The cap of {cap_text(standing.cap)}"
    if left := standing.left:
        return f"{cap} leaves room for one more model of up to {amount(left)}."
    return f"{cap} {'is used up' if standing.cap.allows(standing.total) else 'has been passed'}."


def caveats(standing: Standing) -> list[str]:
    said = []
    if len(standing.tables) > 1:
        said.append("Tables count together unless they are shown to have no person in common.")
    if {"person", "row"} <= {entry.unit for entry in standing.entries}:
        said.append("Some entries protect a row. Someone with several rows in those is protected less than this.")
    return said


def refusal(standing: Standing, total: Total) -> str:
    said = [f"Refused: it would take these people to {amount(total)}.", remaining(standing), *caveats(standing)]
    return " ".join([*said, "Nothing was spent."])
