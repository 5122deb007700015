import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from epsilon_lab.engine.attacks import curves
from epsilon_lab.engine.attacks.chance import Luck, band_of_largest, rank_p_value
from epsilon_lab.engine.attacks.choice import choose, deal_folds, strongest, threshold_levels
from epsilon_lab.engine.measures import intervals


def first(count, total):
    return np.arange(total) < count


def test_wilson_interval_matches_scipy():
    for hits, total in [(0, 10), (3, 10), (10, 10), (480, 1000)]:
        ours, theirs = (
            intervals.rate(first(hits, total), None),
            stats.binomtest(hits, total).proportion_ci(0.95, "wilson"),
        )
        assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=1e-6)


def test_copies_of_a_person_narrow_no_interval():
    flags = first(30, 100)
    copied = intervals.rate(np.repeat(flags, 5), np.repeat(np.arange(100), 5))
    assert dict(copied) == pytest.approx(dict(intervals.rate(flags, None)))


@pytest.mark.parametrize(("tpr", "fpr", "members", "others"), [(0.6, 0.4, 100, 100), (0.2, 0.02, 900, 100)])
def test_advantage_and_precision_cover_a_true_leak(tpr, fpr, members, others):
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        rates = [intervals.rate(random.random(n) < p, None) for n, p in ((members, tpr), (others, fpr))]
        advantage, precision = intervals.advantage(*rates), intervals.precision(*rates)
        covered.append(
            [advantage.low <= tpr - fpr <= advantage.high, precision.low <= tpr / (tpr + fpr) <= precision.high]
        )
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.025)


def test_chance_is_fishers_exact_test():
    flagged = np.concatenate([first(20, 30), first(25, 70)])
    expected = stats.fisher_exact([[20, 10], [25, 45]], alternative="greater").pvalue
    assert Luck.of(flagged, first(30, 100), None).p_value(20 / 30 - 25 / 70) == pytest.approx(expected)


def test_band_of_the_largest_class_matches_shuffling():
    hits = np.random.default_rng(0).hypergeometric(100, 100, 100, (20_000, 100))
    luck = Luck.of(first(100, 200), first(100, 200), None)
    assert band_of_largest([luck] * 100) == pytest.approx(np.quantile((2 * hits.max(axis=1) - 100) / 100, 0.95))


def test_rank_test_is_close_to_mann_whitney_and_never_bolder_with_ties():
    member = first(150, 400)
    scores = np.random.default_rng(0).normal(size=400) + 0.25 * member
    expected = stats.mannwhitneyu(scores[member], scores[~member], alternative="greater").pvalue
    assert rank_p_value(scores, member, None) == pytest.approx(expected, rel=0.05)
    # One unusual row that happens to be a member: a chance of 5 in 400, which the normal law would put at 1e-19.
    assert rank_p_value(first(1, 400).astype(float), first(5, 400), None) >= 5 / 400


def test_curves_match_scikit_learn_with_ties():
    member = first(3000, 5000)
    scores = (np.random.default_rng(0).normal(size=5000) + member).round(1)
    fpr, tpr, _ = roc_curve(member, scores, drop_intermediate=False)
    assert curves.auc(scores, member, None).value == pytest.approx(roc_auc_score(member, scores))
    assert curves.tpr_at(0.01, scores, member, None).value == pytest.approx(tpr[fpr <= 0.01].max())
    ours = curves.roc(scores, member)
    assert set(zip(np.round(ours.fpr, 6), np.round(ours.tpr, 6), strict=True)) <= set(
        zip(fpr.round(6), tpr.round(6), strict=True)
    )


def test_curve_intervals_cover_a_true_leak():
    random, member, covered = np.random.default_rng(0), first(1000, 2000), []
    true_auc, true_tpr = stats.norm.cdf(1.5 / np.sqrt(2)), stats.norm.sf(stats.norm.isf(0.01) - 1.5)
    for _ in range(400):
        scores = random.normal(size=2000) + 1.5 * member
        auc, tpr = curves.auc(scores, member, None), curves.tpr_at(0.01, scores, member, None)
        covered.append([auc.low <= true_auc <= auc.high, tpr.low <= true_tpr <= tpr.high])
    assert np.mean(covered, axis=0) == pytest.approx([0.955, 0.955], abs=0.03)


def test_a_tenth_of_a_percent_of_ten_thousand_is_ten_false_positives():
    # Each member scores just above one non-member, so members found = false positives + 1.
    scores = np.concatenate([np.arange(10_000) + 0.5, np.arange(10_000)])
    assert curves.tpr_at(0.001, scores, first(10_000, 20_000), None).value == 11 / 10_000


def test_a_rate_below_one_non_member_is_not_measurable():
    scores, member = np.random.default_rng(0).normal(size=1998), first(999, 1998)
    assert curves.tpr_at(0.001, scores, member, None) is None
    assert curves.tpr_at(0.01, scores, member, None) is not None
    assert curves.tpr_at(0.01, scores, member, np.arange(1998) // 27) is None


def test_no_row_has_a_say_in_its_own_threshold_or_attack():
    random = np.random.default_rng(0)
    scores, member = random.normal(size=(3, 300)), random.random(300) < 0.5
    folds = deal_folds(scores[0], None)

    def flags(member):
        return strongest([choose(threshold_levels(one), member, folds) for one in scores], folds)[1]

    for fold in range(9):
        inside = folds == fold
        assert np.array_equal(flags(member)[inside], flags(member ^ inside)[inside])
    assert not np.array_equal(flags(member), flags(~member))


def test_choosing_among_many_useless_views_neither_biases_nor_widens_the_advantage():
    random, member, folds = np.random.default_rng(0), first(450, 900), np.arange(900) % 9
    flags = np.array([choose(random.random((6, 900)) < 0.5, member, folds).flagged for _ in range(1500)])
    z = (flags[:, member].mean(axis=1) - flags[:, ~member].mean(axis=1)) * np.sqrt(900)
    assert (z.mean(), z.std()) == pytest.approx((0, 1), abs=0.07)
