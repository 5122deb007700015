"""The original study's figures beside ours, as the tables of docs/studies.md. Needs CIFAR-10 and CIFAR-100."""

import argparse
from statistics import fmean
from typing import Any

from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.phrases import epsilon_label
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.families import FAMILIES
from epsilon_lab.engine.training.settings import Settings
from epsilon_lab.engine.training.utility import MeasureUtility

MODELS = {"cifar10": "mobilenet", "cifar100": "pca-mlp"}
# Data, epsilon, epochs, then the reported accuracy and advantage. Without the latter no attack is run.
REPORTED = [
    ("cifar10", None, 10, "0.81", ""),
    ("cifar10", None, 100, "0.82", ""),
    ("cifar10", 1, 10, "0.70", "0.025 to 0.028 (overall 0.004 to 0.009)"),
    ("cifar10", 1, 100, "0.72", ""),
    ("cifar100", None, 100, "0.18", "0.88"),
    ("purchase10", None, 15, "0.81", "0.37"),
    ("purchase10", None, 100, "0.80", "0.60"),
    ("purchase10", 1, 15, "0.63", "0.05"),
    ("purchase10", 1, 100, "0.68", ""),
    ("purchase100", None, 15, "0.60", "0.78"),
    ("purchase100", None, 100, "0.54", "0.97"),
    ("purchase100", 0.01, 15, "", "0.1"),
]


def experiment(lab: Lab, name: str, model: str | None = None, **settings: Any) -> Experiment:
    entry, model = CATALOGUE[name], model or MODELS.get(name, "mlp")
    if not entry.at_hand:
        entry = CATALOGUE.get(f"{name}-sim", entry)
    card = lab.run(Describe(source=FAMILIES[model].source(entry.source)))
    return Experiment(data=card, settings=Settings(model=model, **settings))


def classic(lab: Lab, shadows: int) -> None:
    print("Data | ε | Epochs | Accuracy, reported | Measured | Largest class, reported | Measured | Chance | Overall")
    for name, epsilon, epochs, accuracy, advantage in REPORTED:
        run = experiment(lab, name, recipe="classic", design="disjoint", epsilon=epsilon, epochs=epochs)
        measured = lab.run(MeasureUtility(experiment=run)).accuracy.value
        cells = [run.data.about.title, epsilon_label(epsilon), str(epochs), accuracy, f"{measured:.3f}", advantage]
        if advantage:
            found = lab.run(FullAttack(experiment=run, shadows=shadows, attacks=("shokri",))).headline
            cells += [f"{x:.3f}" for x in (found.max_class_advantage, found.max_class_chance, found.advantage.value)]
        print(" | ".join(cells), flush=True)


def tuned(lab: Lab, model: str, seeds: int) -> None:
    found = [lab.run(MeasureUtility(experiment=experiment(lab, "cifar10", model, seed=seed))) for seed in range(seeds)]
    for name, values in {
        "accuracy at ε = 1": [each.accuracy.value for each in found],
        "accuracy without DP": [each.no_dp_accuracy.value for each in found],
        "share of that accuracy": [each.accuracy.value / each.no_dp_accuracy.value for each in found],
    }.items():
        print(f"CIFAR-10, {model}, {name}: mean {fmean(values):.4f}, from {min(values):.3f} to {max(values):.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["classic", "tuned"])
    parser.add_argument("--shadows", type=int, default=8, help="the original study used 20")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    with Lab(workers=options.workers) as lab:
        if options.only != "classic":
            for model in ("mobilenet", "two-views"):
                tuned(lab, model, options.seeds)
        if options.only != "tuned":
            classic(lab, options.shadows)
