import numpy as np
import pytest

from epsilon_lab.engine.training.families import FAMILIES
from epsilon_lab.engine.training.family import Randomness, TrainingSet
from epsilon_lab.engine.training.objective import Classes
from epsilon_lab.engine.training.recipes import Recipe

FOUR = Classes(names=tuple("abcd"))


@pytest.mark.parametrize("model", ["forest", "xgboost"])
@pytest.mark.parametrize("seen", [[2], [0, 3], [0, 1, 3]])
def test_trees_keep_one_class_map_when_classes_are_missing(model, seen):
    position = np.arange(90) % len(seen)
    features = np.column_stack([np.zeros(90), position]).astype(np.float32)
    labels = np.array(seen)[position]
    family, rows = FAMILIES[model], TrainingSet((features, 0), labels, FOUR, np.arange(90), None)
    parameters = family.fit(Recipe.model_construct(replicate=0), rows, None, Randomness(np.random.default_rng(0), None))
    logits = family.predictor(parameters, FOUR)(features)
    assert (logits.shape, logits.dtype) == ((90, 4), np.float32)
    assert np.isfinite(logits).all()
    assert logits.argmax(axis=1).tolist() == labels.tolist()


def test_a_forest_kept_as_arrays_votes_as_scikit_learn_does():
    from sklearn.ensemble import RandomForestClassifier

    random = np.random.default_rng(0)
    # Coarse values give mixed leaves, and the new rows' halves fall exactly on the thresholds.
    features, labels = random.integers(4, size=(200, 3)).astype(np.float32), random.integers(3, size=200)
    new = (random.integers(-1, 9, size=(300, 3)) / 2).astype(np.float32)
    forest = FAMILIES["forest"]
    shares = np.exp(forest.scorer({**forest.grow(features, labels, FOUR, 7), "classes": np.arange(3)}, FOUR)(new))
    expected = RandomForestClassifier(random_state=7).fit(features, labels).predict_proba(new)
    np.testing.assert_allclose(shares, expected, atol=1.1e-6)
