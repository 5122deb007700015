"""False alarms, interval coverage and a planted class, on made-up outputs of 100 classes with 200 rows each.

python benchmarks/attack_calibration.py [--trials 200] [--shadows 8] [--rows-per-person 1] [--planted 1.5]

With --shadows 0 only the attacks that need no shadows run.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from epsilon_lab.engine.attacks.combined import rehearse
from epsilon_lab.engine.attacks.leakage import assess, attack_outputs
from epsilon_lab.engine.attacks.reference import Evidence, lira_scores, rmia_scores
from epsilon_lab.engine.attacks.results import ATTACKS, Leakage, Scores
from epsilon_lab.engine.attacks.shokri import shokri_scores
from epsilon_lab.engine.measures.logits import log_odds

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.model_outputs import World

CLASSES, ROWS = 100, 20_000
TARGETS_PER_WORLD = 100  # They share one set of shadows, so attack models are trained once for all of them.


def run(trials: int, shadow_count: int, seed: int, **world_options: object) -> list[Leakage]:
    found = []
    for start in range(0, trials, TARGETS_PER_WORLD):
        world = World([seed, start], CLASSES, ROWS, **world_options)
        targets = [world.model() for _ in range(min(TARGETS_PER_WORLD, trials - start))]
        if not shadow_count:
            found += [attack_outputs(target, world.names) for target in targets]
            continue
        shadows = world.paired_shadows(shadow_count)
        shokri = shokri_scores(shadows, targets, shadow_count=shadow_count, published=False)
        evidence = Evidence.gather(targets[0], shadows)
        combined = rehearse(evidence)
        for target, own in zip(targets, shokri, strict=True):
            evidence = evidence._replace(target=evidence.target._replace(odds=log_odds(target.logits, target.labels)))
            scores = {"shokri": own, "lira": lira_scores(evidence), "rmia": rmia_scores(evidence)}
            scores["combined"] = combined(evidence.target)
            found.append(assess(target, world.names, ATTACKS, {n: Scores(target=s) for n, s in scores.items()}))
    return found


def print_coverage(found: list[Leakage]) -> None:
    covered = defaultdict(lambda: defaultdict(list))
    truths = {"advantage": 0, "precision": 0.5, "auc": 0.5, "tpr_at_1pct_fpr": 0.01, "tpr_at_01pct_fpr": 0.001}
    for leakage in found:
        for name, attack in {**leakage.attacks, "headline": leakage.headline}.items():
            for figure, truth in truths.items():
                if interval := getattr(attack, figure):
                    covered[name][figure].append(interval.low <= truth <= interval.high)
            classes = [one.advantage for one in attack.per_class if one.advantage]
            covered[name]["class advantage"] += [interval.low <= 0 <= interval.high for interval in classes]
            covered[name]["largest within band"].append(attack.max_class_advantage <= attack.max_class_chance + 1e-9)
    for name, figures in covered.items():
        print(f"  {name:9}", ", ".join(f"{figure} {np.mean(hits):.3f}" for figure, hits in figures.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--shadows", type=int, default=8)
    parser.add_argument("--rows-per-person", type=int, default=1)
    parser.add_argument("--planted", type=float, default=1.5, help="what members of one class gain in their logit")
    options = parser.parse_args()

    found = run(options.trials, options.shadows, 0, rows_per_person=options.rows_per_person)
    print(f"No leak: reported in {sum(one.leak_detected for one in found)} of {len(found)} trials. Coverage:")
    print_coverage(found)

    boost = np.where(np.arange(CLASSES) == 37, options.planted, 0.0)
    found = run(options.trials // 10, options.shadows, 1, boost=boost, rows_per_person=options.rows_per_person)
    flagged = [one.headline.exposed_classes for one in found]
    print(f"Planted class: found in {sum('class 37' in names for names in flagged)} of {len(found)} trials;", end=" ")
    print(f"another class flagged in {sum(bool(set(names) - {'class 37'}) for names in flagged)}.")


if __name__ == "__main__":
    main()
