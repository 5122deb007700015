"""`--model auto`: the better private model for a table, picked from its public description and never from its rows."""

from dataclasses import dataclass

from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.training.family import Family
from epsilon_lab.engine.training.neural import MLP
from epsilon_lab.engine.training.tabular import TABULAR, Tabular

_MANY_FLAGS = 100


@dataclass(frozen=True, kw_only=True)
class Auto(Tabular):
    """It takes the settings that both of its choices take. Recipes and results name the choice, never "auto"."""

    def picked(self, data: DataCard) -> Family:
        """Bins add nothing to pixels, or to hundreds of yes-or-no columns."""
        if data.description is None:
            return TABULAR if data.scaled_columns or len(data.input_shape) != 1 else MLP
        types = [column.type for column in data.description.columns if column.role == "input"]
        return MLP if types.count("boolean") >= max(_MANY_FLAGS, 0.9 * len(types)) else TABULAR


AUTO = Auto(name="auto", title="Automatic", uses=TABULAR.uses)
