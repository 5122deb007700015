"""Splits that are handed out, and the predictions that come back."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.own_model.splits_file import write_splits
from epsilon_lab.engine.tables.answers import Answers
from epsilon_lab.engine.tables.table import read_table
from support.attack_cases import audit_files, predictions_for, visits


@pytest.fixture(scope="module")
def splits():
    content, notes, _ = write_splits(
        read_table(visits().encode()), Answers(label="ill", person="patient"), "used", 4, 0
    )
    assert "no class" in notes[-1]
    return pd.read_csv(io.BytesIO(content))


def audit(predictions, splits, **options):
    return audit_files(predictions.to_csv(index=False), splits.to_csv(index=False), **options)


def test_the_splits_follow_the_table_and_its_existing_model(splits):
    table = pd.read_csv(io.StringIO(visits()))
    assert splits.row.tolist() == list(range(1, len(table) + 1))
    assert (splits.target == (table.used == "yes") & table.ill.notna()).all()
    assert set(splits.label.dropna()) == {"'+ve", "'-ve"} and "group_ward" in splits and "group_used" not in splits
    assert (splits[splits.label.notna()].groupby("person").nunique().filter(like="shadow") == 1).all(axis=None)


def test_shadows_find_more_than_predictions_alone_in_any_order_of_lines(splits):
    returned = predictions_for(splits)
    found = audit(returned, splits)
    attacks = found.leakage.attacks
    assert (found.classes, found.leakage.extent, list(found.leakage.groups)) == (("+ve", "-ve"), "full", ["ward"])
    assert attacks["combined"].advantage.low > attacks["loss"].advantage.high
    numbered = returned.assign(model=returned.model.str.extract(r"(\d)")[0].fillna("0")).sample(frac=1, random_state=0)
    assert audit(numbered, splits.rename(columns={"group_ward": "GROUP_ward"})).leakage == found.leakage


def test_decisions_can_come_back_in_place_of_scores(splits):
    returned = predictions_for(splits)
    decided = returned.assign(prediction=np.where(returned.pop("logit_+ve") > 0, "+ve", "-ve"))
    found = audit(decided, splits)
    assert (found.labels_only, list(found.leakage.attacks)) == (True, ["loss", "label_only"])


def test_sensitive_values_are_tried_by_the_user_and_inferred_here():
    answers, table = Answers(label="ill", person="patient"), pd.read_csv(io.StringIO(visits()))
    content, notes, _ = write_splits(read_table(visits().encode()), answers, None, 2, 0, ["ward", "dose"])
    splits = pd.read_csv(io.BytesIO(content))
    assert (
        splits.filter(like="if_ward").iloc[-1].sort_values().tolist() == ["a", "b", "c"]
        and "“if_dose_3” and 2 more" in notes[-1]
    )
    returned = predictions_for(splits)
    target = returned[returned.model == "target"]
    # Any other ward takes away what the model learnt of a member.
    lost = 4 * splits.target * np.where(splits.label == "'+ve", 1, -1)
    tries = [
        target.assign(model=name, **{"logit_+ve": target["logit_+ve"] - lost * (table.ward != values)})
        for name, values in splits.filter(like="if_ward").items()
    ]
    [(column, found)] = audit(pd.concat([returned, *tries]), splits).leakage.attributes.items()
    assert (column, found.values, found.exposed) == ("ward", 3, True) and found.members.low > found.without_model.high
    with pytest.raises(InputError, match="“if_ward_3” has no prediction"):
        audit(pd.concat([returned, *tries[:2]]), splits)
    with pytest.raises(InputError, match="answers about “ward” differ from the target's"):
        audit(pd.concat([returned, *(each.assign(**{"logit_+ve": 0.1}) for each in tries)]), splits)


def swapped(frame):
    return frame.assign(model=frame.model.replace({"shadow_1": "shadow_3", "shadow_3": "shadow_1"}))


def copied(frame):
    return frame.assign(**{"logit_+ve": frame.groupby("row")["logit_+ve"].transform("first")})


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda frame: frame.assign(row=frame.row - 1), "“row” is not a row of the splits. Rows are numbered"),
        (lambda frame: frame[frame.model != "shadow_2"], "“shadow_2” has no prediction"),
        (lambda frame: pd.concat([frame, frame.tail(1)]), "come again"),
        (lambda frame: frame.replace({"model": {"shadow_4": "shadow_5"}}), "names no column of the splits"),
        (lambda frame: frame.assign(member=1), "“member” is not as in the splits"),
        (lambda frame: frame.assign(label="+ve"), "“label” is not as in the splits"),
        (lambda frame: frame.rename(columns={"logit_+ve": "logit_-ve"}), "looks reversed"),
        (swapped, "“shadow_[13]” does not look trained on the rows"),
        (copied, "“target” and “shadow_1” have the very same predictions"),
    ],
)
def test_predictions_that_do_not_fit_the_splits_are_refused(splits, fault, cause):
    with pytest.raises(InputError, match=cause):
        audit(fault(predictions_for(splits)), splits)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda frame: frame.drop(columns="splits_version"), "not as the command shadows"),
        (lambda frame: frame.assign(splits_version=3), "newer Epsilon Lab"),
        (lambda frame: frame.assign(shadow_4=frame.shadow_3), "does not match the others"),
        (lambda frame: frame.assign(label=frame.label.where(frame.target == 1)), "“label” is empty"),
    ],
)
def test_altered_splits_are_refused(splits, fault, cause):
    with pytest.raises(InputError, match=cause):
        audit(predictions_for(splits), fault(splits))


def test_from_the_table_to_the_report_by_commands(command, tmp_path):
    table, out, returned = (tmp_path / name for name in ("visits.csv", "splits.csv", "returned.csv"))
    table.write_text(visits())
    command.json("shadows", table, "--label", "ill", "--shadows", 4, "--out", out)
    predictions_for(pd.read_csv(out)).to_csv(returned, index=False)
    more = ("--max-advantage", 0.1, "--remedies", "--report", tmp_path / "r.json", "--json")
    done = command.run("audit", returned, "--splits", out, *more)
    found, report = json.loads(done.stdout), json.loads((tmp_path / "r.json").read_text())
    assert (done.returncode, found["people"], found["shadows"], report["judged"]["status"]) == (3, 400, 4, "over")
    assert [each["kind"] for each in found["remedies"]] == ["current", "rounded", "labels"]
    small = ("--model", "forest", "--trees", 2, "--shadows", 2, "--epsilons", 1, "--sensitive", "ward")
    compared = command.json("remedies", table, "--label", "ill", *small)
    assert [each["basis"] for each in compared["remedies"]] == ["observed"] * 4 + ["proven"]
    assert report["audit"]["leakage"]["headline"] == found["headline"]
