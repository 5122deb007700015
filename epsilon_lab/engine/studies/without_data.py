"""An adversary with no data makes some up by querying the model, and trains Shokri's shadow models on that."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from epsilon_lab.engine.attacks.synthesis import Domain, synthesise
from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.data.dataset import About, Dataset, Describe
from epsilon_lab.engine.data.encoding import Encoder
from epsilon_lab.engine.jobs.task import Results, Task
from epsilon_lab.engine.measures.logits import probabilities
from epsilon_lab.engine.studies.measurement import Measurement, Searches, brief
from epsilon_lab.engine.training.baselines import baseline_tasks
from epsilon_lab.engine.training.experiment import Experiment, ExperimentTask, TrainModel
from epsilon_lab.engine.training.outputs import Outputs
from epsilon_lab.engine.training.pipeline import fit, outputs_of, split_for
from epsilon_lab.engine.training.utility import ClassUtility, utility_of

CONFIDENCE_BINS = 50
FEWEST_RECORDS = 100
_TYPICAL_QUERIES_PER_RECORD = 100


class SyntheticData(Dataset):
    """The made-up records, as the model's input."""

    searches: Searches
    target: Outputs  # Of the model that was queried, which is trained for this study alone.


class QueryTarget(ExperimentTask[SyntheticData]):
    least_confidence: float

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        return TrainModel(experiment=self.experiment).needs(results)

    def run(self, results: Results) -> SyntheticData:
        experiment, shape = self.experiment, self.experiment.data.input_shape
        data: Dataset = results[experiment.data.source]
        rows, member = own = split_for(experiment.recipe, data)
        model = fit(experiment.recipe, data, rows[member], experiment.budget(results))
        assert isinstance(model.encoder, Encoder)
        held_out, logits = model.encoder.encode(data, rows[~member]), model.predictor()
        made = synthesise(
            lambda records: probabilities(logits(records.reshape(-1, *shape))),
            Domain.of(held_out.reshape(len(held_out), -1)),
            classes=len(data.classes),
            attempts=2 * experiment.recipe.train_size,
            least_confidence=self.least_confidence,
            random=np.random.default_rng(experiment.recipe.seed),
        )
        return SyntheticData(
            about=About(title="Synthetic records", simulated=True),
            classes=data.classes,
            labels=made.labels,
            features=made.features.reshape(-1, *shape),
            origin=self.subject,
            searches=Searches(
                attempts=made.attempts,
                records=len(made.labels),
                queries=made.queries,
                confidences=tuple(np.histogram(made.confidences, CONFIDENCE_BINS, (0, 1))[0].tolist()),
                median_confidence=np.median(made.confidences) if len(made.labels) else None,
            ),
            target=outputs_of(model, data, own),
        )

    def seconds(self) -> float:
        network = self.experiment.architecture
        per_query = 4e-6 + 3e-11 * network.multiplications
        queries = 2 * self.experiment.recipe.train_size * _TYPICAL_QUERIES_PER_RECORD
        return TrainModel(experiment=self.experiment).seconds() + queries * per_query


class AttackWithoutData(ExperimentTask[Measurement]):
    """Beside it stands the same attack by an adversary who has real data."""

    least_confidence: float
    shadows: int

    method_version = 3
    shareable = True

    def needs(self, results: Results) -> Sequence[Task[Any]]:
        made: list[Task[Any]] = [self._query(), Describe(source=self._query()), *self._shadows(results)]
        return [*self.experiment.calibrations, *made, self._informed(), *baseline_tasks(self.experiment)]

    def run(self, results: Results) -> Measurement:
        from epsilon_lab.engine.attacks.leakage import attack_with_shadows

        made = results[self._query()]
        shadows = [results[shadow] for shadow in self._shadows(results)]
        leakage = attack_with_shadows(made.target, shadows, made.classes) if shadows else None
        return Measurement(
            utility=cast(ClassUtility, utility_of(made.target, self.experiment, results)),
            ceiling=self.experiment.ceiling(results),
            attack=brief(leakage.headline if leakage else None),
            leak_detected=bool(leakage and leakage.leak_detected),
            shokri=brief(results[self._informed()].headline),
            searches=made.searches,
        )

    def seconds(self) -> float:
        return 2.0

    def seconds_unforeseen(self, results: Results) -> float:
        """The shadows are known only once the records are."""
        known = Describe(source=self._query()) in results
        return 0.0 if known else self.shadows * TrainModel(experiment=self.experiment).seconds()

    def _query(self) -> QueryTarget:
        return QueryTarget(experiment=self.experiment, least_confidence=self.least_confidence)

    def _informed(self) -> FullAttack:
        return FullAttack(experiment=self.experiment, shadows=self.shadows, attacks=("shokri",))

    def _shadows(self, results: Results) -> list[TrainModel]:
        """Trained like the target, each on half of the records that were found."""
        card = results.get(Describe(source=self._query()))
        if card is None or card.rows < FEWEST_RECORDS:
            return []
        size, like = card.rows // 2, self.experiment.settings
        batch_size = like.batch_size and min(like.batch_size, size)
        settings = like.replace(train_size=size, batch_size=batch_size, microbatches=None, design="paired")
        return [TrainModel(experiment=Experiment(data=card, settings=settings), shadow=k) for k in range(self.shadows)]
