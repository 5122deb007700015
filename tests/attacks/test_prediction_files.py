import json

import numpy as np
import pandas as pd
import pytest

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.own_model.predictions import read_predictions
from epsilon_lab.engine.own_model.templates import template_for
from epsilon_lab.engine.tables.table import read_table
from support.attack_cases import audit_files


@pytest.fixture
def scores():
    """A model that is surer of its members."""
    random = np.random.default_rng(0)
    member, yes = np.arange(400) % 2, random.random(400) < 0.5
    logit = np.where(yes, 1, -1) * random.normal(1 + 3 * member, 1)
    return pd.DataFrame({"member": member, "label": np.where(yes, "yes", "no"), "logit_yes": logit})


def as_probabilities(scores):
    yes = 1 / (1 + np.exp(-scores.logit_yes))
    return scores.drop(columns="logit_yes").assign(prob_yes=yes, prob_no=1 - yes)


def read(frame, **style):
    return read_predictions(read_table(frame.to_csv(index=False, **style).encode()))[0]


def attack(frame, *groups):
    return audit_files(frame.to_csv(index=False), groups=groups).leakage


@pytest.mark.parametrize(
    "form",
    [
        as_probabilities,
        lambda scores: as_probabilities(scores).drop(columns="prob_no"),
        lambda scores: as_probabilities(scores).drop(columns="prob_yes"),
        lambda scores: scores.assign(logit_no=1e6, logit_yes=scores.logit_yes + 1e6),
        lambda scores: scores.assign(member=scores.member.map({1: " Yes", 0: "no"})).rename(columns=str.upper),
        lambda scores: scores.assign(member=scores.member == 1, remark="none"),
    ],
)
def test_every_way_to_write_the_same_predictions(scores, form):
    (expected, classes, *_), (outputs, names, *_) = read(scores), read(form(scores), sep=";", decimal=",")
    assert names == classes == ("no", "yes")
    np.testing.assert_allclose(outputs.logits, expected.logits, atol=1e-8)
    assert outputs.labels.tolist() == (scores.label == "yes").tolist()
    assert outputs.member.tolist() == scores.member.tolist()


@pytest.mark.parametrize(("no", "yes"), [(-1, 1), (0.0, 1.0), (1, 2)])
def test_numeric_labels_find_their_columns(scores, no, yes):
    renamed = scores.assign(label=scores.label.map({"no": no, "yes": yes}))
    outputs, classes, *_ = read(renamed.rename(columns={"logit_yes": f"logit_{int(yes)}"}))
    assert classes == (str(int(no)), str(int(yes)))
    np.testing.assert_array_equal(outputs.logits, read(scores)[0].logits)


def test_saturated_logits_lose_no_order(scores):
    plain, saturated = attack(scores), attack(scores.assign(logit_yes=scores.logit_yes * 1e4))
    assert saturated.leak_detected
    assert saturated.attacks["loss"].auc.value == pytest.approx(plain.attacks["loss"].auc.value)


def test_constant_scores_give_no_advantage_with_unequal_groups(scores):
    leakage = attack(scores.assign(member=(scores.index % 10 > 0), logit_yes=0.0))
    assert (leakage.members, leakage.non_members, leakage.leak_detected) == (360, 40, False)
    assert [result.advantage.value for result in leakage.attacks.values()] == [0, 0]


def test_rounded_probabilities_with_zeros_are_accepted():
    probabilities = np.random.default_rng(0).dirichlet(np.full(30, 0.3), 200).round(2)
    frame = pd.DataFrame(probabilities).add_prefix("prob_").assign(member=np.arange(200) % 2, label=3)
    outputs, classes, *_ = read(frame)
    assert classes == tuple(map(str, range(30)))
    assert np.isfinite(outputs.logits).all()
    assert outputs.logits.argmax(axis=1).tolist() == probabilities.argmax(axis=1).tolist()


def test_a_person_column_reaches_the_intervals(scores):
    repeated = scores.assign(person=scores.index).loc[scores.index.repeat(9)]
    by_person, by_row = (attack(frame).attacks["loss"].advantage for frame in (repeated, repeated.iloc[:, :3]))
    assert by_person.high - by_person.low > 2 * (by_row.high - by_row.low)


def many_classes(seed, signal, rows=1200):
    random, label = np.random.default_rng(seed), np.arange(rows) % 6
    logits = random.normal(size=(rows, 6)) + signal * np.eye(6)[label]
    return pd.DataFrame(logits).add_prefix("logit_").assign(label=label, member=random.permutation(rows) % 2)


def test_two_swapped_columns_among_many_are_named():
    with pytest.raises(InputError, match="“logit_2” and “logit_4” look swapped"):
        attack(many_classes(0, 3).rename(columns={"logit_2": "logit_4", "logit_4": "logit_2"}))


def test_a_reversed_member_column_is_refused_though_only_a_few_were_memorised():
    frame = many_classes(0, 1, 12_000)
    frame.loc[(frame.member == 0) & (frame.label == 0) & (frame.index < 3000), "logit_0"] += 20
    with pytest.raises(InputError, match="“member” looks reversed"):
        attack(frame)


@pytest.mark.parametrize("rows", [72, 600])
def test_a_model_that_only_guesses_is_not_taken_for_reversed(rows):
    assert sum(attack(many_classes(seed, 0, rows)).leak_detected for seed in range(15)) <= 2


def test_further_columns_become_groups(scores):
    frame = scores.assign(
        Ward=np.where(scores.index < 200, "day", None), id=scores.index, sex=["f", "f", "m", "m"] * 100
    )
    assert list(attack(frame).groups) == ["sex"]
    assert {spot.column for spot in attack(frame, "ward").hot_spots if spot.kind == "group"} == {None, "Ward", "sex"}
    with pytest.raises(InputError, match="“member” cannot be grouped by"):
        attack(frame, "member")


def test_the_build_gate_fails_a_few_memorised_members(command, tmp_path):
    frame = many_classes(0, 1, 12_000)
    frame.loc[(frame.member == 1) & (frame.label == 0) & (frame.index < 3000), "logit_0"] += 20
    frame.to_csv(tmp_path / "p.csv", index=False)
    done = command.run("audit", tmp_path / "p.csv", "--max-advantage", 0.1, "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["within_limit"], found["limit_status"]) == (3, False, "over")
    assert found["headline"]["advantage"]["high"] < 0.1 < found["highest_advantage"]
    assert found["limit_reason"] in done.stderr


def test_decisions_alone_are_attacked(scores):
    decided = scores.assign(prediction=scores.pop("logit_yes") > 0)
    right = decided.prediction == (decided.label == "yes")
    gap = right.groupby([decided.label, decided.member]).mean().diff()[1::2].mean()
    assert attack(decided).headline.advantage.value == pytest.approx(gap, abs=0.01)
    with pytest.raises(InputError, match="“prediction” is none of the labels"):
        attack(decided.assign(prediction=0.3))


@pytest.mark.parametrize("amount", [False, True])
def test_the_template_is_accepted_and_has_too_few_rows_to_tell(amount):
    found = audit_files(template_for(with_splits=False, amount=amount))
    assert (found.leakage.amount, found.notes, found.leakage.too_few_rows) == (amount, (), True)


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        (lambda scores: scores.rename(columns={"logit_yes": "prob_yes"}), "not a probability.*logits"),
        (lambda scores: as_probabilities(scores).assign(prob_no=0.5), "do not sum to one"),
        (lambda scores: as_probabilities(scores).rename(columns=lambda name: name.replace("prob", "logit")), "prob_"),
        (lambda scores: scores.assign(prob_no=0.5), "both prob_ and logit_"),
        (lambda scores: scores.assign(logit_YES=0.5), "Two columns"),
        (lambda scores: scores.drop(columns="logit_yes"), "no scores"),
        (lambda scores: scores.drop(columns="member"), "no column “member”"),
        (lambda scores: scores.assign(member=scores.member * 2), "row 2 and 199 more, “member” must be"),
        (lambda scores: scores.assign(member=1), "non-members"),
        (lambda scores: scores.assign(label=scores.label.mask(scores.index == 3, "maybe")), "“maybe”"),
        (lambda scores: scores.assign(logit_yes=scores.logit_yes.mask(scores.index == 3)), "row 4, “logit_yes”"),
        (lambda scores: scores.assign(person=scores.index // 2), "also in training"),
        (lambda scores: scores.assign(member=1 - scores.member), "“member” looks reversed"),
        (lambda scores: scores.rename(columns={"logit_yes": "logit_no"}), "“logit_no” looks reversed.* is “yes”"),
        (lambda scores: scores.assign(logit_yes=-scores.logit_yes - 9), "“logit_yes” looks reversed"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(scores, form, cause):
    with pytest.raises(InputError, match=cause):
        attack(form(scores))
