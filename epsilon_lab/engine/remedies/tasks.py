"""The remedies for a model that is trained here. Each is an ordinary experiment, or one that gives out less."""

from collections.abc import Sequence
from typing import Any, get_args

from epsilon_lab.engine.attacks.asking_tasks import target_and_questions
from epsilon_lab.engine.attacks.details import GroupingTask, attack_tasks, chosen_groups, with_groups
from epsilon_lab.engine.attacks.direct import Models
from epsilon_lab.engine.attacks.serving import Serving, servings
from epsilon_lab.engine.attacks.shadows import AttackTask, models, reading_seconds, sensitive_inputs, shadow_outputs
from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.remedies.results import EPSILONS, Kind, Remedy, worth_of
from epsilon_lab.engine.remedies.stricter import stricter
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.settings import Epsilon, Settings
from epsilon_lab.engine.training.trees import Trees

_L2 = 5e-3  # The original study's stronger penalty.


class TryRemedy(GroupingTask[Remedy], AttackTask[Remedy]):
    """`experiment` is the current model, without DP."""

    kind: Kind
    epsilon: Epsilon | None = None
    shadows: int = DEFAULT_SHADOWS
    groups: tuple[str, ...] = ()

    shareable = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        if self.kind in get_args(Serving):
            return [*models(self.experiment, self.shadows), self.experiment.data.source]
        tried, _ = self._tried()
        trained = (TrainModel(experiment=each) for each in (self.experiment, tried))
        return [*tried.calibrations, *trained, *attack_tasks(tried, self.shadows, self.groups)]

    def run(self, results: Results) -> Remedy:
        data, (tried, change) = self.experiment.data, self._tried()
        if self.kind == "rounded" or self.kind == "labels":
            served = self._models(results).serving(self.kind)
            model, leakage, change = served.target, served.attack(), servings(data.bands)[self.kind]
        else:
            model = results[TrainModel(experiment=tried)]
            leakage = with_groups(*(results[task] for task in attack_tasks(tried, self.shadows, self.groups)))
        current = results[TrainModel(experiment=self.experiment)]
        return Remedy(
            kind=self.kind,
            change=change,
            epsilon=self.epsilon,
            ceiling=tried.ceiling(results),
            worth=worth_of(model, current, data.measure, data.classes),
            leakage=leakage.without_curves(),
        )

    def seconds(self) -> float:
        return 2 + reading_seconds(self.experiment, 300) if self.kind in get_args(Serving) else 0.05

    def _tried(self) -> tuple[Experiment, str]:
        current, family = self.experiment, self.experiment.family
        if self.kind == "dp":
            private = (
                current.vary(epsilon=self.epsilon) if family.private else self._other("auto", epsilon=self.epsilon)
            )
            return private, f"{private.family.title}, trained with DP"
        if self.kind != "regularised":
            return current, family.title.removesuffix(" (no DP)")
        if family.takes("l2") and current.recipe.optimiser:
            l2 = min(max(_L2, 4 * current.recipe.optimiser.l2), 1)
            return current.vary(l2=l2), f"L2 {l2:g}"
        # The table model sets its own penalty, so trees stand in for it.
        trees = current if isinstance(family, Trees) else self._other("xgboost")
        assert isinstance(trees.family, Trees)
        changes = stricter(trees.family.growth(trees.recipe.growth))
        said = ", ".join(f"{Settings.model_fields[name].title} {value:g}" for name, value in changes.items())
        return trees.vary(**changes), said.capitalize() if trees is current else f"XGBoost: {said.lower()}"

    def _other(self, model: str, **settings: Any) -> Experiment:
        """Another kind of model on the same people."""
        split = self.experiment.recipe.model_dump(include={"train_size", "design", "seed", "replicate"})
        return Experiment(data=self.experiment.data, settings=Settings(model=model, **split, **settings))

    def _models(self, results: Results) -> Models:
        current, columns = self.experiment, self._groupings(results)
        target, questions = target_and_questions(results, current)
        chosen = (columns[name] for name in chosen_groups(current.data, self.groups))
        return Models(
            target,
            current.data.label_groups,
            shadow_outputs(results, current, self.shadows),
            self.shadows,
            questions,
            sensitive_inputs(current),
            [each.replace(codes=each.codes[target.rows]) for each in chosen],
            bands=current.data.bands,
        )


def remedy_tasks(
    experiment: Experiment,
    shadows: int = DEFAULT_SHADOWS,
    groups: Sequence[str] = (),
    epsilons: Sequence[float | str] = EPSILONS,
) -> list[TryRemedy]:
    """A model with DP is compared as one of the DP options, and its twin without DP as the current one."""
    own = experiment.settings.epsilon
    current = TryRemedy.from_user(
        experiment=experiment.vary(epsilon=None), kind="current", shadows=shadows, groups=tuple(groups)
    )
    private = {current.replace(kind="dp", epsilon=each) for each in (*epsilons, own) if each is not None}
    plain = (current.replace(kind=kind) for kind in ("regularised", *servings(experiment.data.bands)))
    return [current, *plain, *sorted(private, key=lambda each: each.epsilon or 0)]
