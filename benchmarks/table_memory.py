"""Peak memory and time of training one model on a million rows of 30 columns, as a worker would.

python benchmarks/table_memory.py

The rows are simulated, in the form that an import gives. Half of them train the model, and all are scored.
"""

import resource
import subprocess
import sys
import time

import numpy as np

from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import About, Dataset, Describe
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.pipeline import train_and_predict

ROWS, COLUMNS = 1_000_000, 30
SHAPES = {"customers": (30, 100), "mixed": (15, 1)}  # Category columns, and rows of each person.
MODELS = (("tabular", "1"), ("tabular", "none"), ("mlp", "1"), ("xgboost", "none"))


def simulated(categories: int, rows_each: int) -> Dataset:
    random = np.random.default_rng(0)
    values = random.integers(5, size=(ROWS, categories), dtype=np.int16)
    return Dataset(
        about=About(title="Simulated", simulated=True),
        classes=("no", "yes"),
        labels=(values[:, 0] + random.logistic(size=ROWS) > 3).astype(np.int32),
        features=np.empty((ROWS, 0), np.float16),
        numbers=random.lognormal(size=(ROWS, COLUMNS - categories)) if categories < COLUMNS else None,
        categories=values + 64 * np.arange(categories, dtype=np.int16),
        category_width=64 * categories,
        people=np.arange(ROWS, dtype=np.int32) // rows_each if rows_each > 1 else None,
    )


def measure(shape: str, model: str, epsilon: str) -> None:
    data, source = simulated(*SHAPES[shape]), CATALOGUE["digits"].source  # A card must name some source.
    card = Describe(source=source).run({source: data})
    run = Experiment(data=card).vary(model=model, epsilon=epsilon, train_size=card.units // 2)
    started = time.process_time()
    train_and_predict(run.recipe, data, run.calibration and run.calibration.run(None), None)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{shape:10} {model:8} epsilon {epsilon:5} {time.process_time() - started:5.0f} s of CPU {peak / 1e9:5.2f} GB"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(*sys.argv[1:])
    else:
        for shape in SHAPES:
            for model in MODELS:
                subprocess.run([sys.executable, __file__, shape, *model], check=True)
