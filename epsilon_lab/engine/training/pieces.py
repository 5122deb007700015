"""Compiled code needs fixed shapes and Poisson batches vary, so a batch is summed in pieces and never cut short."""

import math
from typing import NamedTuple

from epsilon_lab.engine.privacy.plan import Plan, Schedule
from epsilon_lab.engine.training.architecture import Architecture

_WIDEST = 512
# More than this many values in a piece fall out of the processor's cache.
_VALUES_PER_PIECE = 1 << 19


class Pieces(NamedTuple):
    """Widths, in units: of one piece that every step takes, and of as many more as its batch needs. 0 is none."""

    first: int
    rest: int


def pieces_for(architecture: Architecture, plan: Plan | Schedule, *, plain: bool) -> Pieces:
    """Only speed depends on this choice."""
    schedule, groups = (plan.budget.schedule, plan.microbatches) if isinstance(plan, Plan) else (plan, None)
    values = sum(layer.positions * (layer.inputs + layer.outputs) for layer in architecture.layers)
    if plain or groups:
        values = values * schedule.batch_size // (groups or schedule.batch_size) + architecture.parameters
    widest = min(max(_VALUES_PER_PIECE // values, 1), _WIDEST)
    units = groups or schedule.batch_size
    varies = isinstance(plan, Plan) and not groups
    spread = math.sqrt(units * (1 - schedule.rate)) if varies else 0
    if units + 2 * spread <= widest:
        # Even at a rate of 1 there must be a further piece, or one more person would displace another.
        return Pieces(math.ceil(units + 0.6 * spread), max(math.ceil(1.2 * spread), int(varies)))
    most = units + 1.5 * spread
    return Pieces(0, math.ceil(most / math.ceil(most / widest)))
