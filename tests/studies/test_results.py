"""Each study at a tiny size, on data for which the right answer is known."""

import numpy as np
import pytest

from epsilon_lab.engine.attacks import synthesis
from epsilon_lab.engine.attacks.shadows import models
from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.phrases import points
from epsilon_lab.engine.records import Interval
from epsilon_lab.engine.studies.clip_norm import over_repeats
from epsilon_lab.engine.studies.conclusions import any_differ
from epsilon_lab.engine.studies.experiments import Case
from epsilon_lab.engine.studies.registry import STUDIES
from epsilon_lab.engine.timing import cost as time_cost
from epsilon_lab.engine.timing.steps import Timing
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.ui.studies.plots import plots
from support.made_up_data import Planted

NOISE, EASY = Planted(), Planted(easy=10)
# Tests share one shape of model where they can, since compiling is most of their time.
SMALL = {"recipe": "classic", "hidden": (64,)}


@pytest.fixture(scope="module")
def lab():
    return InMemory()


@pytest.fixture
def run(lab):
    def run(name, source, shadows=None, **settings):
        chosen = {**SMALL, **settings, **({"hidden": None} if "model" in settings else {})}
        study = STUDIES[name].on(source, Settings(**chosen), shadows=shadows)
        outcome = lab.compute(study)
        for table in (outcome.table, outcome.table[:1]):  # Pages also draw a study that is under way.
            assert all(plot.figure.data for plot in plots(study, table))
        run.plots = {plot.title: plot.figure for plot in plots(study, outcome.table)}
        return outcome

    return run


def test_summary_shows_that_dp_stops_learning_by_heart(lab):
    cases = tuple(Case.of(source, Settings(**SMALL, epochs=100)) for source in (NOISE, EASY))
    outcome = lab.compute(study := STUDIES["summary"](cases=cases))
    plain, private, easy, easy_private = outcome.table
    assert plain["leak_detected"] and plain["advantage"] > 0.5
    assert private["advantage_low"] < private["advantage_ceiling"] < 0.15
    assert easy["accuracy"] > 0.9 and not easy["leak_detected"]
    assert f"{easy_private['kept']:.0%} on Planted 10 with 50 rows" in outcome.conclusion
    drawn = {trace.name: trace.y[-1] for trace in plots(study, outcome.table)[0].figure.data[1:]}
    gains = [drawn[name] - 100 * easy["majority_accuracy"] for name in ("ε = 1", "Well trained, no DP")]
    assert easy_private["kept"] == pytest.approx(gains[0] / gains[1])
    assert f"{100 * plain['advantage']:.1f} points without DP" in outcome.conclusion


def test_summary_adds_the_reported_data_sets_that_need_no_download():
    cases = STUDIES["summary"].on(CATALOGUE["digits"].source, Settings()).cases
    at_hand = [entry.source for entry in CATALOGUE.values() if entry.at_hand]
    assert len(cases) >= 3 and all(case.original.source in at_hand for case in cases)


def test_fewer_epochs_leak_less(run):
    outcome = run("epochs", NOISE, epochs=1)
    short, long = outcome.table[:2]
    assert short["advantage"] < 0.3 and long["advantage"] > 0.9
    assert outcome.conclusion.startswith("Shorter training leaks clearly less") and "without DP" in outcome.conclusion
    [chance] = run.plots["Leakage"].select_traces({"name": "Chance"})
    assert [-low for low in chance.base] == [100 * line["chance"] for line in outcome.table]


@pytest.mark.parametrize(("order", "answer"), [(1, "Larger classes leak more"), (-1, "Smaller classes leak more")])
def test_class_sizes_finds_which_classes_were_learnt_by_heart(run, order, answer):
    outcome = run("class-sizes", Planted(sizes=tuple(range(55, 146, 10))[::order], easy=5), epochs=100)
    assert {line["class"] for line in outcome.table if line["exposed"]} == set("fghij")
    assert sum(line["most_exposed"] for line in outcome.table) == 3
    assert outcome.conclusion.startswith(answer)
    plot = run.plots["Leakage of each class"]
    assert set(plot.layout.xaxis.ticktext) == set("abcdefghij") and len(plot.data[0].base) == 10


def test_a_strong_penalty_lowers_leakage(run):
    outcome = run("regularise", NOISE, l2=1, epochs=100)
    standard, penalised = outcome.table[:2]
    assert penalised["advantage_high"] < standard["advantage_low"]
    assert outcome.conclusion.startswith("Without DP, a penalty on large weights lowers leakage from")
    before, after = (points(line["advantage"]) for line in outcome.table[1:3])
    assert f"leakage from {before} to {after} points, which is no clear change" in outcome.conclusion


def test_a_clip_norm_far_above_the_gradients_only_adds_noise(run):
    outcome = run("clip-norm", Planted(easy=10, signal=1), model="linear", epochs=400)
    accuracy = {clip: np.mean([x["accuracy"] for x in outcome.table if x["clip_norm"] == clip]) for clip in (0.01, 10)}
    assert accuracy[0.01] > accuracy[10] + 0.1
    assert len({line["advantage_ceiling"] for line in outcome.table}) == 1
    assert outcome.conclusion.startswith("The clip norm changes accuracy") and "at 10 to" in outcome.conclusion


def test_luck_between_runs_is_not_called_an_effect():
    def runs(*groups):
        return over_repeats([[Interval(value=v, low=v - 0.01, high=v + 0.01) for v in group] for group in groups])

    assert not any_differ(runs([0.5, 0.6, 0.7], [0.55, 0.65, 0.75]))
    assert any_differ(runs([0.6, 0.6, 0.6], [0.65, 0.65, 0.65]))


def test_kmeans_tracks_shokri_where_leakage_is_high(run, lab):
    outcome = run("kmeans", NOISE, shadows=2, epochs=100)
    plain = outcome.table[0]
    assert plain["shokri_advantage"] > 0.9 and plain["kmeans_advantage"] == pytest.approx(
        plain["shokri_advantage"], abs=0.1
    )
    worst = max(abs(line["kmeans_advantage"] - line["shokri_advantage"]) for line in outcome.table)
    assert f"{100 * worst:.1f} at worst" in outcome.conclusion
    attacked = Experiment(data=lab[Describe(source=NOISE)], settings=Settings(**SMALL, epochs=100, epsilon=None))
    seconds = [lab[model].seconds for model in models(attacked, 3)]
    assert (plain["kmeans_seconds"], plain["shokri_seconds"]) == (seconds[0], sum(seconds))


def test_the_real_world_attack_works_on_its_control_and_says_when_it_cannot_start(run, monkeypatch):
    monkeypatch.setattr(synthesis, "MOST_QUERIES_PER_RECORD", 100)
    # After one epoch under DP the model is confident about nothing.
    outcome = run("real-world", EASY, shadows=2, epochs=1, model="linear")
    control, _, private = outcome.table
    assert control["leak_detected"] and control["advantage_low"] > 0.4 and control["median_confidence"] > 0.9
    assert private["records"] < 100 and private["advantage"] is None and not private["leak_detected"]
    assert "so the attack itself works" in outcome.conclusion


def test_rows_per_class_names_the_first_size_that_keeps_enough(run):
    outcome = run("rows-per-class", EASY, recipe="tuned", train_size=200, batch_size=100)
    kept = {(line["epsilon"], line["rows_per_class"]): line["kept_low"] for line in outcome.table}
    assert kept[10, 20] > 0.8 > kept[0.1, 20]
    assert f"it took {10 if kept[10, 10] >= 0.8 else 20} rows per class at ε = 10" in outcome.conclusion
    assert "0.1, even 20 were not enough" in outcome.conclusion


def test_the_time_multiplier_sums_up_the_timings(monkeypatch):
    monkeypatch.setattr(time_cost, "configured_peers", list)
    study, lab = STUDIES["time-multiplier"].of_size(full=False), InMemory()
    for step in study.timings:
        value = 40 if step.plain else 7 if step.architecture.convolutions else step.architecture.hidden[0] / 16
        multiplier = Interval(value=value, low=value, high=value)
        lab.by_key[step.key] = Timing(dp_seconds=value, no_dp_seconds=1, multiplier=multiplier)
    outcome = lab.compute(study)
    assert all(figure in outcome.conclusion for figure in ("2.0 to 32.0 times", "7.0 times", "up to 40 times"))
    assert {line["multiplier"] for line in outcome.table if line["network"] == "convolutional"} == {7}


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("clip-norm", {"clip": 2}, "Clip cannot be set"),
        ("regularise", {"epsilon": None}, "Epsilon must be a number"),
        ("rows-per-class", {"train_size": 100}, "needs more rows"),
    ],
)
def test_settings_that_a_study_cannot_honour_are_refused(run, name, settings, message):
    with pytest.raises(InputError, match=message):
        run(name, NOISE, **settings)


@pytest.mark.parametrize(("name", "model"), [("epochs", "forest"), ("kmeans", "xgboost"), ("real-world", "tabular")])
def test_a_model_that_a_study_cannot_use_is_refused_before_any_work(name, model):
    with pytest.raises(InputError, match="cannot use this model"):
        STUDIES[name].on(NOISE, Settings.from_user(model=model))
