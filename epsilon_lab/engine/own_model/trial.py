"""Training a user's model and its shadows in the caller's process, and the other models that it is compared with."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from epsilon_lab.engine.arrays import Floats
from epsilon_lab.engine.attacks.attribute import as_logits
from epsilon_lab.engine.attacks.direct import Models
from epsilon_lab.engine.attacks.questions import Questions, questions_for
from epsilon_lab.engine.data.dataset import Describe, Grouping
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.measures.logits import probabilities
from epsilon_lab.engine.measures.sample import among
from epsilon_lab.engine.own_model import learners
from epsilon_lab.engine.own_model.misfits import refuse_other_training_rows, refuse_other_unit
from epsilon_lab.engine.own_model.rows import GivenRows
from epsilon_lab.engine.own_model.splits import TARGET, Splits
from epsilon_lab.engine.own_model.words import EITHER
from epsilon_lab.engine.shipping import frames
from epsilon_lab.engine.tables.cells import tidy
from epsilon_lab.engine.tables.uploads import hold_upload
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.outputs import Outputs
from epsilon_lab.engine.training.pipeline import fit
from epsilon_lab.engine.training.settings import Settings

_LABEL, _PERSON = "the audited label", "the audited person"


class Trial(NamedTuple):
    """What every model in one audit shares."""

    rows: GivenRows
    splits: Splits
    split_by_user: bool
    sensitive: Sequence[str]
    groupings: Sequence[Grouping]
    seed: int

    def own(self, learner: Any, step: Callable[[], object], fitted: Any = None) -> Models:
        """`step` is called after each model. `fitted` is the target, if that is not to be trained here."""
        rows, attacked, answers = self.rows, self.splits.attacked, []
        for number, own in enumerate(map(np.flatnonzero, self.splits.trains_on)):
            if number == 0 and fitted is not None:
                model = learners.answering(fitted, rows.classes, np.unique(rows.y[own]))
            else:
                model = learners.train(learner, rows.take(own), rows.y[own], rows.classes, self.seed + number)
            if number == 0:
                target = model
            answers.append(model(rows.take(attacked)))
            step()
        if answers[0].labels_only and rows.in_doubt:
            raise InputError(f"{EITHER} Say so with amount=True or amount=False.")
        questions = rows.questions(attacked, self.sensitive, lambda made_up: target(made_up).given)
        models = self._models([each.given for each in answers], questions)._replace(labels_only=answers[0].labels_only)
        again = as_logits(target(rows.take(attacked)).given, models.target, rows.bands)
        if not np.allclose(probabilities(models.target.logits), probabilities(again), atol=1e-3):
            raise InputError(
                "The model gave other answers when it was asked again. Turn dropout off for predicting, and let a "
                "training function build a new model each time that it is called."
            )
        refuse_other_unit(models.target)
        if fitted is not None:
            alike = [
                Models(each, ()).serving("labels").target if models.labels_only else each for each in models.shadows
            ]
            refuse_other_training_rows(
                dict(zip(self.splits.names, (models.target, *alike), strict=True)),
                "Check that the model was fitted on the rows in trained_on and no others, as the shadows are trained.",
                suspects=[TARGET],
            )
        return models

    def private(self, epsilons: Sequence[float], step: Callable[[], object]) -> Iterator[tuple[float, float, Models]]:
        """Our table model on the same people: each epsilon, its ceiling and its models."""
        rows, results = self.rows, InMemory()
        assert rows.table is not None
        people = np.arange(len(rows.y)) if rows.people is None else rows.people
        content = frames.as_file(rows.table.assign(**{_LABEL: rows.labels, _PERSON: people}))
        upload = hold_upload(results, content)
        source = ImportTable(
            upload=upload, title="", label=_LABEL, person=_PERSON, keep_lone_classes=True, amount=bool(rows.bands)
        )
        card, data = results.compute(Describe(source=source)), results[source]
        size, attacked = len(np.unique(people[self.splits.trains_on[0]])), self.splits.attacked
        for epsilon in epsilons:
            settings = Settings.from_user(model="tabular", epsilon=epsilon, train_size=size, seed=self.seed)
            experiment, fitted = Experiment(data=card, settings=settings), []
            budget = results.compute(*experiment.calibrations)
            for own in map(np.flatnonzero, self.splits.trains_on):
                fitted.append(fit(experiment.recipe, data, own, budget))
                step()
            asked = questions_for(fitted[0], data, attacked)
            assert asked
            columns = {name: [tidy(each) for each in rows.table.columns[rows.places(name)]] for name in self.sensitive}
            places = {name: [at for each in own for at in asked.places.get(each, ())] for name, own in columns.items()}
            models = self._models([each.predict(data, attacked) for each in fitted], asked._replace(places=places))
            yield (
                epsilon,
                budget.advantage_ceiling,
                models._replace(sensitive=[name for name in places if places[name]]),
            )

    def _models(self, answers: Sequence[Floats], questions: Questions | None) -> Models:
        rows, attacked = self.rows, self.splits.attacked
        labels, people = rows.labels[attacked], among(rows.people, attacked)
        target, *shadows = (
            Outputs.of(each, labels, rows.bands, rows=attacked, member=member, people=people)
            for member, each in zip(self.splits.trains_on[:, attacked], answers, strict=True)
        )
        return Models(
            target,
            rows.label_groups,
            shadows,
            len(shadows),
            questions,
            self.sensitive,
            [each.replace(codes=each.codes[attacked]) for each in self.groupings],
            self.split_by_user,
            bands=rows.bands,
        )
