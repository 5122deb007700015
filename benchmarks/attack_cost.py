"""Processor time and peak memory of each attack with 20 shadows, on made-up outputs. Training is not counted.

OMP_NUM_THREADS=1 python benchmarks/attack_cost.py [--train-size 10000] [--classes 10] [--published]
"""

import argparse
import resource
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import xgboost  # noqa: F401  Warm workers have imported these.

from epsilon_lab.engine.attacks.combined import combined_scores
from epsilon_lab.engine.attacks.evidence import Evidence
from epsilon_lab.engine.attacks.label_only import firmness, label_only_scores
from epsilon_lab.engine.attacks.leakage import assess
from epsilon_lab.engine.attacks.reference import lira_scores, rmia_scores
from epsilon_lab.engine.attacks.results import Scores
from epsilon_lab.engine.attacks.shokri import shokri_scores
from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS
from epsilon_lab.engine.training import backend  # noqa: F401
from epsilon_lab.engine.training.outputs import Outputs

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.model_outputs import World


def timed(title: str, work: Callable[[], Any]) -> Any:
    started = time.process_time()
    result = work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(f"{title:26} {time.process_time() - started:7.2f} s, peak so far {peak:.2f} GB", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train-size", type=int, default=10_000)
    parser.add_argument("--classes", type=int, default=10)
    parser.add_argument("--published", action="store_true", help="train Shokri's networks as the classic recipe does")
    options = parser.parse_args()

    world = World(classes=options.classes, rows=2 * options.train_size, boost=0.3)
    target = world.model()
    twins = timed("Making outputs", lambda: world.paired_shadows(2))

    def shadows() -> Iterator[Outputs]:
        """The same two over and over: the cost is the same, and making more would be counted in it."""
        return (twins[number % 2] for number in range(DEFAULT_SHADOWS))

    timed("k-means estimate", lambda: assess(target, world.names, ["kmeans"], extent="quick"))
    scores = {}
    for name, attack in (("lira", lira_scores), ("rmia", rmia_scores), ("combined", combined_scores)):
        scores[name] = timed(name, lambda attack=attack: attack(Evidence.gather(target, shadows())))
    [scores["shokri"]] = timed(
        "shokri", lambda: shokri_scores(shadows(), [target], shadow_count=DEFAULT_SHADOWS, published=options.published)
    )
    case = Evidence.gather(target, shadows()).target
    scores["label_only"] = timed("label_only", lambda: label_only_scores(firmness(target, None), case))
    attacks = ["kmeans", "loss", *scores]
    stored = {name: Scores(target=values) for name, values in scores.items()}
    timed("Intervals and tests", lambda: assess(target, world.names, attacks, stored, extent="full"))


if __name__ == "__main__":
    main()
