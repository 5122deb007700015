"""The recommended model. It starts from what the releases say, and goes on learning from the target's own rows.

Without releases the same steps give the best model that the target can build alone:

1. A logistic regression on straight lines, bends and the pooled score. How far it may stray from that score, and
   whether it bends, are unknown, so each answer is a prior, weighted by how well it explains the training rows.
2. Trees from there, as far as they help on training rows that are left out in turn.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.linalg import block_diag

from epsilon_lab.engine.aggregation.bayes import Priors, fit
from epsilon_lab.engine.aggregation.consensus import Consensus, PooledScore
from epsilon_lab.engine.aggregation.curves import Binned
from epsilon_lab.engine.aggregation.model import PooledModel
from epsilon_lab.engine.aggregation.prior import slope_priors
from epsilon_lab.engine.aggregation.release import GaussianRelease, PureRelease, Release
from epsilon_lab.engine.aggregation.target import Target
from epsilon_lab.engine.aggregation.trees import grow_trees
from epsilon_lab.engine.arrays import Floats

# Of the log-odds that the target's own part adds: to a pooled score, and to nothing.
_SPREADS_AROUND, _SPREADS_ALONE = (0.1, 0.17, 0.28, 0.45, 0.8, 1.8), (0.25, 0.45, 0.8, 1.4, 2.5, 4.5, 8)
_BEND_VARIANCES = (0.003, 0.5)  # Against that of a slope.
_ODD_ONE_OUT = 0.1  # The prior probability that the target is unlike the others, however alike they are.
_TRUST_VARIANCE = 0.25  # Of the factor on the pooled score.


class _Onward:
    """Both steps, given each own row's pooled score. The whole model is `own_part` plus `trust` times that score."""

    def __init__(self, target: Target, pooled: Floats | None, priors: Priors) -> None:
        self._target, columns = target, _columns(target, pooled)
        found = fit(columns, target.rows.labels, priors)
        self.weights = found.weights
        self.trees, self._factor, self._shift = grow_trees(
            target.rows, found.left_out_logits(columns, target.rows.labels)
        )

    def trust(self, weights: Floats) -> float:
        return self._factor * weights[-2]

    def own_part(self, weights: Floats) -> PooledModel:
        """Without the trees."""
        target = self._target
        slopes, bends, (_, intercept) = np.split(self._factor * weights, [target.schema.width, -2])
        curves = target.curves(bends, intercept + self._shift + target.thinning)
        return PooledModel(schema=target.schema, scaler=target.scaler, slopes=slopes.tolist(), curves=(curves,))


class Learning:
    """`releases` are other clients' only: the target's own would count its rows twice."""

    def __init__(self, target: Target, releases: Sequence[Release] = ()) -> None:
        self._target, self.releases = target, releases
        gaussian = [release for release in releases if isinstance(release, GaussianRelease)]
        self._consensus = Consensus(target, gaussian) if gaussian else None
        score, pooled, priors = self._heard(None)
        self._onward = _Onward(target, pooled, priors)
        if not releases and target.rows.labels.min() == target.rows.labels.max():
            self._onward.weights[:-1] = 0  # One class teaches nothing, and a ranking by rounding would be luck.
        self._additive = self._joined(self._onward.weights, score)
        self.model = self._additive.replace(trees=self._onward.trees)

    def changes_without(self, releases: Iterable[int], features: Floats) -> Iterator[Floats]:
        """In the log-odds of these rows, had each of these releases in turn not come. The trees stay as they are."""
        target, rows = self._target, Binned(features, self._target.schema)
        with_all = self._additive.logits(rows)
        for release in releases:
            score, pooled, priors = self._heard(release)
            weights = fit(_columns(target, pooled), target.rows.labels, priors, self._onward.weights).weights
            yield self._joined(weights, score).logits(rows) - with_all

    def _heard(self, left_out: int | None) -> tuple[PooledScore | None, Floats | None, Priors]:
        """What the Gaussian releases say, that again for the target's rows, and the priors that follow from all."""
        target, numbered = self._target, list(enumerate(self.releases))
        pure = [each for at, each in numbered if at != left_out and isinstance(each, PureRelease)]
        used = [at != left_out for at, each in numbered if isinstance(each, GaussianRelease)]
        from_pure = slope_priors(target, pure) if pure else None
        if not (self._consensus and any(used)):
            return None, None, _priors(target, 0, from_pure)
        score = self._consensus.score(used)
        pooled = target.features @ score.slopes + score.curves().logits(target.binned)
        return score, pooled, _priors(target, score.clarity, from_pure)

    def _joined(self, weights: Floats, score: PooledScore | None) -> PooledModel:
        own, trust = self._onward.own_part(weights), self._onward.trust(weights)
        if score is None:
            return own
        return own.replace(
            slopes=(own.slopes + trust * score.slopes).tolist(), curves=(*own.curves, score.curves(trust))
        )


def logits_from_model(target: Target, others: PooledModel, features: Floats) -> Floats:
    """The same steps from a model of the other clients' rows, in place of their releases."""
    onward = _Onward(target, others.logits(target.rows.features), _priors(target, 1, None))
    own = onward.own_part(onward.weights).replace(trees=onward.trees)
    return own.logits(features) + onward.trust(onward.weights) * others.logits(features)


def _columns(target: Target, pooled: Floats | None) -> Floats:
    last = np.zeros(len(target.features)) if pooled is None else pooled
    return np.column_stack([target.features, target.bent, last.astype(np.float32)])


def _priors(target: Target, clarity: float, from_pure: Priors | None) -> Priors:
    """Over the slopes, the bends, and last the factor on the pooled score."""
    width, bends = target.schema.width, target.bent.shape[1]
    straight, bent = target.variances
    candidates = []

    def add(means: Floats, slopes: Floats, bend: float, trust: tuple[float, float], probability: float) -> None:
        variances = np.concatenate([slopes, np.full(bends, bend), trust[1:]])
        candidates.append((np.concatenate([means, np.zeros(bends), trust[:1]]), variances, np.log(probability)))

    kinds: list[tuple[Sequence[float], tuple[float, float], float]] = [(_SPREADS_ALONE, (0.0, 1e-6), _ODD_ONE_OUT)]
    if clarity:
        # The noisier the score, the more is left for the target's own rows to find.
        spreads = np.power(_SPREADS_AROUND, clarity) * np.power(_SPREADS_ALONE[1:], 1 - clarity)
        trust = clarity**0.5
        kinds.append((spreads.tolist(), (trust, _TRUST_VARIANCE * trust**2), 1 - _ODD_ONE_OUT))
    for ratio in _BEND_VARIANCES:
        for spreads, trust, probability in kinds:
            for variance in np.square(spreads) / max(straight + ratio * bent, 1):
                add(np.zeros(width), np.full(width, variance), ratio * variance, trust, probability / len(spreads))
        for means, variances, log_weight in zip(*from_pure[:3], strict=True) if from_pure else ():
            size = np.mean(means**2 + variances)
            add(means, variances, ratio * size, (0.0, _TRUST_VARIANCE), (1 - _ODD_ONE_OUT) * np.exp(log_weight))
    basis = block_diag(from_pure.basis if from_pure else np.eye(width), np.eye(bends + 1))
    means, variances, log_weights = map(np.array, zip(*candidates, strict=True))
    return Priors(means, variances, log_weights, basis)
