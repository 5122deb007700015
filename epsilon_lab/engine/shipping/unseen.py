"""Cells whose category a model has learnt nothing of its own about."""

import numpy as np

from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.phrases import counted, joined
from epsilon_lab.engine.tables.rows import hashed_parts, slot_of
from epsilon_lab.engine.training.binning import Binning
from epsilon_lab.engine.training.fitted import FittedModel

Unseen = dict[str, int] | None  # By column. None where the model keeps no list of categories.
_MOST_NAMED = 8


def count_unseen(model: FittedModel, data: Dataset) -> Unseen:
    """A listed category has a bin to itself. Under DP, one that few had cannot be told from one that none had."""
    if data.categories is None or model.description is None:
        return {}
    if not isinstance(model.encoder, Binning):
        return None
    parts, counts = hashed_parts(model.description), {}
    for part, slots, bins in zip(parts, data.categories.T, model.encoder.categories[-len(parts) :], strict=True):
        if part.column.type == "category":
            known = np.bincount(bins.bin_by_code)[bins.bin_by_code] == 1
            known[slot_of(part.name, "", data.category_width)] = True
            counts[part.column.name] = int((~known[slots]).sum())
    return {name: count for name, count in counts.items() if count}


def unseen_note(unseen: Unseen) -> list[str]:
    if unseen is None:
        return ["This kind of model keeps no list of categories, so new ones cannot be counted."]
    if not unseen:
        return []
    commonest = sorted(unseen, key=unseen.__getitem__, reverse=True)
    where = [f"{unseen[name]:,} in “{name}”" for name in commonest[:_MOST_NAMED]] + ["others"] * (
        len(unseen) > _MOST_NAMED
    )
    cells = counted(sum(unseen.values()), "cell holds", "cells hold")
    return [f"{cells} a category that is unseen, or was too rare to be listed under DP: {joined(where)}."]
