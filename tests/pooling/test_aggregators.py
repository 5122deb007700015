from functools import cache
from itertools import permutations

import numpy as np
import pytest
import xgboost
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from epsilon_lab.engine.aggregation import measuring, methods
from epsilon_lab.engine.aggregation.bayes import Priors, expand, fit
from epsilon_lab.engine.aggregation.learning import Learning
from epsilon_lab.engine.aggregation.release import MECHANISM_TITLES, ClientRows, Privacy, make_release
from epsilon_lab.engine.aggregation.results import TITLES
from epsilon_lab.engine.aggregation.silos import Silos, SimulateSilos
from epsilon_lab.engine.aggregation.simulation import SCHEMA, Simulation
from epsilon_lab.engine.aggregation.sources import ShopperSilos
from epsilon_lab.engine.aggregation.table_silos import cut_into_silos
from epsilon_lab.engine.aggregation.target import Target
from epsilon_lab.engine.aggregation.tasks import ComparePooling, PoolAllRows
from epsilon_lab.engine.aggregation.trees import tree_logits
from epsilon_lab.engine.aggregation.verdict import headline, remarks, setting, signed_percent
from epsilon_lab.engine.data.dataset import About
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.privacy.logistic import sigmoid
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.tables.table import read_table

pytestmark = pytest.mark.usefixtures("repeatable_noise")
THREE = SCHEMA.replace(numbers=SCHEMA.numbers[:3], base_rate=0.3)


def auc_of(learning, rows):
    return roc_auc_score(rows.labels, learning.model.logits(rows.features))


@cache
def simulated_releases(similarity, epsilon, mechanism):
    simulation, privacy = Simulation(similarity=similarity), Privacy(epsilon=epsilon, mechanism=mechanism)
    keys = (SecureStream(bytes([client] * 16)) for client in range(5))
    return [make_release(simulation.rows(k, 8000), SCHEMA, privacy, key).release for k, key in enumerate(keys)]


def backwards(release):
    if release.version == 1:
        return release.replace(weights=[-weight for weight in release.weights])
    numbers = [curve.replace(effects=[-effect for effect in curve.effects]) for curve in release.curves.numbers]
    return release.replace(curves=release.curves.replace(numbers=numbers))


def mean_gain(releases, similarity=0.86, training_rows=300, clients=3):
    simulation, gains = Simulation(similarity=similarity), []
    for client in range(6, 6 + clients):
        rows = simulation.rows(client, training_rows + 6000)
        target, test = Target(rows.take(slice(training_rows)), SCHEMA), rows.take(slice(training_rows, None))
        gains.append(auc_of(Learning(target, releases), test) - auc_of(Learning(target), test))
    return np.mean(gains)


@pytest.mark.parametrize("mechanism", MECHANISM_TITLES)
def test_similar_clients_help_a_newcomer(mechanism):
    assert mean_gain(simulated_releases(0.86, 2, mechanism)) > 0.04


def test_pure_and_gaussian_releases_are_used_together():
    for useful, noise in permutations(["gaussian", "objective-box"]):
        assert mean_gain([*simulated_releases(0.86, 2, useful), *simulated_releases(0.86, 0.01, noise)]) > 0.04


@pytest.mark.parametrize("mechanism", ["gaussian", "objective-box"])
def test_it_falls_back_to_the_own_model(mechanism):
    good = simulated_releases(0.86, 2, mechanism)
    assert mean_gain(simulated_releases(0, 10, mechanism), similarity=0) > -0.01
    assert mean_gain(simulated_releases(0.86, 0.01, mechanism)[:1]) > -0.01
    assert mean_gain(good, training_rows=4000, clients=1) > -0.003
    assert mean_gain(list(map(backwards, good)), training_rows=1000, clients=2) > -0.01


def rows_by(rule, count, seed):
    random = np.random.default_rng(seed)
    features = random.normal(size=(count, 3)).astype(np.float32)
    labels = rule(*features.T) > random.logistic(size=count)
    features[::7, 2] = np.nan
    return ClientRows(features, labels)


def test_releases_teach_a_bend_that_no_line_can_follow():
    def rule(a, b, c):
        return 2 * a**2 - 3

    releases = [make_release(rows_by(rule, 3000, seed), THREE, Privacy(epsilon=1)).release for seed in range(3)]
    assert auc_of(Learning(Target(rows_by(rule, 10, 8), THREE), releases), rows_by(rule, 3000, 9)) > 0.85


def test_trees_learn_what_no_release_can_say_and_score_as_xgboost_does(monkeypatch):
    def rule(a, b, c):
        return 4 * np.sign(a * b) + c

    grown, train = [], xgboost.train
    monkeypatch.setattr(xgboost, "train", lambda *given, **more: grown.append(train(*given, **more)) or grown[-1])
    release, test = make_release(rows_by(rule, 3000, 0), THREE, Privacy(epsilon=1)).release, rows_by(rule, 2000, 2)
    learning = Learning(Target(rows_by(rule, 1500, 1), THREE), [release])
    assert auc_of(learning, test) > 0.95
    theirs = grown[-1].predict(xgboost.DMatrix(test.features, base_margin=np.zeros(2000)), output_margin=True)
    assert tree_logits(learning.model.trees, test.features) == pytest.approx(theirs, abs=1e-4)


def test_chances_keep_their_meaning_where_a_class_is_thinned():
    rows = rows_by(lambda a, b, c: a - 4, 80_000, 0)
    target = Target(rows, THREE)
    assert len(target.features) < 25_000
    assert sigmoid(Learning(target).model.logits(rows.features)).mean() == pytest.approx(rows.labels.mean(), rel=0.05)


def test_a_left_out_logit_is_close_to_a_fit_without_that_row():
    features, labels = rows_by(lambda a, b, c: a, 60, 0)
    features, priors = features[:, :2], Priors(np.zeros((1, 2)), np.ones((1, 2)), np.zeros(1), np.eye(2))
    refitted = [fit(np.delete(features, at, 0), np.delete(labels, at), priors).logits(features[at]) for at in range(60)]
    whole = fit(features, labels, priors)
    assert whole.left_out_logits(features, labels) == pytest.approx(refitted, abs=0.04)
    assert whole.logits(features) != pytest.approx(refitted, abs=0.1)


def test_a_single_prior_gives_ridge_regression():
    features, labels = Simulation().rows(0, 5000)
    ours = fit(features, labels, Priors(np.zeros((1, 20)), np.full((1, 20), 0.05), np.zeros(1), np.eye(20)))
    assert ours.weights[:-1] == pytest.approx(LogisticRegression(C=0.05).fit(features, labels).coef_[0], abs=0.005)


def test_the_model_without_dp_has_seen_no_row_of_the_client_that_it_is_for(churn_csv):
    silos, task = shops(churn_csv({"x": 300, "y": 200})), PoolAllRows(source=SimulateSilos(), group=0)
    flipped = silos.replace(labels=np.r_[~silos.labels[:300], silos.labels[300:]])
    first, second, other = (
        task.run({task.source: each}) for each in (silos, flipped, silos.replace(labels=~silos.labels))
    )
    assert list(first.by_client) == [0] and first == second != other


def test_the_simulation_has_the_stated_shape():
    simulation = Simulation(clients=200, median_rows=10_000)
    assert min(simulation.sizes()) >= 1000
    assert np.median(simulation.sizes()) == pytest.approx(10_000, rel=0.25)
    features, labels = simulation.rows(3, 50_000)
    assert (features @ simulation.truth(3)[0]).std() == pytest.approx(1.1, rel=0.02)
    assert 0.027 < labels.mean() < 0.053
    assert np.array_equal(simulation.rows(3, 100).labels, labels[:100])
    with pytest.raises(InputError, match="the limit is 10,000,000"):
        Simulation.from_user(clients=200, median_rows=1_000_000)


def compare(silos: Silos, **settings):
    results, source = InMemory(), SimulateSilos()
    results.by_key[source.key] = silos
    return results.compute(ComparePooling(source=source, **settings))


def shops(text, **options):
    return cut_into_silos(read_table(text.encode()), About(title="Shops"), label="left", client="shop", **options)


@pytest.mark.parametrize("cold_start", [40, None])
def test_held_out_labels_reach_no_model(cold_start, churn_csv, repeatable_noise, monkeypatch):
    silos, seen, measure = shops(churn_csv({"x": 200, "y": 300})), [], measuring.measure
    monkeypatch.setattr(measuring, "measure", lambda scores, *rest: seen.append(scores) or measure(scores, *rest))

    def predictions(flipped_rows):
        labels = silos.labels.copy()
        labels[flipped_rows] ^= True
        seen.clear()
        repeatable_noise()
        compare(silos.replace(labels=labels), epsilon=1, cold_start=cold_start)
        assert len({method for scores in seen for method in scores}) == len(TITLES)
        return np.concatenate([values for scores in seen for values in scores.values()])

    untouched = predictions([])
    assert np.array_equal(predictions(np.r_[0:60, 200:290]), untouched)
    assert not np.array_equal(predictions([60]), untouched)


def test_a_newcomers_own_release_sees_only_its_first_rows(churn_csv, monkeypatch):
    sizes, stacks = [], methods.stacks

    def spy(target, own, others, queries):
        sizes.append((own.rows, [release.rows for release in others]))
        return stacks(target, own, others, queries)

    monkeypatch.setattr(methods, "stacks", spy)
    compare(shops(churn_csv({"x": 200, "y": 300})), epsilon=1, cold_start=40, mechanism="bolt-on")
    assert sorted(sizes) == [(40, [140]), (40, [210])]


def test_each_client_is_told_what_it_gives(churn_csv):
    found = compare(shops(churn_csv({"a": 300, "b": 300, "large": 6000})), epsilon=0.3, cold_start=10)
    gives = {client.name: client.gives.value for client in found.clients}
    assert gives["large"] > 0.005 > max(gives["a"], gives["b"])
    first, second = compare(shops(churn_csv({"x": 600, "y": 900})), epsilon=3, cold_start=10).clients
    assert first.gives.value == pytest.approx(second.scores["recommended"].gain.value) and first.gives.value > 0.02


def test_the_work_for_one_client_does_not_grow_with_their_number(churn_csv, monkeypatch):
    columns, refits = [], []
    monkeypatch.setattr(methods, "boosted_trees", lambda rows, _, asked: columns.append(rows.shape[1]) or asked[:, 0])
    monkeypatch.setattr(
        Learning, "changes_without", lambda _, which, rows: refits.append(len(which)) or [0] * len(which)
    )
    found = compare(shops(churn_csv({f"s{number}": 40 for number in range(13)})), epsilon=1, mechanism="objective")
    assert (max(columns), max(refits)) == (14, 9) and columns.count(10) == 2 * len(refits)  # 14 raw features.
    assert all(client.gives for client in found.clients)


def test_a_client_that_has_seen_one_class_guesses_alone():
    rows = rows_by(lambda a, b, c: a, 300, 0)
    assert auc_of(Learning(Target(rows.take(~rows.labels), THREE)), rows) == 0.5


def test_a_silo_with_one_class_releases_but_has_no_auc(churn_csv):
    found = compare(shops(churn_csv({"x": 300, "y": 300, "calm": 200, "tiny": 1})), epsilon=1)
    assert [client.name for client in found.who("undefined")] == ["calm", "tiny"]
    defined = [client.scores["own"].auc.value for client in found.clients if client.scores]
    assert found.means["own"].auc.value == pytest.approx(np.mean(defined))
    assert "measured for “calm” and “tiny”" in " ".join(remarks(found))


def test_the_headline_says_when_noise_does_as_well(churn_csv):
    found = compare(shops(churn_csv({"x": 300, "y": 300})), epsilon=0.01)
    assert "none of 2 clients clearly gains" in headline(found)
    assert "no clear change" in headline(found)
    gain = {"value": 0.04, "low": 0.02, "high": 0.06}
    found = found.replace(means=found.means | {"noise_stack": found.means["noise_stack"].replace(gain=gain)})
    tied = found.replace(over_noise={"value": 0.01, "low": -0.01, "high": 0.03})
    ahead = found.replace(over_noise={"value": 0.05, "low": 0.03, "high": 0.07})
    assert "Random noise in place of the shared models does about as well" in headline(tied)
    assert "noise" not in headline(ahead)


def test_the_answer_gives_the_rows_that_clients_really_start_from(churn_csv):
    silos = shops(churn_csv({"x": 60, "y": 120}))
    assert "has all its own rows" in setting(compare(silos, epsilon=1, cold_start=300))
    assert "has 42 to 50 rows" in setting(compare(silos, epsilon=1, cold_start=50))
    assert signed_percent(-0.0001) == "+0.0%"


def test_each_person_keeps_one_row_across_all_clients():
    lines = [f"{'xy'[row % 2]},{row}.5,p{row % 25},{row % 3 == 0}" for row in range(100)]
    silos = shops("\n".join(["shop,a,customer,left", *lines]), person="customer", shared_people=True)
    assert sum(silos.sizes) == 25
    assert silos.unit == "person"
    assert np.sort(np.sinh(silos.features[:, 0])) == pytest.approx(np.arange(25) + 0.5, rel=1e-5)


def test_clients_that_each_number_their_people_from_one_are_asked_about():
    text = "shop,a,customer_id,left\n" + "".join(
        f"{row // 40},{row}.5,{row % 40},{row % 3 == 0}\n" for row in range(120)
    )
    for answers in ({"find_person": True}, {"person": "customer_id"}):
        with pytest.raises(InputError, match="whether the numbers are shared between clients"):
            shops(text, **answers)
    assert shops(text, find_person=True, shared_people=False).sizes == (40, 40, 40)


def test_without_a_schema_a_row_is_encoded_from_its_own_cells(churn_csv):
    text = churn_csv({"x": 50, "y": 50})
    changed = text[: text.rindex("\ny,")] + "\ny,1e9,0,0,0,0,0,gold,no\n"
    assert (shops(text).features != shops(changed).features).any(axis=1).sum() == 1


def test_intervals_for_a_gain_cover_the_truth():
    random, labels, covered = np.random.default_rng(0), np.arange(400) < 30, 0
    for _ in range(200):
        own, other = labels + random.normal(size=400) + random.normal(size=(2, 400))
        score = measuring.measure({"other": other}, own, labels)["other"]
        covered += score.gain.low <= 0 <= score.gain.high
    assert 182 <= covered <= 198
    assert score.gain.value == pytest.approx(roc_auc_score(labels, other) - roc_auc_score(labels, own))
    assert np.trapezoid(score.roc, measuring.ROC_RATES) == pytest.approx(score.auc.value, abs=0.015)


def gain_on(silos, privacy, own_rows):
    """Of every second client."""
    clients, gains = range(len(silos.names)), []
    releases = [make_release(silos.training(client), silos.public, privacy).release for client in clients]
    for client in clients[::2]:
        target, test = Target(silos.training(client, own_rows), silos.public), silos.held_out(client)
        others = releases[:client] + releases[client + 1 :]
        gains.append(auc_of(Learning(target, others), test) - auc_of(Learning(target), test))
    return np.mean(gains)


def test_online_shoppers_gain_in_a_cold_start(shared_data, monkeypatch):
    monkeypatch.setenv("EPSILON_LAB_DATA", str(shared_data))
    silos = InMemory().compute(ShopperSilos())
    assert (len(silos.names), sum(silos.sizes)) == (9, 12_330)
    assert gain_on(silos, Privacy(epsilon=10), 100) > 0.01


@pytest.mark.parametrize(("mechanism", "epsilon", "least"), [("gaussian", 1, 0.03), ("objective", 1000, 0.02)])
def test_releases_help_where_clients_have_different_categories(shared_data, mechanism, epsilon, least):
    table = read_table((shared_data / "bank-full.csv.gz").read_bytes())
    silos = cut_into_silos(table, About(title="Bank"), label="y", client="job")
    assert gain_on(silos, Privacy(epsilon=epsilon, mechanism=mechanism), 200) > least


def test_categories_that_add_up_to_one_leave_no_rounding_in_the_curvature():
    """One direction then rests on the prior alone. In single precision, rounding outweighs that and the fit fails."""
    for seed in range(4):
        random = np.random.default_rng(seed)
        codes = random.choice(3, 400_000, p=random.dirichlet([3] * 3))
        features, labels = np.eye(3, dtype=np.float32)[codes], random.random(len(codes)) < 0.4 + codes / 15
        features -= features.mean(axis=0, dtype=float)
        assert np.linalg.eigvalsh(expand(features, labels, np.full(4, 0.1))[0])[0] == pytest.approx(0, abs=1e-6)
