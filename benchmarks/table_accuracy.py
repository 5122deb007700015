"""Held-out accuracy on users' tables with default settings: at epsilon 1 over several splits, and without DP.

python benchmarks/table_accuracy.py FOLDER [--runs 5] [--trees]

FOLDER holds adult.data.gz, dry_bean.xlsx and bank-full.csv.gz from the UCI repository.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.tables.uploads import store_file
from epsilon_lab.engine.tables.user_tables import ImportTable
from epsilon_lab.engine.training.experiment import Experiment, TrainModel


def accuracy(lab: Lab, experiment: Experiment) -> float:
    outputs = lab.run(TrainModel(experiment=experiment))
    return float((outputs.logits.argmax(axis=1) == outputs.labels)[~outputs.member].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--trees", action="store_true", help="also the forest and XGBoost")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Lab(Path(home), workers=1) as lab:
        for name in ("adult.data.gz", "dry_bean.xlsx", "bank-full.csv.gz"):
            card = lab.run(Describe(source=ImportTable(upload=store_file(lab, arguments.folder / name), title=name)))
            default = Experiment(data=card)
            private = [accuracy(lab, default.vary(seed=seed)) for seed in range(arguments.runs)]
            models = [default.settings.model, *(["forest", "xgboost"] if arguments.trees else [])]
            plain = (f"{model} {accuracy(lab, default.vary(model=model, epsilon=None)):.3f}" for model in models)
            print(
                f"{name:18} {default.recipe.train_size:>6,} rows; epsilon 1: mean {np.mean(private):.3f}, "
                f"{min(private):.3f} to {max(private):.3f}; no DP: {', '.join(plain)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
