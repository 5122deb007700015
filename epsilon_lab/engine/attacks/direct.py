"""Attack models that are at hand in this process, whoever trained them and in whatever form they answer."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from epsilon_lab.engine.attacks.asking_tasks import NO_DECISION, NOTHING_SENSITIVE
from epsilon_lab.engine.attacks.attribute import Secret, ask_about, infer
from epsilon_lab.engine.attacks.evidence import Evidence
from epsilon_lab.engine.attacks.label_only import firmness, label_only_scores
from epsilon_lab.engine.attacks.leakage import assess
from epsilon_lab.engine.attacks.questions import Questions
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.results import FEWEST_SHADOWS, Extent, Inferences, Leakage, Scores
from epsilon_lab.engine.attacks.serving import Serving, reduced, served
from epsilon_lab.engine.data.dataset import Grouping
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.training.outputs import Outputs


class Models(NamedTuple):
    """A target and its shadows."""

    target: Outputs
    label_groups: tuple[str, ...]  # The classes, or the names of the bands.
    shadows: Iterable[Outputs] = ()  # Read once by each attack, so that they need not fit in memory together.
    shadow_count: int = 0
    questions: Questions | None = None  # None if the target cannot be asked about other rows.
    sensitive: Sequence[str] = ()  # Among the columns of `questions`.
    groupings: Sequence[Grouping] = ()
    split_by_user: bool = False  # It may not be random, so the sides are compared within classes.
    labels_only: bool = False
    answered: Sequence[Secret] = ()  # In place of `questions`, where the user has asked the target.
    bands: Bands | None = None  # Of an amount.

    def serving(self, form: Serving) -> "Models":
        """The same model, giving out less. The attacker owns the shadows, and rounds them only to be like it."""
        asked, shadows, bands = self.questions, self.shadows, self.bands
        return self._replace(
            target=served(self.target, form, bands),
            shadows=shadows if form == "labels" else (served(each, form, bands) for each in shadows),
            questions=asked and asked._replace(ask=lambda sources: reduced(asked.ask(sources), form, bands)),
            labels_only=form == "labels",
            answered=[
                each._replace(answers=[(code, reduced(answers, form, bands)) for code, answers in each.answers])
                for each in self.answered
            ],
        )

    def attack(self) -> Leakage:
        not_run = {name: why for name in ATTACKS if (why := self._why_not(name))}
        attacks, count = [name for name in ATTACKS if name not in not_run], self.shadow_count
        scores: dict[str, Scores | Inferences] = {}
        if count:
            evidence = Evidence.gather(self.target, self.shadows)
            scores |= {
                name: Scores(target=score(evidence)) for name in attacks if (score := ATTACKS[name].from_evidence)
            }
            if "label_only" in attacks:
                firm = firmness(self.target, self.questions)
                scores["label_only"] = Scores(target=label_only_scores(firm, evidence.target))
        if "attribute" in attacks:
            asked = (ask_about(name, self.target, self.questions) for name in self.sensitive if self.questions)
            inferred = (each for secret in (*self.answered, *asked) for each in infer(secret, self.target, self.bands))
            scores["attribute"] = Inferences(columns=tuple(inferred))
        extent: Extent = "full" if count >= FEWEST_SHADOWS else "partial" if count else "predictions"
        return assess(
            self.target,
            self.label_groups,
            attacks,
            scores,
            extent=extent,
            shadows=count,
            not_run=not_run,
            within_classes=self.split_by_user,
            groupings=self.groupings,
        )

    def _why_not(self, name: str) -> str:
        attack = ATTACKS[name]
        if self.labels_only and attack.needs_scores:
            return "It needs scores, and the model returns only its decision."
        if name == "label_only" and self.target.amounts is not None:
            return NO_DECISION
        if name == "attribute" and not (self.answered or (self.questions and self.sensitive)):
            return NOTHING_SENSITIVE if self.questions else "The model was not asked about other values of any column."
        if self.shadow_count < attack.fewest_shadows:
            return attack.too_few_shadows
        if attack.from_evidence and not self.shadow_count:
            return "It needs shadow models."
        return "It is slow, and the combined attack is stronger." if name == "shokri" else ""
