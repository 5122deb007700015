from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.decision.results import EXAMPLE_LIMITS
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.utility import MeasureUtility
from epsilon_lab.ui.start import WAYS


def test_the_first_example_has_an_epsilon_that_meets_the_suggested_limits():
    results = InMemory()
    card = results.compute(Describe(source=CATALOGUE[WAYS["choose"].example[1]["data"]].source))
    run = Experiment(data=card, settings=Settings(model="auto", epsilon=0.7))
    assert EXAMPLE_LIMITS.proven(results.compute(run.calibration).advantage_ceiling)
    assert EXAMPLE_LIMITS.enough(results.compute(MeasureUtility(experiment=run)).kept.low)
