"""A report as one HTML file that needs nothing else and runs no script."""

from functools import cache
from pathlib import Path
from typing import Any

from epsilon_lab.engine import phrases
from epsilon_lab.engine.attacks import sentences
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.decision.words import limits_sentence
from epsilon_lab.engine.explore.verdict import baseline_sentence
from epsilon_lab.engine.ledger import words as ledger_words
from epsilon_lab.engine.measures.gauges import GAUGES
from epsilon_lab.engine.report.content import Report
from epsilon_lab.engine.report.summary import usefulness
from epsilon_lab.engine.report.words import REPORTED
from epsilon_lab.engine.training.families import FAMILIES


def to_html(report: Report) -> bytes:
    return environment().get_template("report.html").render(dict(report)).encode(errors="replace")


def to_json(report: Report) -> bytes:
    return report.model_dump_json(indent=2).encode()


@cache
def environment(*folders: Path) -> Any:
    """For templates in these folders too, which may use the style and the macros here."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, Path(__file__).parent]),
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
        "in_100": lambda share: f"{100 * share:.0f}",
        "epsilon_bound": phrases.epsilon_bound,
        "amount": ledger_words.amount,
        "cap": ledger_words.cap_text,
        "limits_sentence": limits_sentence,
        "usefulness": usefulness,
        "baseline": baseline_sentence,
        "status": sentences.status,
        "unseen": sentences.unseen_clause,
        "ceiling": phrases.ceiling_points,
    }
    environment.globals |= {
        "ATTACKS": ATTACKS,
        "GAUGES": GAUGES,
        "FAMILIES": FAMILIES,
        "READ_ERRORS": sentences.READ_ERRORS,
        "REPORTED": REPORTED,
    }
    return environment
