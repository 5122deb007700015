"""The attack without data as a study, beside a control on which it is known to work."""

from collections.abc import Iterator, Sequence

from epsilon_lab.engine.attacks.synthesis import MOST_QUERIES_PER_RECORD
from epsilon_lab.engine.data.dataset import Dataset
from epsilon_lab.engine.data.purchase import SimulatePurchase
from epsilon_lab.engine.jobs.task import Task
from epsilon_lab.engine.phrases import at_epsilon, points, privacy_name
from epsilon_lab.engine.studies.conclusions import in_points
from epsilon_lab.engine.studies.experiments import Case, ExperimentStudy, Row, Run, spread
from epsilon_lab.engine.studies.measurement import Measurement
from epsilon_lab.engine.studies.study import Line
from epsilon_lab.engine.studies.without_data import CONFIDENCE_BINS, AttackWithoutData
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.family import Family
from epsilon_lab.engine.training.settings import Settings

CONTROL = "Positive control"
LEAST_CONFIDENCES = (0.5, 0.9)


class RealWorldAttack(ExperimentStudy):
    title = "Real-world attack"
    question = "Can an attacker who has no data at all tell who was in the training set?"
    reported = "On CIFAR-10 with MobileNet at ε = 1, confidences bunched just above the minimum and the attack failed."
    quick_shadows = 4
    needs_model = "It makes up a network's inputs, so it needs a neural network or the linear model."

    @classmethod
    def accepts(cls, family: Family) -> bool:
        return family.trainer == "network"

    @classmethod
    def cases_for(cls, source: Task[Dataset], settings: Settings) -> Sequence[Case]:
        """The control is yes-or-no data that a model without DP learns by heart, where the attack is known to work."""
        control = Settings.from_user(recipe="classic", epsilon=None, epochs=100, train_size=500, seed=settings.seed)
        return [Case.of(source, settings), Case.of(SimulatePurchase(classes=10, rows=2000), control)]

    def runs(self, bases: Sequence[Experiment]) -> Iterator[Run]:
        chosen, control = bases
        yield Run(control, CONTROL, LEAST_CONFIDENCES[-1])
        for epsilon in dict.fromkeys([chosen.settings.epsilon, *([None] if self.full else [])]):
            for least in LEAST_CONFIDENCES:
                yield Run(chosen.vary(epsilon=epsilon), f"{privacy_name(epsilon)}, confidence over {least:g}", least)

    def method(self) -> str:
        return (
            f"Leakage is that of Shokri's attack, with {self.shadows} shadow models. The attacker knows each feature's "
            f"range and how the model was trained, and may make {MOST_QUERIES_PER_RECORD} queries for each record."
        )

    def measure(self, run: Run) -> Task[Measurement]:
        return AttackWithoutData(experiment=run.experiment, least_confidence=run.x or 0, shadows=self.shadows)

    def line(self, row: Row) -> Line:
        searches, informed = row.found.searches, row.found.shokri
        assert searches
        shares = {at / CONFIDENCE_BINS: count / searches.attempts for at, count in enumerate(searches.confidences)}
        return {
            **super().line(row),
            **spread("advantage_with_real_data", informed.advantage if informed else None),
            **searches.model_dump(exclude={"confidences"}),
            **{f"share_from_{start:.2f}": share for start, share in shares.items() if start >= LEAST_CONFIDENCES[0]},
        }

    def conclude(self, rows: Sequence[Row]) -> str:
        control, *own = rows
        epsilons = dict.fromkeys(row.epsilon for row in own)
        answers = [part for each in epsilons for part in _outcome([row for row in own if row.epsilon == each])]
        if control.found.leak_detected:
            check = (
                f"The same attack reached {in_points(control.attack.advantage)} on the positive control (simulated "
                "yes-or-no data without DP), so the attack itself works."
            )
        else:
            check = "The attack also failed on the positive control, so a failure here says nothing about the model."
        return answers[0] + "\n" + " ".join([*answers[1:], check])


def _outcome(rows: Sequence[Row]) -> list[str]:
    """The verdict at one epsilon, then its figures."""
    where, informed = at_epsilon(rows[0].epsilon), rows[0].found.shokri
    assert informed
    reached = [row.attack.advantage.value for row in rows if row.found.attack]
    if not reached:
        verdict = f"{where} an attacker without data could make up too few records to mount the attack."
        return [verdict, f"With real data it found a leakage of {in_points(informed.advantage)}."]
    leak = "found a leak" if any(row.found.leak_detected for row in rows) else "detected no leak"
    figures = (
        f"It reached {points(max(reached))} points of leakage; with real data, {points(informed.advantage.value)}."
    )
    return [f"{where} the attack without data {leak}.", figures]
