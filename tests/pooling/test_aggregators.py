import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from epsilon_lab.engine.aggregation import measuring
from epsilon_lab.engine.aggregation.bayes import Priors, fit
from epsilon_lab.engine.aggregation.pooled import pool
from epsilon_lab.engine.aggregation.prior import fit_with_releases
from epsilon_lab.engine.aggregation.release import MECHANISM_TITLES, make_release
from epsilon_lab.engine.aggregation.silos import Silos, SimulateSilos
from epsilon_lab.engine.aggregation.simulation import SCHEMA, Simulation
from epsilon_lab.engine.aggregation.sources import ShopperSilos
from epsilon_lab.engine.aggregation.table_silos import cut_into_silos
from epsilon_lab.engine.aggregation.target import Target
from epsilon_lab.engine.aggregation.tasks import ComparePooling
from epsilon_lab.engine.aggregation.verdict import headline, remarks
from epsilon_lab.engine.data.dataset import About
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.tables.table import read_table

pytestmark = pytest.mark.usefixtures("repeatable_noise")


def mean_gain(similarity, epsilon, mechanism="objective-box", training_rows=300, backwards=False):
    """Of six newcomers, from the releases of six clients with 10,000 rows."""
    simulation = Simulation(similarity=similarity)
    releases = [make_release(simulation.rows(client, 10_000), SCHEMA, epsilon, mechanism) for client in range(6)]
    if backwards:
        releases = [release.replace(weights=[-weight for weight in release.weights]) for release in releases]
    gains = []
    for client in range(6, 12):
        target, test = Target(simulation.rows(client, training_rows), SCHEMA), simulation.rows(client, 16_000)
        pooled, own = (
            roc_auc_score(test.labels[-6000:], target.logits(model, test.features[-6000:]))
            for model in (fit_with_releases(target, releases), target.own)
        )
        gains.append(pooled - own)
    return np.mean(gains)


@pytest.mark.parametrize("mechanism", MECHANISM_TITLES)
def test_similar_clients_help_a_newcomer(mechanism):
    assert mean_gain(0.86, 2, mechanism) > 0.04


@pytest.mark.parametrize(
    "case",
    [
        {"similarity": 0, "epsilon": 10},
        {"similarity": 0.86, "epsilon": 0.01},
        {"similarity": 0.86, "epsilon": 10, "training_rows": 10_000},
        {"similarity": 1, "epsilon": 10, "training_rows": 1000, "backwards": True},
    ],
)
def test_it_falls_back_to_the_own_model(case):
    assert mean_gain(**case) > -0.01


def test_a_single_prior_gives_ridge_regression():
    features, labels = Simulation().rows(0, 5000)
    ours = fit(features, labels, Priors(np.zeros((1, 20)), np.full((1, 20), 0.05), np.zeros(1), np.eye(20)))
    assert ours.weights[:-1] == pytest.approx(LogisticRegression(C=0.05).fit(features, labels).coef_[0], abs=0.005)


def test_the_pooled_reference_is_a_fit_on_all_training_rows():
    silos = InMemory().compute(SimulateSilos(simulation=Simulation(clients=4, median_rows=3000)))
    parts = [silos.training(client, 300 if client == 0 else None) for client in range(4)]
    direct = LogisticRegression(C=0.1).fit(*map(np.concatenate, zip(*parts, strict=True)))
    queries = silos.held_out(0).features
    assert np.corrcoef(pool(silos).logits(0, parts[0], queries), direct.decision_function(queries))[0, 1] > 0.995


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
        assert len({method for scores in seen for method in scores}) == 8
        return np.concatenate([values for scores in seen for values in scores.values()])

    untouched = predictions([])
    assert np.array_equal(predictions(np.r_[0:60, 200:290]), untouched)
    assert not np.array_equal(predictions([60]), untouched)


def test_a_newcomers_own_release_sees_only_its_first_rows(churn_csv, monkeypatch):
    from epsilon_lab.engine.aggregation import tasks

    sizes, aggregators = [], tasks.aggregators

    def spy(target, own, others, queries):
        sizes.append((own.rows, [release.rows for release in others]))
        return aggregators(target, own, others, queries)

    monkeypatch.setattr(tasks, "aggregators", spy)
    compare(shops(churn_csv({"x": 200, "y": 300})), epsilon=1, cold_start=40)
    assert sorted(sizes) == [(40, [140]), (40, [210])]


def test_a_silo_with_one_class_releases_but_has_no_auc(churn_csv):
    found = compare(shops(churn_csv({"x": 300, "y": 300, "calm": 200, "tiny": 1})), epsilon=1)
    assert [client.name for client in found.who("undefined")] == ["calm", "tiny"]
    defined = [client.scores["own"].auc.value for client in found.clients if client.scores]
    assert found.means["own"].auc.value == pytest.approx(np.mean(defined))
    assert "undefined for “calm” and “tiny”" in " ".join(remarks(found))


def test_the_headline_says_when_noise_does_as_well(churn_csv):
    found = compare(shops(churn_csv({"x": 300, "y": 300})), epsilon=0.01)
    assert "none of 2 clients clearly gains" in headline(found)
    assert "no clear change" in headline(found)
    gain = {"value": 0.04, "low": 0.02, "high": 0.06}
    found = found.replace(means=found.means | {"noise_stack": found.means["noise_stack"].replace(gain=gain)})
    tied = found.replace(over_noise={"value": 0.01, "low": -0.01, "high": 0.03})
    ahead = found.replace(over_noise={"value": 0.05, "low": 0.03, "high": 0.07})
    assert "no better than stacking random noise" in headline(tied)
    assert "noise" not in headline(ahead)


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


def test_online_shoppers_gain_in_a_cold_start(shared_data, monkeypatch):
    monkeypatch.setenv("EPSILON_LAB_DATA", str(shared_data))
    found = InMemory().compute(ComparePooling(source=ShopperSilos(), epsilon=10, cold_start=100))
    assert (len(found.clients), sum(client.rows for client in found.clients)) == (9, 12_330)
    assert found.means["recommended"].gain.value > 0.01


def test_precise_releases_help_where_clients_have_different_categories(shared_data):
    table = read_table((shared_data / "bank-full.csv.gz").read_bytes())
    silos, gains = cut_into_silos(table, About(title="Bank"), label="y", client="job"), []
    releases = [make_release(silos.training(client), silos.public, 1000, "objective") for client in range(12)]
    for client in range(12):
        target, (features, labels) = Target(silos.training(client, 200), silos.public), silos.held_out(client)
        pooled = fit_with_releases(target, releases[:client] + releases[client + 1 :])
        gains.append(np.diff([roc_auc_score(labels, target.logits(model, features)) for model in (target.own, pooled)]))
    assert np.mean(gains) > 0.02
