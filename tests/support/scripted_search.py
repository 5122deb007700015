"""A search for an epsilon over results that are scripted instead of trained."""

from statistics import NormalDist

from epsilon_lab.engine.attacks.details import GroupBreakdown
from epsilon_lab.engine.attacks.results import AttackResult, Breakdown, Leakage
from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.catalogue.published import Digits
from epsilon_lab.engine.data.dataset import About, DataCard
from epsilon_lab.engine.decision.results import Limits
from epsilon_lab.engine.decision.search import Recommend
from epsilon_lab.engine.decision.words import reason
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.privacy.calibration import Calibrate
from epsilon_lab.engine.privacy.composition import Compose, Total
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.records import Interval
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.utility import BestAtClasses, ClassUtility


def around(value, half=0.01):
    return Interval(value=value, low=value - half, high=value + half)


def rising(run):
    """Reaches 0.9, by its lower end, between epsilon 0.5 and 0.7 on 10,000 rows."""
    signal = run.settings.epsilon * run.recipe.train_size / 10_000
    return signal / (signal + 0.06) - 0.3 * (run.settings.recipe == "classic" and signal > 0.1)


def leakage(advantage, exposed=(), above_ceiling=False):
    headline = AttackResult.model_construct(advantage=around(advantage), exposed_classes=exposed)
    found = {"extent": "full", "leak_detected": advantage > 0.01, "smallest_visible_leak": 0.02, "hot_spots": ()}
    return Leakage.model_construct(headline=headline, above_ceiling=above_ceiling, **found)


class Script(InMemory):
    """The ceiling is about a tenth of epsilon."""

    def __init__(self, kept=rising, advantage=0.0, half=0.01, hot_spot=None):
        super().__init__()
        self.hot_spot = hot_spot
        self.kept, self.advantage, self.half, self.made = kept, advantage, half, []

    def make(self, task):
        self.made.append(task)
        if isinstance(task, Calibrate):
            ceiling = 2 * NormalDist().cdf(task.epsilon / 8) - 1
            fields = {"noise_multiplier": 5 / task.epsilon, "epsilon_spent": task.epsilon, "advantage_ceiling": ceiling}
            return Budget(schedule=task.schedule, delta=task.delta, **fields)
        if isinstance(task, Compose):
            epsilon = task.budget.epsilon_spent * task.times**0.5
            return Total(epsilon=epsilon, delta=task.budget.delta, ceiling=2 * NormalDist().cdf(epsilon / 8) - 1)
        if isinstance(task, FullAttack):
            return leakage(self.advantage)
        if isinstance(task, GroupBreakdown):
            return Breakdown(measure="accuracy", groups=(), max_chance=None, worst=self.hot_spot)
        kept = self.kept(task.experiment)
        rates = dict.fromkeys(("train_accuracy", "majority_accuracy", "balanced_accuracy"), 0.5)
        kept = None if kept is None else around(kept, self.half)
        return ClassUtility(
            accuracy=around(0.1 + 0.8 * kept.value if kept else 0.1),
            no_dp_accuracy=around(0.9),
            no_dp_model="Scripted",
            best_no_dp=BestAtClasses(model="Scripted", accuracy=around(0.9), auc=None),
            measure="accuracy",
            kept=kept,
            **dict.fromkeys(("auc", "no_dp_auc", "caught")),
            **rates,
        )

    def search(
        self,
        max_advantage,
        min_utility,
        rows=20_000,
        groups=(),
        accept="proven",
        data=None,
        on="kept",
        models=1,
        **settings,
    ):
        limits = Limits(max_advantage=max_advantage, min_utility=min_utility, on=on, models=models)
        self.task = Recommend.of(
            Experiment(data=data or card(rows), settings=Settings(**settings)), limits, groups=groups
        )
        while missing := [need for need in self.task.needs(self) if need not in self]:
            self.by_key |= {need.key: self.make(need) for need in missing}
        found = self.task.run(self).accepting(accept)
        self.reason = reason(found, self.task.experiment)
        return found

    @property
    def attacks(self):
        return [task for task in self.made if isinstance(task, FullAttack)]


def card(rows):
    return DataCard(
        source=Digits(),
        about=About(title="Scripted"),
        fingerprint=str(rows),
        origin="",
        rows=rows,
        people=None,
        input_shape=(5,),
        scaled_columns=0,
        can_centre=False,
        classes=tuple("abcdefghij"),
        class_counts=(rows // 50, *[rows // 10] * 8, rows * 9 // 50),
        groupings=("Ward",),
    )
