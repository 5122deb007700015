"""A report as one HTML file that needs nothing else and runs no script."""

from functools import cache
from pathlib import Path
from typing import Any

from epsilon_lab.engine import phrases
from epsilon_lab.engine.attacks import sentences
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.decision.words import FIGURE_TITLES
from epsilon_lab.engine.explore.verdict import baseline_sentence
from epsilon_lab.engine.report.content import Report
from epsilon_lab.engine.report.words import REPORTED
from epsilon_lab.engine.training.families import FAMILIES


def to_html(report: Report) -> bytes:
    return _template().render(dict(report)).encode(errors="replace")


def to_json(report: Report) -> bytes:
    return report.model_dump_json(indent=2).encode()


@cache
def _template() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": "{:,}".format,
        "figure": "{:.4g}".format,
        "percent": "{:.1%}".format,
        "epsilon": phrases.epsilon_label,
        "points": phrases.points,
        "points_range": phrases.points_range,
        "percent_range": phrases.percent_range,
        "attack_title": sentences.attack_title,
        "baseline": baseline_sentence,
        "status": sentences.status,
        "unseen": sentences.unseen_clause,
        "ceiling": phrases.ceiling_points,
    }
    names = {
        "ATTACKS": ATTACKS,
        "FIGURES": FIGURE_TITLES,
        "GAIN": phrases.GAIN,
        "FAMILIES": FAMILIES,
        "REPORTED": REPORTED,
    }
    return environment.get_template("report.html", globals=names)
