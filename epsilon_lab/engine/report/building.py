"""A report, put together from stored results."""

import platform
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, NamedTuple

from epsilon_lab.engine.attacks.details import attack_tasks, chosen_groups, with_groups
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS, FullAttack
from epsilon_lab.engine.canary.audit import CanaryAudit
from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.data.features import original
from epsilon_lab.engine.decision.results import Accept, Limits, Recommendation
from epsilon_lab.engine.decision.runs import differences, findings_with, trained_on
from epsilon_lab.engine.decision.search import Recommend
from epsilon_lab.engine.decision.words import STAGE_TITLES
from epsilon_lab.engine.explore.findings import Findings
from epsilon_lab.engine.explore.verdict import stand_ins
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.report import words
from epsilon_lab.engine.report.command import rerun_command
from epsilon_lab.engine.report.content import Data, Decision, Guarantee, Report, SignOff, Tried
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.utility import MeasureUtility

_LIBRARIES = ("epsilon-lab", "tensorflow", "dp-accounting", "numpy", "scipy", "scikit-learn")
_EXACT = {
    "accountant": "Exact composition of Gaussian releases (Gaussian differential privacy)",
    "sampler": "Full batches: each step takes everyone, with the same probability",
}


class Brief(NamedTuple):
    """What a report is about: a search if there are limits, and otherwise the experiment as it stands."""

    start: Experiment
    limits: Limits | None = None
    shadows: int = DEFAULT_SHADOWS
    groups: tuple[str, ...] = ()
    accept: Accept = "proven"

    @property
    def search(self) -> Recommend | None:
        return Recommend.of(self.start, self.limits, self.shadows, self.groups) if self.limits else None

    def examined(self, results: Results) -> Experiment:
        """The search must have finished."""
        search = self.search
        return search.experiment_of(results[search].evidence) if search else self.start

    def tasks(self, results: Results) -> list[Task[Any]]:
        """The search must have finished."""
        run = self.examined(results)
        audits: list[Task[Any]] = [run.calibration, CanaryAudit(experiment=run)] if run.calibration else []
        return [MeasureUtility(experiment=run), *attack_tasks(run, self.shadows, self.groups), *audits]


def build_report(lab: Lab, brief: Brief, sign_off: SignOff) -> Report:
    """From stored results: those of `brief.search` and `brief.tasks`."""
    run, found = brief.examined(lab), lab[brief.search].accepting(brief.accept) if brief.search else None
    utility = lab[MeasureUtility(experiment=run)]
    leakage = with_groups(*(lab[task] for task in attack_tasks(run, brief.shadows, brief.groups)))
    budget, canary = run.budget(lab), lab[CanaryAudit(experiment=run)] if run.calibration else None
    reported = Findings(run, budget, utility, None, leakage)
    said = words.decision(found, brief.search.experiment if brief.search else run, reported, canary)
    if lab.gave_imported:
        said.cautions.insert(0, words.IMPORTED)
    return Report(
        created=datetime.now(UTC).replace(microsecond=0),
        **dict(sign_off),
        decision=Decision(
            outcome=found and ("in doubt" if said.in_doubt else found.outcome),
            epsilon=found.epsilon if found and not said.in_doubt else None,
            accept=brief.accept,
            groups=chosen_groups(run.data, brief.groups),
            limits=brief.limits,
            confirmations=found.confirmations if found else (),
            more_rows=found.more_rows if found else None,
            **said._asdict(),
        ),
        data=_data(run.data),
        training=run.recipe,
        stand_ins=stand_ins(run).strip(),
        guarantee=_guarantee(run, budget),
        not_covered=words.not_covered(run),
        utility=utility,
        leakage=leakage.without_curves(),
        assumptions={name: ATTACKS[name].assumption for name in leakage.attacks},
        not_run=words.not_run(leakage, canary),
        canary=canary,
        tried=_tried(lab, brief, found, reported),
        versions=_versions(),
        command=rerun_command(lab, brief.start, brief.limits, brief.shadows, brief.groups, brief.accept),
    )


def _data(card: DataCard) -> Data:
    source = original(card.source)
    table = source if isinstance(source, ImportTable) else None
    return Data(
        about=card.about,
        fingerprint=card.fingerprint,
        description=card.description,
        file_hash=table.upload.digest if table else None,
        label=card.description.label if card.description else None,
        rows=card.rows,
        people=card.people,
        classes=len(card.classes),
        unit_of_privacy=words.unit_of_privacy(card),
    )


def _guarantee(run: Experiment, budget: Budget | None) -> Guarantee | None:
    privacy = run.recipe.privacy
    if privacy is None or budget is None:
        return None
    return Guarantee(
        epsilon=privacy.epsilon,
        budget=budget,
        clip=privacy.clip,
        noise_deviation=privacy.plan(budget).noise_deviation,
        meaning=words.meaning(privacy.epsilon, budget.delta, run.data),
        **(_EXACT if run.calibration and run.calibration.statistics_share else {}),
    )


def _tried(lab: Lab, brief: Brief, found: Recommendation | None, reported: Findings) -> tuple[Tried, ...]:
    start, examined = brief.search.experiment if brief.search else brief.start, reported.experiment
    roles: dict[str, str] = {}
    for trial in found.trials if found else ():
        run = Experiment(data=start.data, settings=trial.settings).measured
        roles |= {_model(run): STAGE_TITLES[trial.stage], _model(run.baseline): "Baseline"}
    roles |= {_model(examined.attacked): "Attacked", _model(examined.attacked.baseline): "Baseline"}
    roles |= {_model(examined.measured.baseline): "Baseline", _model(examined.measured): words.REPORTED}
    # The store may hold an attack on the reported run with more shadows. The report gives one figure for it.
    standing_in = {_model(examined.measured), _model(examined.attacked)}
    runs = [findings_with(lab, *run) for run in trained_on(lab, start.data).items()]
    runs = [each._replace(attack=reported.attack) if _model(each.experiment) in standing_in else each for each in runs]
    runs.sort(key=lambda each: each.epsilon or float("inf"))
    own_kind = (each for each in runs if each.utility and each.utility.no_dp_model == each.experiment.family.title)
    accuracies = {_model(each.experiment.baseline): each.utility and each.utility.no_dp_accuracy for each in own_kind}
    return tuple(
        Tried(
            role=roles.get(_model(each.experiment), "Other"),
            epsilon=each.epsilon,
            differences=tuple(differences(each.experiment, start.measured)),
            fingerprint=each.experiment.data.fingerprint,
            training=each.experiment.recipe,
            accuracy=each.utility.accuracy if each.utility else accuracies.get(_model(each.experiment)),
            kept=each.utility.kept if each.utility else None,
            ceiling=each.budget.advantage_ceiling if each.budget else None,
            advantage=each.leakage.headline.advantage if each.leakage else None,
            attack=each.leakage.extent if each.leakage else None,
        )
        for each in runs
    )


def _model(experiment: Experiment) -> str:
    return TrainModel(experiment=experiment).key


def _versions() -> dict[str, str]:
    installed = {name: each.version for name in _LIBRARIES for each in metadata.distributions(name=name)}
    method = ".".join(str(kind.method_version) for kind in (TrainModel, FullAttack, Recommend))
    return {**installed, "python": platform.python_version(), "method": method}
