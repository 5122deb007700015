"""R² and mean absolute error against epsilon on ten real tables with an amount to predict, beside DP-EBM.

python benchmarks/amount_learner.py FOLDER --ebm PYTHON [--half tuning] [--also mlp linear]

As benchmarks/table_learner.py, whose splits it uses. The held-out tables were chosen before any tuning: never tune on
them.
"""

import argparse
import itertools
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from table_learner import COMPARED, DELTA, DRAWS, SPLITS, Source, fitted_ebms, met, runs_of

TABLES = {
    "Age": Source("adult.data.gz", "c0", "tuning", header=False),
    "Diamond price": Source("diamonds.csv", "price", "tuning", ("rownames",)),
    "Net assets": Source("k401ksubs.csv", "nettfa", "tuning", ("rownames", "incsq", "agesq")),
    "Doctor visits": Source("rwm5yr.csv", "docvis", "tuning", ("rownames", "id")),
    "Page value": Source("online_shoppers_intention.csv", "PageValues", "tuning"),
    "Maths score": Source("MathAchieve.csv", "MathAch", "tuning", ("rownames", "School")),
    "Medical spending": Source("MedExp.csv", "med", "held-out", ("rownames",)),
    "Weekly wage": Source("CPS1988.csv", "wage", "held-out", ("rownames",)),
    "Hours worked": Source("HI.csv", "whrswk", "held-out", ("rownames", "wght")),
    "Computer price": Source("Computers.csv", "price", "held-out", ("rownames",)),
}
EPSILONS = (0.1, 0.2, 0.25, 0.5, 1, 2, None)
AGE_GOAL = 0.37  # At epsilon 0.5.


def scored(predictions: np.ndarray, amounts: np.ndarray) -> dict[str, float]:
    """The error is a share of that of always predicting the held-out mean. So is the bias."""
    errors, about_the_mean = predictions - amounts, amounts - amounts.mean()
    return {
        "r2": float(1 - np.mean(errors**2) / np.mean(about_the_mean**2)),
        "error": float(np.abs(errors).mean() / np.abs(about_the_mean).mean()),
        "bias": float(errors.mean() / np.abs(about_the_mean).mean()),
    }


def measure_ebm(path: Path) -> list[dict[str, Any]]:
    """It is given the label's range for free, too."""
    from interpret.privacy import DPExplainableBoostingRegressor

    table = pd.read_csv(path)
    amounts = table.pop("label").to_numpy(float)
    learner = partial(
        DPExplainableBoostingRegressor, privacy_target_min=amounts.min(), privacy_target_max=amounts.max()
    )
    fitted = fitted_ebms(learner, table, amounts, COMPARED)
    return [run | scored(model.predict(rows), true) for model, true, rows, run in fitted]


def measure_model(path: Path, model: str) -> list[dict[str, Any]]:
    """In this process. Times are CPU seconds of a fit with its held-out predictions."""
    from epsilon_lab.engine.data.dataset import Describe
    from epsilon_lab.engine.jobs.task import InMemory
    from epsilon_lab.engine.tables.uploads import hold_upload
    from epsilon_lab.engine.tables.user_tables import ImportTable
    from epsilon_lab.engine.training.baselines import baseline_tasks
    from epsilon_lab.engine.training.experiment import Experiment, TrainModel

    memory, runs = InMemory(), []
    inputs = tuple(pd.read_csv(path, nrows=0).columns.drop("label"))  # DP-EBM reads them all, too.
    upload = hold_upload(memory, path.read_bytes())
    source = ImportTable(upload=upload, title=path.stem, label="label", amount=True, keep=inputs)
    base = Experiment(data=memory.compute(Describe(source=source))).vary(model="auto" if model == "trees" else model)
    for epsilon in {"auto": EPSILONS, "trees": (None,)}.get(model, (1, None)):
        draws = DRAWS if model == "auto" and epsilon and epsilon < 1 else 1
        for seed, replicate in itertools.product(range(SPLITS), range(draws)):
            experiment = base.vary(epsilon=epsilon, delta=epsilon and DELTA, seed=seed, replicate=replicate)
            task = baseline_tasks(experiment)[1] if model == "trees" else TrainModel(experiment=experiment)
            started = time.process_time()
            outputs = memory.compute(task)
            run = {"epsilon": epsilon, "seconds": time.process_time() - started}
            runs.append(run | scored(outputs.predictions[~outputs.member], outputs.amounts[~outputs.member]))
    return runs


def verdicts(runs: pd.DataFrame) -> Iterator[str]:
    for figure, sign in (("r2", 1), ("error", -1)):
        means = runs.pivot_table(figure, "table", ["learner", "epsilon"], sort=False)
        for factor in (2, 4):
            shared = [each for each in COMPARED if each / factor in EPSILONS]
            leads = sign * pd.DataFrame({each: means["auto", each / factor] - means["ebm", each] for each in shared})
            short = [f"{name} at {each / factor:g}" for (name, each), lead in leads.stack().items() if lead < 0]
            counts = f"short in {len(short)} of {leads.size}: {', '.join(short)}"
            yield f"{met(not short)}: {figure} against DP-EBM at {factor} times the epsilon, {counts}"
    if len(age := runs.query("table == 'Age' and learner == 'auto' and epsilon == 0.5").r2):
        yield f"{met(age.mean() >= AGE_GOAL)}: Age at 0.5 has {age.mean():.3f} (least {age.min():.3f}), for {AGE_GOAL}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ebm", required=True)
    parser.add_argument("--half", choices=["tuning", "held-out"])
    parser.add_argument("--also", nargs="*", default=[], choices=["mlp", "linear"])
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "amount-learner"))
    arguments = parser.parse_args()
    arguments.cache.mkdir(exist_ok=True)
    pythons = dict.fromkeys(["auto", *arguments.also, "trees"], sys.executable) | {"ebm": arguments.ebm}
    runs = pd.concat(
        runs_of(learner, python, name, source, arguments.folder, arguments.cache)
        for name, source in TABLES.items()
        if arguments.half in (None, source.half)
        for learner, python in pythons.items()
    )
    for figure in ("r2", "error", "bias", "seconds"):
        means = runs.fillna({"epsilon": np.inf}).pivot_table(figure, ["table", "learner"], "epsilon", sort=False)
        print(f"\n{figure}", means.round(3).to_string(), sep="\n")
    for title, part in runs.groupby("half", sort=False):
        print(f"\n{title.capitalize()} tables", *verdicts(part), sep="\n")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        learner, table, result = sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])
        result.write_text(json.dumps(measure_ebm(table) if learner == "ebm" else measure_model(table, learner)))
    else:
        main()
