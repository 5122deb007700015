"""What one set of people has spent, and what the cap leaves them."""

from typing import Any, NamedTuple

from epsilon_lab.engine.ledger.entries import Cap, Entry
from epsilon_lab.engine.privacy.composition import Total, compose, largest_further
from epsilon_lab.engine.privacy.plan import USUAL_DELTA, Cost


class Standing(NamedTuple):
    entries: tuple[Entry, ...]  # All that may have one of these people in them.
    cap: Cap
    user: str  # Who is looking.

    @property
    def costs(self) -> list[Cost]:
        return [entry.cost for entry in self.entries]

    @property
    def total(self) -> Total:
        return compose(self.costs)

    @property
    def left(self) -> Total | None:
        """The most that one more table model may spend. None if there is no cap, or no room."""
        delta = min((cost.delta for cost in self.costs if cost.delta), default=USUAL_DELTA)
        return largest_further(self.costs, self.cap.allows, delta) if self.cap.is_set else None

    @property
    def shown(self) -> list[Entry]:
        """A colleague's entries count, but say nothing of their data."""
        hidden = {"table": "a colleague's data", "name": "", "release": ""}
        return [each if each.user == self.user else each.model_copy(update=hidden) for each in self.entries]

    @property
    def tables(self) -> list[str]:
        return list(dict.fromkeys(entry.table for entry in reversed(self.shown) if entry.table))

    def as_json(self) -> dict[str, Any]:
        total, left, no_room = self.total, self.left, 0.0 if self.cap.is_set else None
        return {
            "tables": self.tables,
            "epsilon_total": total.epsilon,
            "delta_total": total.delta,
            "advantage_ceiling": total.ceiling,
            "epsilon_left": left.epsilon if left else no_room,
            "ceiling_left": left.ceiling if left else no_room,
            "entries": [entry_as_json(entry) for entry in self.shown],
        }


def entry_as_json(entry: Entry) -> dict[str, Any]:
    fields = entry.model_dump(mode="json", include={"made", "kind", "table", "name", "epsilon", "delta", "unit"})
    return {"id": entry.release, **fields, "advantage_ceiling": entry.cost.advantage_ceiling}
