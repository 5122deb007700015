"""Every model that the store holds for some data: what a reviewer must know was tried."""

from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.data.dataset import DataCard, Describe
from epsilon_lab.engine.explore.findings import Findings, findings
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.families import FAMILIES
from epsilon_lab.engine.training.settings import Settings


def trained_on(lab: Lab, data: DataCard) -> dict[Experiment, FullAttack | None]:
    """Oldest first, each with its fullest attack. Other labels or columns of the same file count; shadows do not."""
    origins = [data.origin]
    if data.source.subject:
        origins += [card.origin for each in lab.store.tasks(Describe, data.source.subject) if (card := lab.get(each))]
    found: dict[Experiment, FullAttack | None] = {}
    for origin in dict.fromkeys(origins):
        attacks = sorted(lab.store.tasks(FullAttack, origin), key=lambda each: (len(each.runnable), each.shadows))
        fullest = {TrainModel(experiment=each.experiment).key: each for each in attacks}
        targets = (model for model in lab.store.tasks(TrainModel, origin) if model.shadow is None)
        found |= {model.experiment: fullest.get(model.key) for model in targets}
    return found


def findings_with(lab: Lab, experiment: Experiment, attack: FullAttack | None) -> Findings:
    found = findings(lab, experiment)
    return found._replace(attack=lab.get(attack)) if attack else found


def differences(experiment: Experiment, reference: Experiment) -> list[str]:
    """How its settings, other than epsilon, differ from the reference's."""
    own, other = (each.settings.replace(train_size=each.recipe.train_size) for each in (experiment, reference))
    unused = {"epsilon"} if own.epsilon else {"epsilon", "clip", "delta", "microbatches"}
    found = [_described(name, value) for name, value in own if name not in unused and value != getattr(other, name)]
    if experiment.data.fingerprint != reference.data.fingerprint and not own.family.images:
        found.insert(0, "other columns or label")
    return found


def _described(name: str, value: object) -> str:
    title = (Settings.model_fields[name].title or name.replace("_", " ")).lower().replace("l2", "L2")
    match value:
        case None:
            return f"automatic {title}"
        case bool():
            return "classes balanced" if value else "classes not balanced"
        case str():
            return FAMILIES[value].title if name == "model" else f"{value} {title}"
        case tuple():
            return f"{title} {' + '.join(map(str, value))}"
        case float():
            return f"{title} {value:g}"
    return f"{title} {value}" if name == "seed" else f"{title} {value:,}"
