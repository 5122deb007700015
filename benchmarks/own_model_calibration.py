"""False alarms and a planted leak for label-only and attribute inference, through `epsilon_lab.audit` on Adult.

python benchmarks/own_model_calibration.py FOLDER [--trials 200] [--planted 0.3]

With no leak, every model is a tree grown on rows that are not in the audit. The planted model also knows a share of its
training rows by heart.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from epsilon_lab import audit

ROWS, SEX, AGE = 4000, 9, 0


def trial(table: np.ndarray, seed: int, planted: float, labels_only: bool) -> dict:
    random = np.random.default_rng([seed, labels_only])
    audited, outside = np.split(random.permutation(table), [ROWS])
    mix = random.random(table.shape[1] - 1)

    def fit(X: np.ndarray, y: np.ndarray):
        other = outside[random.choice(len(outside), 2000)]
        tree = DecisionTreeClassifier(min_samples_leaf=10).fit(other[:, :-1], other[:, -1])
        known = random.random(len(y)) < planted
        by_heart = dict(zip((X[known] @ mix).round(6), y[known], strict=True))
        return lambda rows: (
            pd.Series((rows @ mix).round(6))
            .map(by_heart)
            .fillna(pd.Series(tree.predict_proba(rows)[:, 1].clip(0.02, 0.98)))
        )

    options = {"sensitive": [SEX, AGE], "claimed_epsilon": 0.001, "labels_only": labels_only, "progress": False}
    return audit(fit, audited[:, :-1], audited[:, -1], seed=seed, **options).to_dict()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--planted", type=float, default=0.3)
    options = parser.parse_args()
    frame = pd.read_csv(options.folder / "adult.data.gz", header=None)
    table = frame.apply(lambda column: pd.factorize(column, sort=True)[0]).to_numpy()
    for planted, trials in ((0, options.trials), (options.planted, options.trials // 10)):
        for labels_only in (False, True):
            found = [trial(table, seed, planted, labels_only) for seed in range(trials)]
            gaps = [column["gap"] for run in found for column in run["attributes"].values()]
            decided = [run["attacks"]["label_only"]["advantage"] for run in found]
            shares = {
                "leak reported": [run["leak_detected"] for run in found],
                "an attribute exposed": [any(each["exposed"] for each in run["attributes"].values()) for run in found],
                "claim refuted": [run["claim"]["refuted"] for run in found],
                "gap covers 0": [each["low"] <= 0 <= each["high"] for each in gaps],
                "label-only covers 0": [each["low"] <= 0 <= each["high"] for each in decided],
                "label-only above 0": [each["low"] > 0 for each in decided],
            }
            said = ", ".join(f"{name} {np.mean(each):.1%}" for name, each in shares.items())
            print(f"Planted {planted:g}, {'labels' if labels_only else 'scores'}, {trials} trials: {said}", flush=True)


if __name__ == "__main__":
    main()
