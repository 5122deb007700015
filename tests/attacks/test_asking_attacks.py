"""Label-only and attribute inference, which ask the model about made-up rows, and the proven bounds."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from epsilon_lab.engine.attacks.asking_tasks import InferAttributes, target_and_questions
from epsilon_lab.engine.attacks.attribute import ask_about, infer
from epsilon_lab.engine.attacks.details import with_sensitive
from epsilon_lab.engine.attacks.evidence import Evidence
from epsilon_lab.engine.attacks.label_only import firmness, label_only_scores
from epsilon_lab.engine.attacks.leakage import assess
from epsilon_lab.engine.attacks.limits import judge
from epsilon_lab.engine.attacks.questions import Questions
from epsilon_lab.engine.attacks.results import Inferences, Scores
from epsilon_lab.engine.attacks.sentences import attribute_sentence, bound_lines, leakage_sentence
from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.privacy.accounting import calibrate
from epsilon_lab.engine.privacy.gaussian import calibrate_exactly
from epsilon_lab.engine.privacy.plan import Schedule
from epsilon_lab.engine.privacy.trade_off import ProvenBounds, TradeOff, least_epsilon
from epsilon_lab.engine.training.experiment import Experiment, TrainModel
from epsilon_lab.engine.training.settings import Settings
from support.attack_cases import described
from support.model_outputs import World, from_odds


def label_only(world, shadows, target):
    scores = label_only_scores(firmness(target, None), Evidence.gather(target, shadows).target)
    return assess(target, world.names, ["label_only"], {"label_only": Scores(target=scores)}, extent="partial")


def test_label_only_keeps_false_alarms_rare_and_finds_a_planted_leak():
    quiet, leaky = World(classes=2, rows=600), World(classes=2, rows=4000, boost=1.5)
    shadows = quiet.paired_shadows(4)
    assert sum(label_only(quiet, shadows, quiet.model()).leak_detected for _ in range(60)) <= 4
    found = label_only(leaky, leaky.paired_shadows(8), leaky.model()).headline
    # Decisions alone find nobody at so few false positives: that takes the shadows.
    assert found.advantage.low > 0.05 and found.tpr_at_1pct_fpr.low > 0.02


def test_label_only_reads_nothing_but_decisions():
    world = World(boost=1)
    shadows, target = world.paired_shadows(4), world.model()
    decisions = target.replace(logits=np.eye(10)[target.logits.argmax(axis=1)])
    scores = [
        label_only_scores(firmness(each, None), Evidence.gather(each, shadows).target) for each in (decisions, target)
    ]
    np.testing.assert_array_equal(*scores)


def memorising(rows, share, people=None):
    """The hidden value follows the first column four times in five. The model knows that share of its members'."""
    random = np.random.default_rng(0)
    person = np.arange(rows) if people is None else people
    clue = random.integers(3, size=rows)
    clue, hidden = clue[person], np.where(random.random(rows) < 0.8, clue, 3)[person]
    member, cells = person % 2 == 0, np.column_stack([clue, hidden]).astype(float)
    known = member & (random.random(rows) < share)

    def ask(sources):
        row, same = sources[:, 0], hidden[sources[:, 1]] == hidden[sources[:, 0]]
        odds = 3.0 * (known[row] & same) - 1
        return np.column_stack([odds, np.zeros(len(row))])

    target = from_odds(np.zeros(rows), member, people)
    secret = ask_about("b", target, Questions(cells, np.ones(2, bool), {"b": [1]}, ask))
    return target, Inferences(columns=tuple(infer(secret, target)))


def attribute(target, inferences):
    return assess(target, "ab", ["attribute"], {"attribute": inferences}, extent="full")


def test_what_anyone_could_infer_is_no_leak():
    target, inferences = memorising(1000, 0)
    random = np.random.default_rng(0)
    runs = [attribute(target.replace(member=random.permutation(target.member)), inferences) for _ in range(60)]
    assert sum(run.leak_detected for run in runs) <= 4
    assert sum(run.attributes["b"].gap.low <= 0 <= run.attributes["b"].gap.high for run in runs) >= 54
    found = runs[0].attributes["b"]
    assert found.without_model.low < 0.8 < found.without_model.high and found.members.value > 0.75
    assert attribute_sentence("b", found).endswith("is not shown to be more than chance.")


def test_memorised_values_are_a_leak_that_fails_a_limit():
    leakage = attribute(*memorising(2000, 1))
    found = leakage.attributes["b"]
    assert (found.values, found.exposed, found.members.value) == (4, True, 1)
    assert found.gap == leakage.headline.advantage and found.gap.low < 0.2 < found.gap.high
    assert judge(0.1, leakage).status == "over"
    assert leakage_sentence(leakage).endswith("It is easier to infer “b” for members than for others.")


def test_a_persons_rows_are_taken_together():
    found = attribute(*memorising(3000, 0.3, np.arange(3000) // 5)).attributes["b"]
    assert found.unit == "person" and found.members.value > 0.91


@pytest.fixture(scope="module")
def forest():
    """On a table with every type of column, and labels that can only be learnt by heart."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "ward": random.choice(list("abc"), 600),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=600), "D"),
            "smokes": random.choice(["yes", "no"], 600),
            "age": random.integers(20, 90, 600),
            "ill": random.choice(["ill", "well"], 600),
        }
    )
    lab, card = described(table, "ill")
    return lab, table, Experiment(data=card, settings=Settings(model="forest", trees=20))


def test_each_column_is_found_where_the_encoding_put_it(forest):
    lab, table, experiment = forest
    lab.compute(TrainModel(experiment=experiment))
    target, questions = target_and_questions(lab, experiment)
    for name, places in questions.places.items():
        pairs = np.column_stack([pd.factorize(table[name])[0][target.rows], questions.cells[:, places]])
        assert len(np.unique(pairs, axis=0)) == len(np.unique(pairs[:, 1:], axis=0)) == table[name].nunique()
    assert sorted(np.concatenate(list(questions.places.values()))) == list(range(questions.cells.shape[1]))
    swapped = questions.with_cells_of(np.arange(600)[::-1], np.array(True))
    np.testing.assert_array_equal(swapped, target.logits[::-1])


def test_a_forest_gives_its_members_sensitive_columns_away(forest):
    lab, _, experiment = forest
    marked = experiment.replace(data=with_sensitive(experiment.data, ["Ward", "age"]))
    attack = FullAttack(experiment=marked, shadows=2, attacks=("label_only", "attribute"))
    assert attack.key != attack.replace(experiment=experiment).key
    assert InferAttributes(experiment=marked).key != InferAttributes(experiment=experiment).key
    leakage = lab.compute(attack)
    found = {name: (each.values, each.banded, each.exposed) for name, each in leakage.attributes.items()}
    assert found == {"ward": (3, False, True), "age": (5, True, True)}
    assert leakage.attributes["ward"].without_model.high < 0.4
    assert leakage.attacks["label_only"].advantage.low > 0.3
    with pytest.raises(InputError, match="“ill” is not a column of this data"):
        with_sensitive(experiment.data, ["ill"])


@pytest.mark.parametrize(("model", "settings"), [("forest", {"min_leaf": 40}), ("xgboost", {"max_depth": 1})])
def test_the_trees_settings_take_effect(forest, model, settings):
    lab, _, experiment = forest
    usual = Experiment(data=experiment.data, settings=Settings(model=model, trees=20))
    outputs = (lab.compute(TrainModel(experiment=each)) for each in (usual, usual.vary(**settings)))
    before, after = ((each.logits.argmax(axis=1) == each.labels)[each.member].mean() for each in outputs)
    assert before > 0.85 > 0.75 > after
    assert TrainModel(experiment=usual.vary(trees=100)).key == TrainModel(experiment=usual.vary(trees=None)).key
    with pytest.raises(InputError, match="does not use --min-leaf"):
        Settings.from_user(model="xgboost", min_leaf=5)


@pytest.mark.parametrize("epsilon", [0.1, 1, 10])
def test_the_curve_of_a_gaussian_release_is_its_known_one(epsilon):
    budget = calibrate_exactly(Schedule(people=10, batch_size=10, steps=5), epsilon, 1e-5, 0.2)
    for chance in (1e-6, 1e-4, 0.01, 0.1, 0.5, 0.9):
        exact = norm.cdf(norm.ppf(chance) + budget.strength)
        assert exact * (1 - 1e-9) <= TradeOff.of(budget).at_most(chance) <= 1.01 * exact


def test_the_curve_of_sampled_steps_touches_the_ceiling_and_beats_epsilon_alone():
    budget = calibrate(Schedule(people=1000, batch_size=100, steps=30), 1, 1e-5)
    proven, alone = ProvenBounds.of(budget), TradeOff(guarantees=((1, 1e-5),))
    lead = max(proven.curve.at_most(chance) - chance for chance in np.linspace(0, 1, 201))
    assert lead == pytest.approx(budget.advantage_ceiling, rel=0.01)
    assert 0.1 < proven.attribute_inference.at_most < 0.7 * alone.at_most(0.1)
    assert bound_lines(proven)[1][2:] == ("10 in 100", f"at most {math.ceil(100 * proven.curve.at_most(0.1))} in 100")
    for chance in (0.001, 0.3, 0.9):
        assert least_epsilon(chance, alone.at_most(chance), 1e-5) == pytest.approx(1)
    assert TradeOff(guarantees=((1000, 0),)).at_most(0.1) == 1
