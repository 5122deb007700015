"""Asking a model about made-up rows, which are put together from the cells of real ones."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Codes, Flags, Floats
from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.data.description import Description
from epsilon_lab.engine.training.fitted import FittedModel

_CELLS_AT_ONCE = 2_000_000


class Questions(NamedTuple):
    """The rows under attack as a table, and a way to ask the model about others like them."""

    cells: Floats  # [rows, places]: numbers, and codes for categories. NaN is missing.
    is_category: Flags  # Per place.
    places: Mapping[str, list[int]]  # Where each column stands. It may take several places.
    # Given, for each place of each made-up row, the real row that supplies it: the model's logits or amounts.
    ask: Callable[[Codes], Floats]

    def with_cells_of(self, donors: Codes, replaced: Flags) -> Floats:
        """The answers for every row, with some of its cells replaced by its donor's."""
        rows, replaced = np.arange(len(self.cells)), np.broadcast_to(replaced, self.cells.shape)
        parts = np.array_split(rows, self.cells.size // _CELLS_AT_ONCE + 1)
        return np.concatenate([self.ask(np.where(replaced[part], donors[part, None], part[:, None])) for part in parts])


def questions_for(model: FittedModel | None, data: Dataset, rows: Codes) -> Questions | None:
    """None unless the data is a table and the model was kept."""
    if model is None or data.description is None:
        return None
    parts = {
        name: part[rows] for name in ("features", "numbers", "categories") if (part := getattr(data, name)) is not None
    }
    widths = [part.shape[1] for part in parts.values()]

    def ask(sources: Codes) -> Floats:
        split = zip(parts.items(), np.split(sources, np.cumsum(widths)[:-1], axis=1), strict=True)
        made_up = {name: np.take_along_axis(part, own, axis=0) for (name, part), own in split}
        return model.predict(data.model_copy(update=made_up))

    is_category = np.repeat([name == "categories" for name in parts], widths)
    return Questions(np.hstack(list(parts.values())), is_category, _places(data.description), ask)


def _places(description: Description) -> dict[str, list[int]]:
    """As `encode_rows` lays them out. A date is a number, and also a month and a weekday."""
    from epsilon_lab.engine.tables.rows import hashed_parts, ordered_inputs

    inputs = ordered_inputs(description)
    owners = [each.name for types in (["boolean"], ["number", "date"]) for each in inputs if each.type in types]
    owners += [part.column.name for part in hashed_parts(description)]
    places: dict[str, list[int]] = {}
    for place, name in enumerate(owners):
        places.setdefault(name, []).append(place)
    return places
