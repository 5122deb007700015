"""What has been decided so far, as every step of the Decide page sees it."""

from typing import NamedTuple

from epsilon_lab.engine.canary.audit import CanaryAudit
from epsilon_lab.engine.decision.results import Recommendation
from epsilon_lab.engine.decision.search import Recommend
from epsilon_lab.engine.explore.findings import EPSILON_STOPS, Findings, findings
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.phrases import epsilon_label
from epsilon_lab.engine.report import words
from epsilon_lab.engine.report.brief import Brief
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.ui import choices
from epsilon_lab.ui.decide.limits import chosen_limits
from epsilon_lab.ui.decide.result import accepted
from epsilon_lab.ui.group_choice import chosen_columns

GIVEN_EPSILONS = (*EPSILON_STOPS, None)


class Decided(NamedTuple):
    brief: Brief
    found: Recommendation | None  # None for an epsilon that the user gave.
    run: Findings
    said: words.Words

    @property
    def model(self) -> Experiment | None:
        """What may be trained. A check that contradicts the guarantee withdraws it."""
        settings = self.found.settings if self.found else self.run.experiment.settings
        allowed = settings and self.run.budget and not self.said.in_doubt
        return self.run.experiment.replace(settings=settings) if allowed else None

    @property
    def last_step(self) -> str:
        return "model" if self.model else "report"


def chosen_brief(experiment: Experiment) -> Brief:
    limits, groups = chosen_limits(experiment.data), tuple(chosen_columns("groups", experiment.data.groupings))
    if choices.get("report_epsilon"):
        given = choices.one_of("report_epsilon", GIVEN_EPSILONS, 1.0, title="The report's epsilon", text=epsilon_label)
        return Brief(experiment.vary(epsilon=given), groups=groups, models_without_limits=limits.models)
    search = Recommend.of(experiment, limits, groups=groups)
    return Brief(search.experiment, limits, groups=groups, accept=accepted(search))


def decided(lab: Lab, brief: Brief) -> Decided | None:
    """None until the search has finished."""
    found = brief.search and lab.get(brief.search)
    if brief.search and not found:
        return None
    found, run = found and found.accepting(brief.accept), findings(lab, brief.examined(lab))
    canary = lab.get(CanaryAudit(experiment=run.experiment)) if run.epsilon else None
    return Decided(brief, found, run, words.decision(found, brief.start, run, canary))
