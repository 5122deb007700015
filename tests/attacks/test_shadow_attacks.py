import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from epsilon_lab.engine.attacks import shokri
from epsilon_lab.engine.attacks.combined import combined_scores
from epsilon_lab.engine.attacks.evidence import Evidence
from epsilon_lab.engine.attacks.leakage import attack_with_shadows
from epsilon_lab.engine.attacks.reference import lira_scores, rmia_log_ratio, rmia_scores
from epsilon_lab.engine.measures.logits import log_odds
from epsilon_lab.engine.training.outputs import Outputs
from support.model_outputs import World


def odds_of(*models):
    return np.stack([log_odds(model.logits, model.labels) for model in models])


def only(model, rows, **more):
    kept = {name: getattr(model, name)[rows] for name in ("rows", "labels", "member", "logits")}
    return Outputs(**kept, **more)


def disjoint(world, shadows):
    """The target has the first third of the rows. Each shadow draws as many from the rest."""
    third = len(world.labels) // 3
    own = np.arange(third)
    models = [world.model(world.half() & (world.person >= third)) for _ in range(shadows)]
    draws = [np.sort(third + world.random.permutation(2 * third)[:third]) for _ in models]
    return only(world.model(), own), [
        only(model, rows, target_log_odds=odds_of(model)[0, own]) for model, rows in zip(models, draws, strict=True)
    ]


def sides(shadows):
    odds, member = odds_of(*shadows).T, np.stack([shadow.member for shadow in shadows]).T
    return odds[member].reshape(len(odds), -1), odds[~member].reshape(len(odds), -1)


@pytest.mark.parametrize("count", [8, 64])
def test_online_lira_is_the_ratio_of_two_normal_densities(count):
    world = World(rows=100, boost=1)
    target, shadows = world.model(), world.paired_shadows(count)
    inside, outside = (
        stats.norm.logpdf(
            odds_of(target)[0],
            side.mean(axis=1),
            side.std(axis=1) if count == 64 else side.var(axis=1, ddof=1).mean() ** 0.5,
        )
        for side in sides(shadows)
    )
    assert lira_scores(Evidence.gather(target, shadows)) == pytest.approx(inside - outside, abs=1e-4)


def test_online_rmia_ranks_rows_as_the_pairwise_test_does():
    world = World(rows=100, boost=1)
    target, shadows = world.model(), world.paired_shadows(8)
    ratio = expit(odds_of(target)[0]) / np.mean([expit(side).mean(axis=1) for side in sides(shadows)], axis=0)
    beaten = (ratio[:, None] / ratio >= 1).sum(axis=1)
    assert np.array_equal(stats.rankdata(rmia_scores(Evidence.gather(target, shadows))), beaten)


def test_offline_attacks_follow_their_definitions():
    target, shadows = disjoint(World(rows=300, boost=1), 6)
    evidence, odds = Evidence.gather(target, shadows), odds_of(target)[0]
    outside = np.stack([shadow.target_log_odds for shadow in shadows])
    assert lira_scores(evidence) == pytest.approx(
        (odds - outside.mean(axis=0)) / outside.var(axis=0, ddof=1).mean() ** 0.5
    )
    usual = (1 + 0.3) / 2 * expit(outside).mean(axis=0) + (1 - 0.3) / 2
    assert np.exp(rmia_log_ratio(evidence.target, 0.3)) == pytest.approx(expit(odds) / usual)


@pytest.mark.parametrize("design", ["paired", "disjoint"])
@pytest.mark.parametrize("attack", [lira_scores, rmia_scores, combined_scores])
def test_reference_attacks_beat_the_loss_without_seeing_membership(attack, design):
    world = World(rows=3000, boost=0.6, noise=0.3)
    target, shadows = (world.model(), world.paired_shadows(8)) if design == "paired" else disjoint(world, 8)
    scores = attack(Evidence.gather(target, shadows))
    assert roc_auc_score(target.member, scores) > roc_auc_score(target.member, odds_of(target)[0]) + 0.1
    assert np.array_equal(
        scores, attack(Evidence.gather(target.model_copy(update={"member": ~target.member}), shadows))
    )


def test_a_rehearsing_shadow_cannot_read_its_membership_from_its_twin():
    world = World(rows=200)
    for case, _ in Evidence.gather(world.model(), world.paired_shadows(6)).rehearsals(10_000):
        assert set(case.trained.sum(axis=0)) == set(case.held_out.sum(axis=0)) == {2}


@pytest.mark.parametrize("attack", [lira_scores, rmia_scores, combined_scores])
@pytest.mark.parametrize("scale", [0, 30, 1e4])
def test_constant_and_saturated_outputs_give_finite_scores(attack, scale):
    world = World(rows=200, boost=1)
    target, *shadows = (
        model.model_copy(update={"logits": model.logits * scale})
        for model in [world.model(), *world.paired_shadows(6)][:6]
    )
    assert np.isfinite(attack(Evidence.gather(target, shadows))).all()


def test_shokri_learns_a_rule_per_class_and_skips_a_class_no_shadow_has():
    # Members of the second class are less confident, which only a model of that class can learn.
    world = World(classes=3, rows=900, boost=[4, -4, 4])
    shadows = [only(shadow, np.flatnonzero(world.labels < 2)) for shadow in world.paired_shadows(4)]
    per_class = attack_with_shadows(world.model(), shadows, world.names).attacks["shokri"].per_class
    assert min(one.advantage.value for one in per_class[:2]) > 0.7
    assert per_class[2].advantage.value == 0


@pytest.mark.parametrize("compiled", [False, True])
def test_batched_networks_train_as_keras_does_one_by_one(compiled):
    import keras

    from epsilon_lab.engine.attacks import shokri_networks as networks
    from epsilon_lab.engine.training.backend import tf

    random = np.random.default_rng(1)
    # With one batch per epoch the order of rows cannot matter. The longer class must not keep the first one training.
    examples = [(random.random((rows, 3), np.float32), random.random(rows) < 0.5) for rows in (10, 30)]
    trained = networks.train_networks(examples, shokri.PUBLISHED, lambda _: None, compiled=compiled)[0]

    inputs, member = examples[0]
    hidden, output, _ = networks._initial_weights(2, 3, np.random.default_rng(0))
    second = slice(networks.UNITS, 2 * networks.UNITS)
    weights = [tf.Variable(part) for part in (hidden[0, :, second], output[0, 1], 0.0)]
    adam = keras.optimizers.Adam()
    for _ in range(20):
        with tf.GradientTape() as tape:
            logits = tf.linalg.matvec(tf.nn.relu(inputs @ weights[0][:-1] + weights[0][-1]), weights[1]) + weights[2]
            loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(member.astype(np.float32), logits))
            loss += 1e-8 * sum(tf.reduce_sum(part**2) for part in weights[:2])
        adam.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
    assert trained.hidden[:, second] == pytest.approx(weights[0].numpy(), abs=1e-4)
    assert trained.output[1] == pytest.approx(weights[1].numpy(), abs=1e-4)


def test_shokris_examples_stay_bounded_and_keep_small_classes_whole():
    labels = np.repeat([0, 1, 2], [2000, 500, 20])
    shadow = Outputs(rows=labels, labels=labels, member=labels > 0, logits=np.zeros((len(labels), 1000), np.float32))
    examples = shokri._examples([shadow], 220, np.arange(1000))
    assert {label: inputs.shape for label, (inputs, _) in examples.items()} == {
        0: (100, 100),
        1: (100, 100),
        2: (20, 100),
    }
