"""A model's outputs on rows that it did and did not train on, which serve every attack."""

from epsilon_lab.engine.records import Array, Record
from epsilon_lab.engine.training.fitted import FittedModel


class Outputs(Record):
    rows: Array  # Indices into the data set, ascending: the model's training rows and as many held-out ones.
    labels: Array
    member: Array  # Whether the model trained on the row.
    logits: Array  # float32 [rows, classes].
    people: Array | None = None
    # A disjoint shadow's log-odds of the true class on the target's rows, none of which it trained on.
    # A paired shadow has the target's rows as its own.
    target_log_odds: Array | None = None
    seconds: float = 0.0
    # In one entry with its outputs, so that the two are never of different runs. Shadows and version 1 kept none.
    fitted: FittedModel | None = None
