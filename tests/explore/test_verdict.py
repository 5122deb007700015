import numpy as np

from epsilon_lab.engine.attacks.leakage import assess
from epsilon_lab.engine.explore.findings import Findings
from epsilon_lab.engine.explore.verdict import verdict
from epsilon_lab.engine.privacy.plan import Budget
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.utility import MeasureUtility
from support.model_outputs import from_odds
from support.scripted_search import Script, card


def said(members_sure, others_sure, each=10):
    odds = 5.0 * np.append(np.arange(each) < members_sure, np.arange(each) < others_sure)
    leakage = assess(from_odds(odds, np.arange(2 * each) < each), "ab", ["kmeans"], extent="quick", ceiling=0.105)
    return verdict(
        Findings(Experiment(data=card(100)), Budget.model_construct(advantage_ceiling=0.105), None, leakage, None)
    )


def test_a_figure_above_the_ceiling_is_explained():
    assert said(7, 2).endswith("our quick estimate found 50.0, since results on so few rows vary by chance.")
    assert "contradicts" in said(700, 200, each=1000)


def test_finding_nothing_on_a_few_rows_is_not_called_no_leak():
    assert "too few rows to tell" in said(5, 5)
    assert said(500, 500, each=1000).endswith("detected no leak.")


def sentence(**settings):
    run = Experiment(data=card(100), settings=Settings(**settings))
    utility = Script(lambda _: 0.75).make(MeasureUtility(experiment=run))
    return verdict(Findings(run, None, utility, None, None)).partition(". ")[0]


def test_a_model_is_compared_with_no_dp_only_by_the_name_of_what_that_is():
    assert sentence().endswith("is right 70% of the time, against 90% without DP and 50% by guessing")
    assert "against 90% for the tuned recipe without DP" in sentence(recipe="classic")
    assert sentence(recipe="classic", epsilon=None).endswith("70% of the time, against 50% by guessing")
