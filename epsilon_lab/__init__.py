"""Choose epsilon for differentially private training by measuring accuracy and leakage.

The names here are the stable Python API, which docs/python.md describes. Each is imported when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from epsilon_lab.engine.errors import InputError, LabError, OverBudgetError

if TYPE_CHECKING:
    from epsilon_lab.engine.own_model.api import AuditResult, audit
    from epsilon_lab.engine.shipping.estimator import Model, load, train

__all__ = ["AuditResult", "InputError", "LabError", "Model", "OverBudgetError", "audit", "load", "train"]

_MODULES = dict.fromkeys(("Model", "load", "train"), "shipping.estimator")
_MODULES |= dict.fromkeys(("AuditResult", "audit"), "own_model.api")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.engine.{_MODULES[name]}"), name)
