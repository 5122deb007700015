"""What the rest of the program needs to know of one attack."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.attacks.choice import threshold_levels
from epsilon_lab.engine.attacks.evidence import Evidence
from epsilon_lab.engine.attacks.results import Inferences, Scores
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.phrases import counted
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.outputs import Outputs


class Attack(NamedTuple):
    """An attack scores each row, higher for a likely member. Its module must be quick to import."""

    name: str
    title: str
    assumption: str  # What the attacker has and does, in one plain sentence.
    # Where the scores come from. With neither, they are the log-odds of each row's own label.
    from_evidence: Callable[[Evidence], Floats] | None = None
    own_tasks: Callable[[Experiment, int], Sequence[Task[Scores] | Task[Inferences]]] | None = (
        None  # Their scores add up.
    )
    # The rules to choose among, as `choice.choose` takes them, from the outputs and the scores.
    levels: Callable[[Outputs, Floats], NDArray[Any]] = lambda _, scores: threshold_levels(scores)
    has_curves: bool = True  # Not if `levels` ignores the scores.
    validated: bool = False  # It is also tried on one more shadow, which it did not learn from.
    fewest_shadows: int = 0
    needs_scores: bool = True  # Not if it also works on a model that returns just its decision.
    obstacle: Callable[[Experiment, int], str] = lambda *_: ""  # Why it cannot run with that many shadows.
    seconds: float = 0.0  # For `from_evidence` to train a model of its own.

    @property
    def is_quick(self) -> bool:
        return self.own_tasks is None and not self.seconds

    @property
    def too_few_shadows(self) -> str:
        return f"It needs at least {counted(self.fewest_shadows, 'shadow model')}."
