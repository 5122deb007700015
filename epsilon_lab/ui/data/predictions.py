"""A user's own model on the page “Your data”, for those who arrive with nothing but its predictions."""

from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.ui.audit.own import own_model_view


def predictions_view(lab: Lab) -> tuple[str, str]:
    return own_model_view(lab, way="Predictions alone")
