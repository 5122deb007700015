"""Every kind of task, for code that meets them by name. A test checks that no module is missing here."""

from epsilon_lab.engine import (
    demo,  # noqa: F401
    first_launch,  # noqa: F401
)
from epsilon_lab.engine.aggregation import desk  # noqa: F401
from epsilon_lab.engine.decision import pins  # noqa: F401
from epsilon_lab.engine.jobs.task import KINDS as KINDS
from epsilon_lab.engine.own_model import tasks  # noqa: F401
from epsilon_lab.engine.privacy import composition  # noqa: F401
from epsilon_lab.engine.shipping import scores, training  # noqa: F401
from epsilon_lab.engine.tables import inspection  # noqa: F401
