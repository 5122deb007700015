"""The model that a client fits for itself, as a value. It is trained on that client's rows without DP."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from epsilon_lab.engine.aggregation.curves import Binned, Curves
from epsilon_lab.engine.aggregation.schema import Finite, Schema
from epsilon_lab.engine.aggregation.trees import Tree, tree_logits
from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.data.description import DescribedColumn, Description, LabelClass, Layout
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.shipping.model_file import POOLED_FORMAT

FARTHEST = 6.0  # Standard deviations. Beyond them a straight line would be guessing.
NOT_PRIVATE = (
    "Not private for the rows that it was fitted on: they were used without DP. Keep this model and its predictions "
    "as you keep those rows."
)


class Scaler(Record):
    """Fitted on rows, so that a poorly chosen schema handicaps no baseline. It never touches a release."""

    centres: tuple[Finite, ...]
    scales: tuple[Annotated[Finite, Field(gt=0)], ...]

    @classmethod
    def of(cls, features: Floats, schema: Schema) -> Self:
        known = np.ma.masked_invalid(features.astype(float))
        scales = known.std(axis=0).filled(0)
        scales[(scales < 1e-9) | (np.arange(schema.width) >= len(schema.numbers))] = 1
        return cls(centres=known.mean(axis=0).filled(0).tolist(), scales=scales.tolist())

    def apply(self, features: Floats) -> Floats:
        scaled = np.divide(features - np.array(self.centres, np.float32), np.array(self.scales, np.float32))
        scaled[np.isnan(scaled)] = 0
        return scaled.clip(-FARTHEST, FARTHEST, out=scaled)


class PooledModel(Record):
    """Its log-odds are the sum of a straight line, curves and trees."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    format: Literal["epsilon-lab-pooled-model"] = POOLED_FORMAT
    version: Literal[1] = 1
    private: Literal[False] = False
    warning: str = NOT_PRIVATE
    public: Schema = Field(alias="schema")
    # How this client's table was read. The first files had only its further marks for a missing value, by column.
    layout: Layout | None = None
    columns: tuple[DescribedColumn, ...] = ()
    missing: dict[str, tuple[str, ...]] = Field(default_factory=dict, exclude=True)
    scaler: Scaler
    slopes: tuple[Finite, ...]  # On the scaled features.
    curves: tuple[Curves, ...]
    trees: tuple[Tree, ...] = ()

    @model_validator(mode="after")
    def _fits_schema(self) -> Self:
        if {len(self.slopes), len(self.scaler.centres), len(self.scaler.scales)} != {self.public.width}:
            raise ValueError("Its slopes and scales do not match the columns of its schema.")
        if any(max(tree.features) >= self.public.width for tree in self.trees):
            raise ValueError("Its trees do not match the columns of its schema.")
        for curves in self.curves:
            curves.require(self.public)
        return self

    @property
    def fitted_on(self) -> Description:
        inputs = self.columns or [
            DescribedColumn(name=name, type=kind, missing=self.missing.get(name, ()))
            for name, kind in self.public.types.items()
        ]
        label = DescribedColumn(name=self.public.label, type="boolean", role="label")
        classes = (LabelClass(name="no"), LabelClass(name="yes"))
        return Description.from_user(layout=self.layout or Layout(), classes=classes, columns=(*inputs, label))

    def logits(self, rows: Floats | Binned) -> Floats:
        rows = rows if isinstance(rows, Binned) else Binned(rows, self.public)
        logits = self.scaler.apply(rows.features) @ np.array(self.slopes, np.float32)
        return logits + sum(curves.logits(rows) for curves in self.curves) + tree_logits(self.trees, rows.features)
