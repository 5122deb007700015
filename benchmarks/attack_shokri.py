"""Shokri's attack with the published training settings and with the fast ones, on the same models without DP.

python benchmarks/attack_shokri.py [--data location cifar10 ...] [--workers 2]
"""

import argparse

from attack_kmeans import experiment_on

from epsilon_lab.engine.attacks.shokri_tasks import ShokriScores
from epsilon_lab.engine.attacks.tasks import DEFAULT_SHADOWS
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.measures.ranking import auc
from epsilon_lab.engine.training.experiment import TrainModel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", default=["location", "purchase10-sim", "cifar10", "purchase100-sim"])
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()

    print("| Data | Advantage (AUC), published | Advantage (AUC), fast |")
    with Lab(workers=options.workers) as lab:
        for name in options.data:
            experiment = experiment_on(lab, name, epsilon=None)
            member, cells = lab.run(TrainModel(experiment=experiment)).member, []
            for published in (True, False):
                scores = lab.run(
                    ShokriScores(experiment=experiment, shadows=DEFAULT_SHADOWS, published=published)
                ).target
                advantage = (scores[member] > 0).mean() - (scores[~member] > 0).mean()
                cells.append(f"{advantage:.3f} ({auc(scores, member, None).value:.3f})")
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
