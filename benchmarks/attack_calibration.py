"""False alarms, interval coverage and a planted class, on made-up outputs of 20,000 rows.

python benchmarks/attack_calibration.py [--trials 200] [--shadows 8] [--planted 1.5]
    [--rows-per-person 1] [--unequal-people] [--unequal-mixes] [--classes 100] [--amounts]

With --shadows 0 only the attacks that need no shadows run.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from epsilon_lab.engine.attacks.combined import rehearse
from epsilon_lab.engine.attacks.evidence import Evidence
from epsilon_lab.engine.attacks.leakage import assess
from epsilon_lab.engine.attacks.limits import judge
from epsilon_lab.engine.attacks.reference import lira_scores, rmia_scores
from epsilon_lab.engine.attacks.results import Leakage, Scores
from epsilon_lab.engine.attacks.shokri import shokri_scores
from epsilon_lab.engine.measures.logits import log_odds

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.costs import CostWorld
from support.model_outputs import World, attack_outputs

ATTACKS = ("kmeans", "shokri", "loss", "lira", "rmia", "combined")  # own_model_calibration.py has the other two.
ROWS, PLANTED_CLASS = 20_000, 1
TARGETS_PER_WORLD = 100  # They share one set of shadows, so attack models are trained once for all of them.


def run(trials: int, shadow_count: int, seed: int, kind: type[World], **world_options: object) -> list[Leakage]:
    found = []
    for start in range(0, trials, TARGETS_PER_WORLD):
        world = kind([seed, start], rows=ROWS, **world_options)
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
            scores = {name: Scores(target=each) for name, each in scores.items()}
            found.append(
                assess(target, world.names, ATTACKS, scores, extent="full", within_classes=world.unequal_mixes)
            )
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
    parser.add_argument("--unequal-people", action="store_true", help="one has half the rows, most have one or two")
    parser.add_argument("--unequal-mixes", action="store_true", help="members have more rows in the easy classes")
    parser.add_argument("--classes", type=int, default=100)
    parser.add_argument("--planted", type=float, default=1.5, help="added to a logit, or the share of an error removed")
    parser.add_argument("--amounts", action="store_true", help="heavy-tailed costs; the leak is in the highest range")
    world = vars(parser.parse_args())
    kind = CostWorld if world.pop("amounts") else World
    trials, shadows, planted = (world.pop(name) for name in ("trials", "shadows", "planted"))

    found = run(trials, shadows, 0, kind, **world)
    print(f"No leak: reported in {sum(one.leak_detected for one in found)} of {len(found)} trials.")
    print(f"Called over a limit of 1 point in {sum(judge(0.01, one).status == 'over' for one in found)}. Coverage:")
    print_coverage(found)

    names = kind([1, 0], rows=ROWS, **world).names
    name = names[PLANTED_CLASS if kind is World else -1]
    found = run(trials // 10, shadows, 1, kind, boost=planted * (np.array(names) == name), **world)
    flagged = [set(one.headline.exposed_classes) for one in found]
    print(f"Planted class: found in {sum(name in names for names in flagged)} of {len(found)} trials;", end=" ")
    print(f"another class flagged in {sum(bool(names - {name}) for names in flagged)}.")


if __name__ == "__main__":
    main()
