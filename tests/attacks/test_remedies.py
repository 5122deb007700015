import numpy as np
import pandas as pd
import pytest

from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.phrases import ceiling_points
from epsilon_lab.engine.records import Interval
from epsilon_lab.engine.remedies.stricter import stricter
from epsilon_lab.engine.remedies.tasks import remedy_tasks
from epsilon_lab.engine.remedies.words import answer, cheapest, table_rows
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.settings import Settings
from support.attack_cases import described


@pytest.fixture(scope="module")
def compared():
    """Rows of the kind "easy" give their label away. The others' can only be learnt by heart."""
    random, hard = np.random.default_rng(0), np.arange(600) % 2
    table = pd.DataFrame(random.normal(size=(600, 3)).round(3), columns=list("abc"))
    table = table.assign(kind=np.where(hard, "hard", "easy"), ill=np.where(hard, random.random(600) < 0.5, table.a > 0))
    lab, card = described(table, "ill")
    tasks = remedy_tasks(
        Experiment(data=card, settings=Settings(model="forest", trees=20)), shadows=2, groups=["kind"], epsilons=[0.5]
    )
    return lab, tasks, list(map(lab.compute, tasks))


def test_every_option_is_measured_on_the_same_people(compared):
    lab, tasks, (current, regularised, rounded, labels, private) = compared
    targets = {
        need for task in tasks for need in task.needs(lab) if isinstance(need, TrainModel) and need.shadow is None
    }
    assert len(targets) == 3 and len({lab[each].rows[lab[each].member].tobytes() for each in targets}) == 1
    assert (
        current.leakage.headline == lab[FullAttack(experiment=tasks[0].experiment, shadows=2)].headline.without_curves()
    )
    assert (current.found.spot.label, current.worth.kept.value) == ("hard", 1)
    assert current.worst_leakage > labels.worst_leakage > 0.3 and regularised.worst_leakage < current.worst_leakage
    assert labels.worth.accuracy == current.worth.accuracy and "lira" in rounded.leakage.attacks
    assert list(labels.leakage.attacks) == ["loss", "label_only"]
    assert private.worst_leakage == lab[tasks[-1].needs(lab)[0]].advantage_ceiling
    rows = table_rows([current, private], 0.1)
    assert rows[0]["Worst leakage, points"].endswith("observed, in the group “hard” of “kind”")
    assert [row["Within 10 points"] for row in rows] == ["No", "Yes, proven"]


def test_the_answer_follows_the_figures(compared):
    current, regularised, _, _, private = compared[2]

    def made(remedy, kept, high=None):
        leakage, worth = remedy.leakage, remedy.worth.replace(kept=Interval(value=kept, low=kept, high=kept))
        if high is not None:
            headline = leakage.headline.replace(advantage=Interval(value=0.02, low=0, high=high))
            leakage = leakage.replace(headline=headline, hot_spots=(), smallest_visible_leak=0.05, extent="full")
        return remedy.replace(worth=worth, leakage=leakage)

    fixed, proven = made(regularised, 1.01, 0.04), made(private, 0.9, 0.04)
    said = answer([current, fixed, proven], 0.1)
    assert said.startswith("Only if you need proof. A simpler model takes") and "to 2.0, and keeps all" in said
    assert f"DP at ε = 0.5 proves at most {ceiling_points(private.ceiling)} points, and keeps 90% of" in said
    assert answer([made(current, 1, 0.04), proven], 0.1).startswith("Only if you need proof. As it is")
    assert answer([current, made(regularised, 0.5, 0.04), proven], 0.1).startswith("It is the best choice")
    assert answer([current, proven], 0.1).startswith("Yes. Training with DP at ε = 0.5 takes the worst leak from")
    assert "These rows cannot show" in answer([current, made(regularised, 1, 0.2), proven], 0.1)
    unsure = fixed.replace(leakage=fixed.leakage.including(current.found.spot.replace(advantage=0.16, at_least=0.03)))
    assert unsure.judged(0.1).passed and cheapest([current, unsure, proven], 0.1) is proven
    assert answer([current, fixed, proven], 0.05).endswith(
        "No ε that was tried proves 5 points: that takes a smaller one."
    )


def test_stricter_settings_never_loosen_a_model():
    assert stricter({"min_samples_leaf": 50, "max_depth": None}) == {"min_samples_leaf": 200}
    assert stricter({"max_depth": 2, "learning_rate": 0.05, "min_child_weight": None}) == {"min_child_weight": 20}
    assert stricter({"learning_rate": "constant", "alpha": 1e-4}) == {"alpha": 0.1}
