"""How far the k-means estimate lies from Shokri's overall advantage.

python benchmarks/attack_kmeans.py [--data digits location ...] [--recipe tuned] [--seed 0] [--workers 2]

Models are kept in the store, so a second run is instant and an interrupted one resumes.
"""

import argparse

import numpy as np

from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.families import offered
from epsilon_lab.engine.training.settings import Settings

DATA = ("digits", "location", "adult", "purchase10-sim", "cifar10", "purchase100-sim")
EPSILONS = (None, 1, 10, 100)
LEAKIEST = ("location", "purchase100-sim")
MEMORISING = {"epsilon": None, "recipe": "classic", "epochs": 100}


def experiment_on(lab: Lab, name: str, **settings: object) -> Experiment:
    model = offered(images=CATALOGUE[name].images)[0]
    card = lab.run(Describe(source=model.source(CATALOGUE[name].source)))
    return Experiment(data=card, settings=Settings(model=model.name, **settings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", nargs="+", default=DATA)
    parser.add_argument("--recipe", default="tuned")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()

    cases = [
        (name, epsilon or "no DP", {"epsilon": epsilon, "recipe": options.recipe})
        for name in options.data
        for epsilon in EPSILONS
    ]
    cases += [(name, "no DP, classic, 100 epochs", MEMORISING) for name in LEAKIEST if name in options.data]
    gaps = []
    print("| Data | Epsilon | k-means | Shokri | Gap |")
    with Lab(workers=options.workers) as lab:
        for name, title, settings in cases:
            experiment = experiment_on(lab, name, seed=options.seed, **settings)
            found = lab.run(FullAttack(experiment=experiment, attacks=("kmeans", "shokri"))).attacks
            kmeans, shokri = found["kmeans"].advantage.value, found["shokri"].advantage.value
            gaps.append(abs(kmeans - shokri))
            print(f"| {name} | {title} | {kmeans:.3f} | {shokri:.3f} | {gaps[-1]:.3f} |", flush=True)
    print(f"Gap over {len(gaps)} cases: median {np.median(gaps):.3f}, worst {max(gaps):.3f}")


if __name__ == "__main__":
    main()
