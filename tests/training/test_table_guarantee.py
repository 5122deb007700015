"""The table model's guarantee, piece by piece: what is read, how far a person moves it, and the noise on it."""

from unittest.mock import patch

import numpy as np
import pytest
from scipy.special import logsumexp

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.privacy.allowance import Allowance
from epsilon_lab.engine.privacy.sampling import RowsByPerson
from epsilon_lab.engine.privacy.stream import SecureStream
from epsilon_lab.engine.training import descent, pipeline
from epsilon_lab.engine.training.binning import learn_binning
from epsilon_lab.engine.training.embedding import Embedding
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.family import Randomness, TrainingSet
from epsilon_lab.engine.training.objective import objective_for
from epsilon_lab.engine.training.recalibration import score_counts
from epsilon_lab.engine.training.table_model import Weights, forward
from epsilon_lab.engine.training.table_training import train
from support.made_up_tables import Loans

UNITS = 5


class Scene:
    """Weights far from zero, unequal columns and heavy class weights, so that every term of a gradient counts."""

    def __init__(self, classes):
        self.data, random = Loans(people=300, classes=classes).run(None), np.random.default_rng(0)
        self.data.numbers[0] = 1e30, -np.inf, np.nan
        self.data.labels[0] += 0 if classes else 1e30
        self.binning = learn_binning(self.data, np.arange(300), Allowance(0, SecureStream()), whiten=classes > 2)
        embedding, outputs = Embedding.of(self.binning), classes if classes > 2 else 1
        self.objective = objective_for(self.data).learn(
            self.data.classes, self.data.labels, Allowance(0, SecureStream())
        )
        self.targets = self.objective.targets(self.data.labels)
        shapes = (embedding.vectors.shape[0], outputs + UNITS), (UNITS, outputs)
        self.weights = Weights(*(random.normal(0, 0.5, shape).astype(np.float32) for shape in shapes))
        self.vectors = embedding.weighted(self.weights.table)
        self.class_weights = np.arange(1.0, classes + 1) ** 2 if classes else None

    def parts(self, rows, people):
        inputs = self.binning.encode(self.data, rows)
        training = TrainingSet(inputs, self.targets[rows], self.objective, people, self.class_weights)
        return descent.in_parts(training, slice(None), len(self.weights.table), 8)

    def gradient(self, rows, people, clip):
        parts = self.parts(np.asarray(rows), np.asarray(people))
        lengths = descent.squared_lengths(parts, self.vectors)
        total = descent.clipped_sum(parts, lengths, self.weights, self.vectors, clip)
        return np.concatenate([each.ravel() for each in total])


@pytest.fixture(scope="module", params=[2, 3, 0], ids=["two classes", "three classes", "an amount"])
def scene(request):
    return Scene(request.param)


def test_the_gradient_is_that_of_the_loss(scene):
    rows = np.arange(40)
    [part], found = scene.parts(rows, rows), scene.gradient(rows, rows, None)
    direction = np.random.default_rng(1).normal(size=len(found))
    embedded, mixing = np.split(direction, [-scene.weights.mixing.size])

    def loss(distance):
        table = scene.weights.table + distance * (scene.vectors @ embedded.reshape(scene.vectors.shape[1], -1))
        logits = forward(Weights(table, scene.weights.mixing + distance * mixing.reshape(UNITS, -1)), part.inputs)[0]
        if not scene.data.classes:
            return part.loss_weights @ (logits[:, 0] - part.labels) ** 2 / 6
        logits = logits if logits.shape[1] > 1 else np.hstack([0 * logits, logits])
        return part.loss_weights @ (logsumexp(logits, axis=1) - logits[rows, part.labels])

    assert found @ direction == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6, rel=1e-3)


@pytest.mark.parametrize("clip", [1e-4, 2])
def test_a_row_is_cut_to_exactly_the_clip_norm_and_no_further(scene, clip):
    for row in range(25):
        whole = scene.gradient([row], [0], None)
        expected = whole * min(1, clip / np.linalg.norm(whole))
        assert np.linalg.norm(scene.gradient([row], [0], clip) - expected) < 1e-5 * clip


def test_a_person_with_many_rows_moves_a_step_by_at_most_the_clip_norm(scene):
    others, own = np.arange(100, 200), np.zeros(50, int)
    everyone = np.r_[own[:20], others, own[20:]]
    moved = scene.gradient(everyone, everyone, 0.01) - scene.gradient(others, others, 0.01)
    assert np.linalg.norm(moved) == pytest.approx(0.01, rel=1e-3)


def test_every_step_of_a_real_run_cuts_a_lone_person_to_the_clip_norm(scene):
    run = Experiment(data=Describe(source=Loans()).run({Loans(): scene.data})).vary(model="tabular", epsilon=40)
    plan, one = run.recipe.privacy.plan(run.calibration.run(None)).replace(clip=1e-9), np.array([3])
    rows = TrainingSet(scene.binning.encode(scene.data, one), scene.targets[one], scene.objective, one, None)
    recipe = run.recipe.replace(optimiser=run.recipe.optimiser.replace(learning_rate=1e9, l2=0))
    with patch.object(descent, "_add_noise", wraps=descent._add_noise) as add_noise:
        weights = train(recipe, rows, plan, Randomness(np.random.default_rng(0), SecureStream(bytes(16))))
    lengths = [np.linalg.norm(flat(call.args[0]).astype(float)) / 1e-9 for call in add_noise.call_args_list]
    assert weights.mixing.any() and lengths == pytest.approx([1] * len(lengths), rel=1e-4)


def test_a_person_moves_the_score_counts_by_at_most_one():
    scene, rows = Scene(2), np.arange(60)
    counts = score_counts(scene.weights, scene.parts(rows, np.zeros(60, int)))
    assert counts.min() >= 0 and counts.sum() == pytest.approx(1)


def test_the_rows_kept_of_each_person_are_their_own_and_few():
    people = np.random.default_rng(0).permutation(np.repeat([7, 3, 9], [2, 50, 30]))
    rows = RowsByPerson(people).at_most(20, SecureStream())
    assert len(set(rows)) == len(rows) and np.bincount(people[rows])[[7, 3, 9]].tolist() == [2, 20, 20]


class Witness:
    """Fits a model, and notes every noised sum. Given answers, it hands those back instead of its own."""

    def __init__(self, run, data, answers=None):
        self.sums, self.answers, self.claimed, self.steps = [], [], [], []
        release, add_noise, self._given = Allowance.release, descent._add_noise, iter(answers or ())

        def on_release(allowance, total, *, sensitivity, share):
            noised = release(allowance, total, sensitivity=sensitivity, share=share)
            return self._note(total, noised, sensitivity, sensitivity * allowance.noise(share))

        def on_step(total, plan, stream):
            self.steps.append(len(self.sums))
            return self._note(
                total, add_noise(total, plan, stream), plan.clip, plan.clip * plan.budget.noise_multiplier
            )

        random = Randomness(np.random.default_rng(0), SecureStream(bytes(16)))
        rows = np.flatnonzero((np.arange(len(data.labels)) if data.people is None else data.people) < 1000)
        with (
            patch.object(Allowance, "release", on_release),
            patch.object(descent, "_add_noise", on_step),
            patch.object(pipeline, "_randomness", lambda *_: random),
        ):
            self.model = pipeline.fit(run.recipe, data, rows, run.calibration.run(None))

    def _note(self, total, noised, sensitivity, deviation):
        self.sums.append(flat(total))
        self.answers.append(next(self._given, noised))
        self.claimed.append((sensitivity, deviation))
        return self.answers[-1]


def flat(total):
    return np.concatenate([part.ravel() for part in (total if isinstance(total, tuple) else [total])])


@pytest.fixture(
    scope="module", params=[(2, 1), (3, 3), (0, 2)], ids=["two classes", "three, by person", "an amount, by person"]
)
def witnessed(request):
    source, memory = Loans(people=2000, classes=request.param[0], rows_each=request.param[1]), InMemory()
    run = Experiment(data=memory.compute(Describe(source=source))).vary(model="tabular", epsilon=5, clip=0.3)
    return run, memory[source], Witness(run, memory[source])


def test_the_releases_together_cost_exactly_what_was_priced(witnessed):
    from dp_accounting import gaussian_mechanism

    run, _, seen = witnessed
    assert run.recipe.hidden
    strength = sum((sensitivity / deviation) ** 2 for sensitivity, deviation in seen.claimed) ** 0.5
    assert 1 / strength == pytest.approx(gaussian_mechanism.get_sigma_gaussian(5, 1e-5), rel=1e-6)


def test_every_release_has_fresh_noise_of_its_claimed_size_on_every_coordinate(witnessed):
    *_, seen = witnessed
    noises = [
        (flat(noised) - total) / size
        for total, noised, (_, size) in zip(seen.sums, seen.answers, seen.claimed, strict=True)
    ]
    for noise in noises:
        assert abs(np.sqrt(np.mean(noise**2)) - 1) < 4 / np.sqrt(2 * len(noise))
    assert np.concatenate(noises).std() == pytest.approx(1, abs=0.01)
    assert np.concatenate(
        [noise[-12:] for noise in noises[seen.steps[-20] : seen.steps[-1] + 1]]
    ).std() == pytest.approx(1, abs=0.2)
    assert abs(np.corrcoef(*[noises[at] for at in seen.steps[-2:]])[0, 1]) < 0.1


def test_given_the_noised_answers_the_model_does_not_depend_on_the_rows(witnessed):
    run, data, seen = witnessed
    other = data.replace(
        numbers=np.full_like(data.numbers, np.nan),
        categories=data.categories * 0,
        features=data.features * 0,
        labels=data.labels * 0,
    )
    assert Witness(run, other, seen.answers).model.model_dump_json() == seen.model.model_dump_json()


def test_replacing_a_person_by_an_outlier_moves_no_release_beyond_twice_its_sensitivity(witnessed):
    run, data, seen = witnessed
    numbers, labels = data.numbers.copy(), data.labels.copy()
    own = slice(0, len(labels) // 2000)
    numbers[own], labels[own] = (1e30, -1e30, 1e30), (labels[own] + 1) % 2 if data.classes else 1e30
    changed = Witness(run, data.replace(numbers=numbers, labels=labels), seen.answers)
    moves = [
        np.linalg.norm(a - b) / claim[0] for a, b, claim in zip(seen.sums, changed.sums, seen.claimed, strict=True)
    ]
    # A replacement is one removal and one addition. In counts and moments, the two are at least at right angles.
    counts = [move for move, total in zip(moves[: seen.steps[0]], seen.sums, strict=False) if len(total) > 1]
    assert 1 < max(counts) <= 2**0.5 + 1e-6 and max(moves) <= 2.001
