"""A report, put together from stored results."""

import platform
from datetime import UTC, datetime
from importlib import metadata

from epsilon_lab.engine.attacks.details import attack_tasks, chosen_groups, with_groups
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.canary.audit import CanaryAudit
from epsilon_lab.engine.data.dataset import DataCard
from epsilon_lab.engine.data.features import original
from epsilon_lab.engine.decision.results import Recommendation
from epsilon_lab.engine.decision.runs import differences, findings_with, trained_on
from epsilon_lab.engine.decision.search import Recommend
from epsilon_lab.engine.decision.words import STAGE_TITLES
from epsilon_lab.engine.explore.findings import Findings
from epsilon_lab.engine.explore.verdict import stand_ins
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.ledger import words as ledger_words
from epsilon_lab.engine.ledger.standing import entry_as_json
from epsilon_lab.engine.privacy.composition import compose
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.report import scope, words
from epsilon_lab.engine.report.approval import SignOff, approval
from epsilon_lab.engine.report.brief import Brief
from epsilon_lab.engine.report.command import rerun_command, train_command
from epsilon_lab.engine.report.content import Data, Decision, Guarantee, Report, Spending, Tried
from epsilon_lab.engine.report.summary import summary
from epsilon_lab.engine.shipping.account import Account
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.utility import MeasureUtility

_LIBRARIES = ("epsilon-lab", "tensorflow", "dp-accounting", "numpy", "scipy", "scikit-learn")
_EXACT = {
    "accountant": "Exact composition of Gaussian releases (Gaussian differential privacy)",
    "sampler": "Full batches: each step takes everyone, with the same probability",
}


def build_report(lab: Lab, brief: Brief, sign_off: SignOff) -> Report:
    """From stored results: those of `brief.search` and `brief.tasks`."""
    run, found = brief.examined(lab), lab[brief.search].accepting(brief.accept) if brief.search else None
    utility = lab[MeasureUtility(experiment=run)]
    leakage = with_groups(*(lab[task] for task in attack_tasks(run, brief.shadows, brief.groups)))
    budget, canary = run.budget(lab), lab[CanaryAudit(experiment=run)] if run.calibration else None
    reported = Findings(run, budget, utility, None, leakage)
    said = words.decision(found, brief.search.experiment if brief.search else run, reported, canary)
    groups, models = lab[brief.by_group(run)], brief.models
    account = budget and Account.of(lab, run, budget)
    without_dp = lab[brief.attack_without_dp(run)].without_curves() if budget else None
    if account:
        said.cautions[:0] = account.cautions(models, brief.limits and brief.limits.max_advantage)
    if lab.gave_imported:
        said.cautions.insert(0, words.IMPORTED)
    approved = account if not said.in_doubt and (found is None or found.settings) else None
    return Report(
        created=datetime.now(UTC).replace(microsecond=0),
        **sign_off.model_dump(exclude={"review_by"}),
        summary=summary(run, utility, groups, without_dp or leakage, account, models),
        approval=approval(run, approved, models, sign_off),
        by_group=groups.columns,
        leakage_without_dp=without_dp,
        checks=scope.checks(leakage, groups, canary),
        ledger=account and _spending(account, models),
        train_command=train_command(lab, run.vary(seed=brief.start.settings.seed)) if approved else None,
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
        guarantee=budget and _guarantee(run, budget, models),
        not_covered=scope.not_covered(run),
        utility=utility,
        leakage=leakage.without_curves(),
        assumptions={name: ATTACKS[name].assumption for name in leakage.attacks},
        not_run=scope.not_run(leakage, canary),
        canary=canary,
        tried=_tried(lab, brief, found, reported),
        versions=_versions(run),
        command=rerun_command(lab, brief),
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


def _spending(account: Account, models: int) -> Spending:
    standing = account.standing
    entries = tuple(entry_as_json(entry) | {"what": ledger_words.title(entry)} for entry in standing.shown)
    return Spending(entries=entries, spent=standing.total, with_planned=account.total(models), cap=standing.cap)


def _guarantee(run: Experiment, budget: Budget, models: int) -> Guarantee:
    privacy = run.recipe.privacy
    assert privacy
    return Guarantee(
        epsilon=privacy.epsilon,
        budget=budget,
        clip=privacy.clip,
        noise_deviation=privacy.plan(budget).noise_deviation,
        meaning=words.meaning(privacy.epsilon, budget.delta, run.data),
        replacing=compose([budget], replacing=True),
        together=compose([budget] * models),
        **(_EXACT if run.calibration and run.calibration.exact else {}),
    )


def _tried(lab: Lab, brief: Brief, found: Recommendation | None, reported: Findings) -> tuple[Tried, ...]:
    start, examined = brief.search.experiment if brief.search else reported.experiment, reported.experiment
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
    measured = [(each.experiment, each.utility) for each in runs if each.utility]
    own_kind = [(run, utility) for run, utility in measured if utility.no_dp_model == run.family.title]
    plainest = {_model(run.baseline): utility.plainest.without_dp for run, utility in own_kind}
    plainest |= {_model(run): utility.plainest.own for run, utility in measured}
    return tuple(
        Tried(
            role=roles.get(_model(each.experiment), "Other"),
            epsilon=each.epsilon,
            differences=tuple(differences(each.experiment, start.measured)),
            fingerprint=each.experiment.data.fingerprint,
            training=each.experiment.recipe,
            **{each.experiment.data.terms.gauges[0]: plainest.get(_model(each.experiment))},
            kept=each.utility.kept if each.utility else None,
            ceiling=each.budget.advantage_ceiling if each.budget else None,
            advantage=each.leakage.headline.advantage if each.leakage else None,
            attack=each.leakage.extent if each.leakage else None,
        )
        for each in runs
    )


def _model(experiment: Experiment) -> str:
    return TrainModel(experiment=experiment).key


def _versions(run: Experiment) -> dict[str, str]:
    installed = {name: each.version for name in _LIBRARIES for each in metadata.distributions(name=name)}
    method = ".".join(str(kind.method_version) for kind in (TrainModel, FullAttack, Recommend))
    return {**installed, "python": platform.python_version(), "method": method, "model": str(run.family.method_version)}
