import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from epsilon_lab.engine.attacks.chance import ChanceLaw, chance_band, rank_p_value
from epsilon_lab.engine.attacks.choice import choose, deal_folds, threshold_levels
from epsilon_lab.engine.attacks.curves import Curve
from epsilon_lab.engine.attacks.sides import Sides
from epsilon_lab.engine.measures import intervals
from epsilon_lab.engine.measures.ranking import auc
from epsilon_lab.engine.measures.sample import Sample


def first(count, total):
    return np.arange(total) < count


def rate(flags, people):
    return Sample(len(flags), people).rate(flags).interval()


def test_wilson_interval_matches_scipy():
    for hits, total in [(0, 10), (3, 10), (10, 10), (480, 1000)]:
        ours, theirs = (
            rate(first(hits, total), None),
            stats.binomtest(hits, total).proportion_ci(0.95, "wilson"),
        )
        assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=1e-6)


def test_copies_of_a_person_narrow_no_interval():
    flags = first(30, 100)
    copied = rate(np.repeat(flags, 5), np.repeat(np.arange(100), 5))
    assert dict(copied) == pytest.approx(dict(rate(flags, None)))


@pytest.mark.parametrize(("tpr", "fpr", "members", "others"), [(0.6, 0.4, 100, 100), (0.2, 0.02, 900, 100)])
def test_advantage_and_precision_cover_a_true_leak(tpr, fpr, members, others):
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        rates = [rate(random.random(n) < p, None) for n, p in ((members, tpr), (others, fpr))]
        advantage, precision = intervals.advantage(*rates), intervals.precision(*rates)
        covered.append(
            [advantage.low <= tpr - fpr <= advantage.high, precision.low <= tpr / (tpr + fpr) <= precision.high]
        )
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.025)


def test_chance_is_fishers_exact_test():
    flagged = np.concatenate([first(20, 30), first(25, 70)])
    expected = stats.fisher_exact([[20, 10], [25, 45]], alternative="greater").pvalue
    assert ChanceLaw.of(flagged, Sides(first(30, 100))).p_value(20 / 30 - 25 / 70) == pytest.approx(expected)


def test_band_of_the_largest_class_matches_shuffling():
    hits = np.random.default_rng(0).hypergeometric(100, 100, 100, (20_000, 100))
    law = ChanceLaw.of(first(100, 200), Sides(first(100, 200)))
    assert chance_band([law] * 100) == pytest.approx(np.quantile((2 * hits.max(axis=1) - 100) / 100, 0.95))


def test_rank_test_is_close_to_mann_whitney_and_never_bolder_with_ties():
    member = first(150, 400)
    scores = np.random.default_rng(0).normal(size=400) + 0.25 * member
    expected = stats.mannwhitneyu(scores[member], scores[~member], alternative="greater").pvalue
    assert rank_p_value(scores, Sides(member)) == pytest.approx(expected, rel=0.05)
    # One unusual row that happens to be a member: a chance of 5 in 400, which the normal law would put at 1e-19.
    assert rank_p_value(first(1, 400).astype(float), Sides(first(5, 400))) >= 5 / 400


def test_curves_match_scikit_learn_with_ties():
    member = first(3000, 5000)
    scores = (np.random.default_rng(0).normal(size=5000) + member).round(1)
    fpr, tpr, _ = roc_curve(member, scores, drop_intermediate=False)
    assert auc(scores, member, None).value == pytest.approx(roc_auc_score(member, scores))
    assert Curve(scores, Sides(member)).found_at(0.01).value == pytest.approx(tpr[fpr <= 0.01].max())
    ours = Curve(scores, Sides(member)).corners()
    assert set(zip(np.round(ours.fpr, 6), np.round(ours.tpr, 6), strict=True)) <= set(
        zip(fpr.round(6), tpr.round(6), strict=True)
    )


def test_curve_intervals_cover_a_true_leak():
    random, member, covered = np.random.default_rng(0), first(1000, 2000), []
    true_auc, true_tpr = stats.norm.cdf(1.5 / np.sqrt(2)), stats.norm.sf(stats.norm.isf(0.01) - 1.5)
    for _ in range(400):
        scores = random.normal(size=2000) + 1.5 * member
        area, tpr = auc(scores, member, None), Curve(scores, Sides(member)).found_at(0.01)
        covered.append([area.low <= true_auc <= area.high, tpr.low <= true_tpr <= tpr.high])
    assert np.mean(covered, axis=0) == pytest.approx([0.955, 0.955], abs=0.03)


def test_copies_of_some_people_change_no_figure():
    random, member = np.random.default_rng(0), first(300, 600)
    scores, people = random.normal(size=600) + member, np.repeat(np.arange(600), random.choice([1, 2, 50], 600))

    def figures(scores, sides):
        curve, area = Curve(scores, sides), auc(scores, sides.member, (sides.members, sides.others))
        chance = chance_band([ChanceLaw.of(scores > 0, sides)])
        return [
            *dict(area).values(),
            *dict(curve.found_at(0.01)).values(),
            curve.gaussian_advantage(0.01, 0.05),
            chance,
        ]

    assert figures(scores[people], Sides(member[people], people)) == pytest.approx(figures(scores, Sides(member)))


@pytest.mark.parametrize("fpr", [0.01, 0.001])
def test_the_gaussian_advantage_is_a_lower_bound_that_is_not_far_off(fpr):
    random, sides, truth = np.random.default_rng(0), Sides(first(4000, 8000)), 2 * stats.norm.cdf(0.5) - 1
    bounds = [Curve(random.normal(size=8000) + sides.member, sides).gaussian_advantage(fpr, 0.05) for _ in range(300)]
    assert stats.binomtest(int(np.sum(np.array(bounds) > truth)), 300, 0.05, "greater").pvalue > 0.01
    assert np.median(bounds) > 0.7 * truth


def test_a_tenth_of_a_percent_of_ten_thousand_is_ten_false_positives():
    # Each member scores just above one non-member, so members found = false positives + 1.
    scores = np.concatenate([np.arange(10_000) + 0.5, np.arange(10_000)])
    assert Curve(scores, Sides(first(10_000, 20_000))).found_at(0.001).value == 11 / 10_000


def test_a_rate_below_one_non_member_is_not_measurable():
    scores, member = np.random.default_rng(0).normal(size=1998), first(999, 1998)
    assert Curve(scores, Sides(member)).found_at(0.001) is None
    assert Curve(scores, Sides(member)).found_at(0.01) is not None
    assert Curve(scores, Sides(member, np.arange(1998) // 27)).found_at(0.01) is None


def test_no_row_has_a_say_in_its_own_threshold_or_view():
    random = np.random.default_rng(0)
    scores, member = random.normal(size=(3, 300)), random.random(300) < 0.5
    folds = deal_folds(scores[0], None)

    def flags(member):
        return choose(np.vstack([threshold_levels(one) for one in scores]), Sides(member), folds)

    for fold in range(9):
        inside = folds == fold
        assert np.array_equal(flags(member)[inside], flags(member ^ inside)[inside])
    assert not np.array_equal(flags(member), flags(~member))


def test_choosing_among_many_useless_views_neither_biases_nor_widens_the_advantage():
    random, member, folds = np.random.default_rng(0), first(450, 900), np.arange(900) % 9
    flags = np.array([choose(random.random((6, 900)) < 0.5, Sides(member), folds) for _ in range(1500)])
    z = (flags[:, member].mean(axis=1) - flags[:, ~member].mean(axis=1)) * np.sqrt(900)
    assert (z.mean(), z.std()) == pytest.approx((0, 1), abs=0.07)
