"""XGBoost, kept in its own model format."""

from collections.abc import Callable
from typing import Any

import numpy as np

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.jobs.progress import report_progress
from epsilon_lab.engine.training.family import Parameters, training_rows, values_per_row
from epsilon_lab.engine.training.objective import Labels, Objective, output_count, padded
from epsilon_lab.engine.training.recipes import Recipe
from epsilon_lab.engine.training.setting_fields import Growth
from epsilon_lab.engine.training.trees import Trees


class Boosting(Trees):
    def seconds(self, recipe: Recipe, data: DataCard) -> float:
        trees = self.growth(recipe.growth)["trees"] * (len(data.classes) if len(data.classes) > 2 else 1)
        return 0.2 + 6e-10 * training_rows(recipe, data) * values_per_row(data) * trees

    def memory(self, recipe: Recipe, data: DataCard) -> int:
        return 250_000_000 + training_rows(recipe, data) * (24 * values_per_row(data) + 16 * output_count(data))

    def grow(
        self, inputs: Any, targets: Labels, objective: Objective, seed: int, changed: Growth | None = None
    ) -> Parameters:
        import xgboost

        growth = self.growth(changed)
        rounds = growth.pop("trees")

        class Progress(xgboost.callback.TrainingCallback):
            def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
                report_progress((epoch + 1) / rounds)
                return False

        trees = {"classes": xgboost.XGBClassifier, "amount": xgboost.XGBRegressor}[objective.kind](
            n_estimators=rounds, **growth, random_state=seed, n_jobs=1, callbacks=[Progress()]
        )
        return {"booster": np.frombuffer(trees.fit(inputs, targets).get_booster().save_raw("ubj"), np.uint8)}

    def scorer(self, parameters: Parameters, objective: Objective) -> Callable[[Floats], Floats]:
        import xgboost

        booster = xgboost.Booster(model_file=bytearray(parameters["booster"]))

        def margins(inputs: Floats) -> Floats:
            # It was grown on a sparse table, where XGBoost takes an empty slot as missing rather than as 0.
            inputs = np.where(parameters["is_slot"] & (inputs == 0), np.float32(np.nan), inputs)
            return padded(booster.inplace_predict(inputs, predict_type="margin"), len(parameters["classes"]))

        return margins


XGBOOST = Boosting(
    name="xgboost",
    title="XGBoost (no DP)",
    uses=frozenset({"trees", "max_depth", "min_child_weight", "learning_rate"}),
    usual=Growth(trees=100, max_depth=6, min_child_weight=1, learning_rate=0.3),
)
