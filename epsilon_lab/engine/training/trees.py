"""What the tree families share. They are what most users run today, and serve as baselines without DP."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Codes, Floats
from epsilon_lab.engine.data.dataset import DataCard, Dataset
from epsilon_lab.engine.data.encoding import Encoder, RowNumbers
from epsilon_lab.engine.privacy.plan import Plan
from epsilon_lab.engine.training.binning import Binning
from epsilon_lab.engine.training.family import Family, Parameters, Predictor, Randomness, TrainingSet
from epsilon_lab.engine.training.objective import LEAST_PROBABILITY, Labels, Objective
from epsilon_lab.engine.training.recipes import Recipe
from epsilon_lab.engine.training.setting_fields import Growth, SettingFields


class _Rows(NamedTuple):
    inputs: Any
    slots: int  # The last so many inputs are category slots.


def _varying_columns(inputs: Any) -> Codes:
    if isinstance(inputs, np.ndarray):
        return np.flatnonzero(inputs.min(axis=0) < inputs.max(axis=0))
    # SciPy's own minimum and maximum would copy the whole table.
    least, most = (np.full(inputs.shape[1], start, np.float32) for start in (np.inf, -np.inf))
    np.minimum.at(least, inputs.indices, inputs.data)
    np.maximum.at(most, inputs.indices, inputs.data)
    filled = np.zeros(inputs.shape[1], np.intp)
    np.add.at(filled, inputs.indices, 1)
    return np.flatnonzero((least < most) | ((filled > 0) & (filled < inputs.shape[0])))


@dataclass(frozen=True, kw_only=True)
class Trees(Family):
    """The libraries see only the columns that vary, and the classes that occur, numbered from 0."""

    usual: Growth  # The library's defaults.

    def recipe(self, settings: SettingFields, data: DataCard) -> Recipe:
        chosen = {name: getattr(settings, name) for name in self.uses}
        changed = {name: value for name, value in chosen.items() if value not in (None, getattr(self.usual, name))}
        return super().recipe(settings, data).replace(growth=Growth(**changed) if changed else None)

    def growth(self, changed: Growth | None) -> dict[str, Any]:
        """Every setting that it uses."""
        return self.usual.model_dump(include=set(self.uses)) | (changed or Growth()).model_dump(exclude_none=True)

    @abstractmethod
    def grow(
        self, inputs: Any, targets: Labels, objective: Objective, seed: int, changed: Growth | None = None
    ) -> Parameters:
        """`inputs` is sparse if there are categories."""

    @abstractmethod
    def scorer(self, parameters: Parameters, objective: Objective) -> Callable[[Floats], Floats]: ...

    def inputs(self, encoder: Encoder | Binning, data: Dataset, rows: RowNumbers) -> _Rows:
        assert isinstance(encoder, Encoder)
        if data.category_width:
            return _Rows(encoder.encode_sparsely(data, rows), data.category_width)
        return _Rows(encoder.encode(data, rows).reshape(len(rows), -1), 0)

    def fit(self, recipe: Recipe, rows: TrainingSet, plan: Plan | None, random: Randomness) -> Parameters:
        seen, targets, one_leaf = rows.objective.among_seen(rows.labels)
        inputs, slots = rows.inputs
        # Most category slots are empty. They would dilute the columns that a forest draws for each split.
        varying = _varying_columns(inputs)
        known = {"classes": seen, "columns": varying, "is_slot": varying >= inputs.shape[1] - slots}
        if targets.min() == targets.max() or not len(varying):
            return {**known, "constant": rows.objective.from_leaves(one_leaf)}
        seed = (int(random.public.integers(2**31)) + recipe.replicate) % 2**31
        return {**known, **self.grow(inputs[:, varying], targets, rows.objective, seed, recipe.growth)}

    def predictor(self, parameters: Parameters, objective: Objective) -> Predictor:
        constant = parameters.get("constant")
        score = self.scorer(parameters, objective) if constant is None else lambda x: np.tile(constant, (len(x), 1))

        def outputs(inputs: Floats) -> NDArray[np.float32]:
            scores = score(inputs.reshape(len(inputs), -1)[:, parameters["columns"]])
            unseen = scores.min(axis=1, keepdims=True) + np.log(LEAST_PROBABILITY)
            every_output = np.repeat(unseen, objective.outputs, axis=1).astype(np.float32)
            every_output[:, parameters["classes"]] = scores
            return every_output

        return outputs

    def key_fields(self, settings: SettingFields, data: DataCard) -> dict[str, Any]:
        """Version 1 keyed trees by a network's settings, which they never read. Its results must still be found."""
        fields = super().key_fields(settings, data)
        size, tuned = fields["train_size"], settings.recipe == "tuned"
        batch_size = settings.batch_size or min(max(100, size // 100) if tuned else 100, 1000, size)
        epochs = settings.epochs or (max(20, 1000 * batch_size // size) if tuned else 15)
        rate, l2 = (0.01, min(10 / size, 1e-3)) if tuned else (1e-3, 1e-8)
        optimiser = {"name": "adam", "learning_rate": rate, "decays": tuned, "l2": l2, "dropout": 0.0}
        optimiser |= settings.model_dump(include={"l2", "dropout"}, exclude_none=True)
        return fields | {
            "batch_size": batch_size,
            "epochs": epochs,
            "optimiser": optimiser,
            "balance": settings.balance,
        }
