"""Studies: do the original study's findings hold, here and on your data?"""

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui.page import run_page
from epsilon_lab.ui.studies import sections


def draw(lab: Lab) -> None:
    study, chosen = sections.study_controls(lab)
    if outcome := lab.get(study):
        sections.finished(lab, study, chosen, outcome)
    else:
        sections.unfinished(lab, study)


run_page("Studies", draw)
