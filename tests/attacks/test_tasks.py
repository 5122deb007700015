import json

import pytest

from epsilon_lab.engine.attacks.asking_tasks import NOTHING_SENSITIVE, InferAttributes, LabelOnlyScores
from epsilon_lab.engine.attacks.attack import Attack
from epsilon_lab.engine.attacks.details import ExposedRecords, GroupBreakdown
from epsilon_lab.engine.attacks.limits import judge
from epsilon_lab.engine.attacks.registry import ATTACKS
from epsilon_lab.engine.attacks.shokri_tasks import ShokriScores
from epsilon_lab.engine.attacks.tasks import FullAttack, QuickAttack, ReferenceScores, best_stored, stages
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.errors import InputError
from epsilon_lab.engine.explore.findings import findings
from epsilon_lab.engine.explore.verdict import setting, verdict
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.training.experiment import TrainModel
from epsilon_lab.ui.tradeoff import leakage_figure, tradeoff_rows
from support.made_up_data import HardToLearn, experiment_on

MEMORISING = {"epsilon": None, "model": "linear", "epochs": 300, "train_size": 150}


@pytest.fixture(scope="module")
def lab():
    return InMemory()


@pytest.fixture(scope="module")
def leaky(lab):
    return experiment_on(lab, **MEMORISING)


def trained(lab):
    return sum(key.startswith("TrainModel/") for key in lab.by_key)


@pytest.mark.parametrize("design", ["paired", "disjoint"])
def test_every_attack_finds_a_memorising_model(lab, leaky, design):
    leakage = lab.compute(FullAttack(experiment=leaky.vary(design=design), shadows=6))
    assert (leakage.members, leakage.non_members, leakage.leak_detected, *leakage.not_run) == (
        150,
        150,
        True,
        "attribute",
    )
    assert list(leakage.attacks) == [name for name in ATTACKS if name != "attribute"]
    assert leakage.headline.advantage.low > 0.1
    assert min(attack.advantage.value for attack in leakage.attacks.values()) > 0.1
    assert leakage.attacks["shokri"].validation_advantage.low > 0
    assert [(one.label, one.advantage is None) for one in leakage.headline.per_class] == [
        ("no", False),
        ("<b>yes</b>", False),
        ("rare", True),
    ]
    json.dumps(leakage.model_dump(), allow_nan=False)


def test_results_improve_by_stages_that_train_nothing_twice():
    lab = InMemory()
    experiment = experiment_on(lab, **MEMORISING)
    assert best_stored(lab, experiment, 6) is None
    seen = []
    for stage in stages(experiment, 6):
        lab.compute(stage)
        best = best_stored(lab, experiment, 6)
        seen.append((best.extent, best.shadows, len(best.attacks), len(best.not_run), trained(lab)))
    assert seen == [("quick", 0, 1, 7, 1), ("partial", 4, 4, 4, 5), ("full", 6, 7, 1, 8)]


def test_too_few_shadows_leave_attacks_out_and_say_why(lab, leaky):
    leakage = lab.compute(FullAttack(experiment=leaky, shadows=2))
    assert leakage.not_run == {"combined": "It needs at least 4 shadow models.", "attribute": NOTHING_SENSITIVE}
    scattered = FullAttack(experiment=leaky.vary(design="disjoint", train_size=10), shadows=4)
    assert set(ATTACKS) - set(scattered.runnable) == {"combined", "attribute"}
    with pytest.raises(InputError, match="Shadows cannot be 0"):
        stages(leaky, 0)


def test_a_model_on_everyone_is_attacked_and_measured_through_smaller_ones(lab, leaky):
    whole = leaky.vary(train_size=600)
    assert lab.compute(QuickAttack(experiment=whole)).members == 300
    assert FullAttack(experiment=whole.vary(design="disjoint")).experiment.recipe.train_size == 150
    assert setting(whole).endswith("they use a model trained on 300.")


def test_one_shadow_passes_no_limit(lab, leaky):
    leakage = lab.compute(FullAttack(experiment=leaky, shadows=1)).replace(smallest_visible_leak=0.1, hot_spots=())
    assert judge(0.99, leakage).status == "partial"
    assert judge(0.99, leakage.replace(extent="full")).passed


def test_an_attack_that_stopped_early_is_called_partial_everywhere(lab, leaky):
    for stage in stages(leaky)[:2]:
        lab.compute(stage)
    found = findings(lab, leaky)
    assert "our partial attack, with 4 shadow models, found" in verdict(found)
    [row] = tradeoff_rows([found])
    assert (row["Partial attack"], row["Full attack"]) == (found.leakage.headline.advantage.value, None)
    drawn = {trace.name for trace in leakage_figure([found], None).data if len(trace.x)}
    assert "Partial attack" in drawn and "Full attack" not in drawn


def test_a_new_attack_needs_only_its_entry(lab, leaky, monkeypatch):
    def above_usual(evidence):
        return evidence.target.odds - evidence.target.references.mean(axis=0)

    monkeypatch.setitem(ATTACKS, "new", Attack("new", "New", "Made up.", from_evidence=above_usual, fewest_shadows=2))
    leakage = lab.compute(FullAttack(experiment=leaky, shadows=6))
    assert leakage.headline.advantage.value >= leakage.attacks["new"].advantage.value > 0.1
    assert "new" in lab.compute(QuickAttack(experiment=leaky.vary(seed=1))).not_run


def test_data_that_differs_only_in_its_groups_gets_its_own_breakdown(lab, leaky):
    other = leaky.replace(data=lab.compute(Describe(source=HardToLearn(group_names=("plain", "tricky")))))
    assert TrainModel(experiment=other).key == TrainModel(experiment=leaky).key
    for run, names in ((leaky, ["easy", "hard"]), (other, ["plain", "tricky"])):
        groups = lab.compute(GroupBreakdown(experiment=run, shadows=6, column="kind")).groups
        assert [group.leakage.label for group in groups] == names
        assert lab.compute(ExposedRecords(experiment=run, shadows=6)).records[0].groups["kind"] in names


def test_shokris_parts_cover_each_row_once(lab, leaky):
    parts = [ShokriScores(experiment=leaky, shadows=2, published=False, part=part, parts=2) for part in (0, 1)]
    labels = lab.compute(TrainModel(experiment=leaky)).labels
    first, second = (lab.compute(part).target[labels < 2] != 0 for part in parts)
    assert (first == (labels[labels < 2] == 0)).all()
    assert (first ^ second).all()


def test_only_the_classic_recipe_gets_the_published_attack_settings(lab, leaky):
    def published(experiment):
        return {
            task.published for task in FullAttack(experiment=experiment).needs(lab) if isinstance(task, ShokriScores)
        }

    assert (published(leaky.vary(recipe="classic")), published(leaky)) == ({True}, {False})


def test_the_breakdown_finds_the_group_that_pays(lab, leaky):
    easy, hard = lab.compute(GroupBreakdown(experiment=leaky, shadows=6, column="kind")).groups
    assert (easy.leakage.exposed, hard.leakage.exposed) == (False, True)
    assert easy.cost.score.low > 0.9 > hard.cost.score.high
    with pytest.raises(InputError, match=r"“age” is not a column.* “kind”"):
        lab.compute(GroupBreakdown(experiment=leaky, shadows=6, column="age"))


def test_the_most_exposed_records_are_memorised_members(lab, leaky):
    records = lab.compute(ExposedRecords(experiment=leaky, shadows=6)).records
    target = lab[TrainModel(experiment=leaky)]
    assert {record.row for record in records} <= set(target.rows[target.member].tolist())
    assert sum(record.row % 2 == 1 and record.confidence > record.confidence_without for record in records) >= 18


def test_copies_of_a_person_do_not_narrow_the_interval(lab, leaky):
    copied = lab.compute(QuickAttack(experiment=experiment_on(lab, 4, **MEMORISING)))
    single = lab.compute(QuickAttack(experiment=leaky))
    widths = [one.headline.advantage.high - one.headline.advantage.low for one in (copied, single)]
    assert copied.members == 4 * single.members
    assert widths[0] == pytest.approx(widths[1], rel=0.15)


def test_per_record_results_are_never_shareable():
    assert not any(
        task.shareable for task in (ShokriScores, ReferenceScores, LabelOnlyScores, InferAttributes, ExposedRecords)
    )
