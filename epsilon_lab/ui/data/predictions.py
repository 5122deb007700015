"""For those who arrive on the page “Your data” with nothing but their model's predictions."""

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui.page import go_to


def predictions_view(lab: Lab) -> tuple[str, str]:
    go_to("Audit", bring=None, view="own", way="alone")
    return "", ""
