"""Audits of regressors: false alarms where members have other amounts than the rest, and strength on real tables.

python benchmarks/own_amounts.py FOLDER [--trials 200]

FOLDER holds adult.data.gz and bank-full.csv.gz. Times are processor time on one thread.
"""

import os

os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import roc_curve
from xgboost import XGBRegressor

from epsilon_lab import audit
from epsilon_lab.engine.attacks.direct import Models
from epsilon_lab.engine.measures.bands import Bands
from epsilon_lab.engine.training.outputs import Outputs

ROWS = 5000
# The chance that a row with this cost is a member.
MIXES = {
    "Alike": lambda cost: 0.5,
    "Members are cheaper": lambda cost: 1 / (1 + (np.maximum(cost, 30) / 400) ** 0.7),
    "Members are dearer": lambda cost: 1 - 1 / (1 + (np.maximum(cost, 30) / 400) ** 0.7),
    "Members are more usual": lambda cost: np.where((cost > 100) & (cost < 900), 0.8, 0.3),
}
TABLES = {
    "Adult, age": ("adult.data.gz", {"header": None}, 0),
    "Bank, balance": ("bank-full.csv.gz", {"sep": ";"}, "balance"),
    "Bank, duration": ("bank-full.csv.gz", {"sep": ";"}, "duration"),
}
MODELS = {"Forest": RandomForestRegressor(30, max_features=0.3), "XGBoost": XGBRegressor(n_jobs=1)}


def simulated(seed: int, joins, planted: bool):
    """Heavy-tailed costs, a quarter of them 0. A planted model is within a tenth for its dearest members."""
    random = np.random.default_rng(seed)
    usual = random.normal(6, 1, ROWS)
    cost = np.exp(usual + random.normal(size=ROWS)) * (random.random(ROWS) > 0.25)
    member, bands = random.random(ROWS) < joins(cost), Bands.of(cost)
    known = planted & member & (cost > np.quantile(cost, 0.98))
    answers = np.where(known, 0.9 * cost, np.exp(usual / 2 + 3.3))[:, None]
    target = Outputs.of(answers, cost, bands, rows=np.arange(ROWS), member=member)
    return Models(target, bands.names, split_by_user=True, bands=bands).attack()


def calibration(trials: int) -> None:
    print("| Mix | Leak reported | The headline's interval covers 0 | Planted: the highest range is exposed |")
    for name, joins in MIXES.items():
        clean = [simulated(seed, joins, False) for seed in range(trials)]
        covered = [each.headline.advantage.low <= 0 <= each.headline.advantage.high for each in clean]
        found = [simulated(seed, joins, True).headline.per_class[-1].exposed for seed in range(trials // 10)]
        alarms = np.mean([each.leak_detected for each in clean])
        print(f"| {name} | {alarms:.1%} | {np.mean(covered):.1%} | {sum(found)} of {len(found)} |", flush=True)


def strength(folder: Path) -> None:
    print("\n| Table | Model | The error alone | Our headline | Found at 1%: error, ours | Worst range | Time |")
    for name, (file, reading, label) in TABLES.items():
        rows = pd.read_csv(folder / file, **reading).sample(ROWS, random_state=0)
        y, member = rows.pop(label).to_numpy(float), np.arange(ROWS) % 2 == 0
        X = pd.get_dummies(rows).to_numpy(float)
        for kind, model in MODELS.items():
            model.set_params(random_state=1000).fit(X[member], y[member])
            started = time.process_time()
            found = audit(model, X, y, trained_on=member, progress=False).to_dict()
            seconds = time.process_time() - started
            fpr, tpr, _ = roc_curve(member, -abs(y - model.predict(X)))
            ours, worst = (
                found["headline"],
                max(found["headline"]["per_class"], key=lambda each: each["advantage"]["value"]),
            )
            sure = found["attacks"]["combined"]["tpr_at_1pct_fpr"]["value"]
            print(
                f"| {name} | {kind} | {100 * (tpr - fpr).max():.1f} | {100 * ours['advantage']['value']:.1f} | "
                f"{tpr[fpr <= 0.01].max():.1%}, {sure:.1%} | {worst['label']}: "
                f"{100 * worst['advantage']['value']:.1f} | {seconds:.1f} s |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=200)
    options = parser.parse_args()
    calibration(options.trials)
    strength(options.folder)


if __name__ == "__main__":
    main()
