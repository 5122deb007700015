"""What was and was not tested, and what epsilon leaves out."""

from typing import Literal

from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.results import Leakage
from epsilon_lab.engine.attacks.sentences import bound_lines, status
from epsilon_lab.engine.canary.results import CanaryResult
from epsilon_lab.engine.catalogue.local import PurchaseLog
from epsilon_lab.engine.data.features import PrincipalComponents
from epsilon_lab.engine.phrases import listed, points
from epsilon_lab.engine.records import Record
from epsilon_lab.engine.report.groups import GroupCosts
from epsilon_lab.engine.training.experiment import Experiment

_NEVER_RUN = {
    "Attacks on the model's weights": "Ours see only its outputs. A ceiling covers both kinds.",
    "Inversion and reconstruction": "They seek what a record holds, not whether it was used.",
    "Poisoning": "An attacker who can add rows to the training data may learn more than ours did.",
}


class Check(Record):
    risk: str
    question: str
    status: Literal["Tested", "Not tested", "Does not apply"]
    finding: str


def checks(leakage: Leakage, groups: GroupCosts, canary: CanaryResult | None) -> tuple[Check, ...]:
    """The questions that guidance on AI models and on DP asks. `canary` is None without DP."""
    bounded = "Limited by ε, as is all that the model can reveal of one person." if canary else "Nothing limits it."
    compared = [each.column for each in groups.columns if each.column]

    def check(risk: str, question: str, finding: str | None, otherwise: str = bounded) -> Check:
        return Check(
            risk=risk, question=question, status="Tested" if finding else "Not tested", finding=finding or otherwise
        )

    def proven(name: str) -> str:
        lines = bound_lines(leakage.proven) if leakage.proven else []
        found = (f"Proven for one model: a chance of {line[2]} becomes {line[3]}." for line in lines if line[0] == name)
        return next(found, bounded)

    attributes = [
        f"“{column}”: {'a leak' if found.exposed else 'no leak detected'}. It is recovered for "
        f"{found.members.value:.0%} of those in the data, {found.non_members.value:.0%} of others, and "
        f"{found.without_model.value:.0%} with no model."
        for column, found in leakage.attributes.items()
    ]
    strongest = (
        f"The strongest of {len(leakage.attacks)} attacks scored {points(leakage.headline.advantage.value)} points."
    )
    return (
        check(
            "Membership inference",
            "Was this person in the data?",
            f"{status(leakage)}. {strongest}",
        ),
        check(
            "Attribute inference",
            "Can a hidden detail of theirs be worked out?",
            " ".join(attributes),
            f"{leakage.not_run.get('attribute', '')} {proven('Attribute inference')}".strip(),
        ),
        check("Singling out", "Can they be described so that nobody else fits?", None, proven("Singling out")),
        check("Inversion and reconstruction", "Can their record be rebuilt?", None, proven("Reconstruction")),
        check(
            "Exfiltration",
            "Can records be read out of the model's file?",
            None,
            f"The file holds no rows. {bounded}" if canary else bounded,
        ),
        Check(
            risk="Regurgitation",
            question="Does the model repeat its data?",
            status="Does not apply",
            finding=f"It returns only {leakage.terms.answers}, never text or images.",
        ),
        check(
            "Correctness",
            "Does the training add the noise that it claims?",
            canary and canary.verdict,
            "No noise is claimed.",
        ),
        check(
            "Bias across groups",
            "Does DP cost some groups more?",
            f"By {listed(compared)}: see “{leakage.terms.gauge.title} by group”." if compared else None,
            "The data has no column of a few values to group by.",
        ),
        check(
            "Side channels",
            "Do timing, memory or rounding give anything away?",
            None,
            "Outside ε, which assumes exact arithmetic.",
        ),
        check("Poisoning", "Can someone who plants rows learn more?", None),
    )


def not_run(leakage: Leakage, canary: CanaryResult | None) -> dict[str, str]:
    skipped = {ATTACKS[name].title: why for name, why in leakage.not_run.items()}
    return skipped | ({} if canary else {"Canary audit": "Without DP there is no ε to audit."}) | _NEVER_RUN


def set_aside(run: Experiment) -> list[str]:
    """Parts of the data that prepare the rest without noise."""
    is_used = isinstance(run.data.source, PurchaseLog | PrincipalComponents)
    return [f"ε does not cover a part of the data. {run.data.about.encoding}"] if is_used else []


def not_covered(run: Experiment) -> tuple[str, ...]:
    if run.recipe.privacy is None:
        return ("Anything: this model was trained without differential privacy, so it has no guarantee.",)
    named = bool(run.data.classes)
    return (
        *set_aside(run),
        "The search itself. Trying several settings and keeping the best uses the data, and is not counted in ε.",
        "This report. Its figures, the models without DP that they are compared with, and the attacks were computed "
        "from the data without noise. Guard it as you would other statistics on that data.",
        "Further models. Each one on the same people adds to their leakage, and the ledger keeps the total.",
        "A model trained by other software, or with other noise, sampling, clipping or number of steps. Enter it in "
        "the ledger, so that it counts.",
        f"The data's outline: its size, its columns and their types{', and the names of its classes' * named}.",
        "What holds for people in general. A model can reveal a pattern about someone whose data it never saw.",
        "The data itself, and the results stored beside it. They still need access control.",
    )
