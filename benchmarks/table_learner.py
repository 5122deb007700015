"""Accuracy against epsilon on sixteen real tables: `--model auto` beside release 0.1.0 and DP-EBM.

python benchmarks/table_learner.py FOLDER --released PYTHON --ebm PYTHON [--half tuning] [--plot docs/learner.png]

FOLDER holds the files named in `TABLES`; docs/learner.md says where they are published. Each peer runs in its own
Python: one with release 0.1.0, one with interpret-core, pandas and scikit-learn. Results are kept in --cache, so delete
a learner's files there to measure it again. The held-out half was chosen before any tuning: never tune on it.
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Source(NamedTuple):
    file: str
    label: str  # Without a header, columns are c0, c1 and so on.
    half: str
    drop: tuple[str, ...] = ()  # Identifiers, survey weights, and what restates the label.
    header: bool = True


TABLES = {
    "Adult": Source("adult.data.gz", "c14", "tuning", header=False),
    "Bank": Source("bank-full.csv.gz", "y", "tuning"),
    "Online Shoppers": Source("online_shoppers_intention.csv", "Revenue", "tuning"),
    "Credit default": Source("UCI_Credit_Card.csv", "default.payment.next.month", "tuning", ("ID",)),
    "Phone churn": Source("mlc_churn.csv", "churn", "tuning", ("rownames",)),
    "Phoneme": Source("phoneme.csv", "c5", "tuning", header=False),
    "Dry Bean": Source("dry_bean.xlsx", "Class", "tuning"),
    "Letter": Source("letterdata.csv", "letter", "tuning"),
    "MAGIC": Source("magic04.data", "class", "held-out"),
    "Mammography": Source("mammography.csv", "c6", "held-out", header=False),
    "Car crashes": Source("nassCDS.csv", "dead", "held-out", ("rownames", "weight", "injSeverity", "caseid")),
    "Telco churn": Source("wa_churn.csv", "churn", "held-out", ("rownames",)),
    "Health insurance": Source("HI.csv", "whi", "held-out", ("rownames", "wght")),
    "Lending Club": Source("lending_club.csv", "Class", "held-out", ("rownames",)),
    "Diamonds": Source("diamonds.csv", "cut", "held-out", ("rownames",)),
    "White wine": Source("winequality-white.csv", "c11", "held-out", header=False),
}
COMPARED = (0.2, 0.5, 1, 2)
EPSILONS = {
    "auto": (0.05, 0.1, 0.125, 0.2, 0.25, 0.5, 1, 2, None),
    "released": (0.1, *COMPARED, None),
    "ebm": (0.1, *COMPARED),
}
GOALS = {"Adult": 0.908, "Bank": 0.910, "Online Shoppers": 0.915}  # At epsilon 1.
LOOKS = {
    "auto": ("--model auto", "#0072B2", "circle"),
    "released": ("Epsilon Lab 0.1.0", "#E69F00", "square"),
    "ebm": ("DP-EBM", "#009E73", "diamond"),
}
SPLITS, MOST_ROWS, DELTA = 5, 10_000, 1e-5
DRAWS = 4  # Of our noise on each split, below an epsilon of 1, where one draw says little.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def clean_table(folder: Path, source: Source) -> pd.DataFrame:
    """Every learner reads the same plain file, whose label is called "label"."""
    path = folder / source.file
    if path.suffix == ".xlsx":
        table = pd.read_excel(path)
    else:
        separator = ";" if source.file.startswith("bank") else ","
        table = pd.read_csv(path, sep=separator, header=0 if source.header else None, skipinitialspace=True)
    table = table if source.header else table.add_prefix("c")
    return table.drop(columns=list(source.drop)).rename(columns={source.label: "label"})


def scored(chances: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """AUC for two classes and accuracy for more. Calibration error is over ten groups of equal size."""
    from sklearn.metrics import roc_auc_score

    if chances.shape[1] == 2:
        said, happened, score = chances[:, 1], labels == 1, roc_auc_score(labels, chances[:, 1])
    else:
        said, happened = chances.max(axis=1), chances.argmax(axis=1) == labels
        score = happened.mean()
    gaps = [abs((said[part] - happened[part]).sum()) for part in np.array_split(np.argsort(said), 10)]
    return {"score": float(score), "calibration": float(sum(gaps) / len(labels))}


def measure_epsilon_lab(path: Path, learner: str) -> list[dict[str, Any]]:
    """Through the store and a worker, as a command would. The same calls work in release 0.1.0."""
    from scipy.special import softmax

    from epsilon_lab.engine.data.dataset import Describe
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.tables.uploads import store_file
    from epsilon_lab.engine.tables.user_tables import ImportTable
    from epsilon_lab.engine.training.experiment import Experiment, TrainModel

    runs = []
    with tempfile.TemporaryDirectory() as home, Lab(Path(home), workers=1) as lab:
        card = lab.run(Describe(source=ImportTable(upload=store_file(lab, path), title=path.stem, label="label")))
        for epsilon in EPSILONS[learner]:
            draws = DRAWS if learner == "auto" and epsilon and epsilon < 1 else 1
            for seed, replicate in itertools.product(range(SPLITS), range(draws)):
                model = {"model": "auto", "replicate": replicate} if learner == "auto" else {}
                experiment = Experiment(data=card).vary(epsilon=epsilon, delta=epsilon and DELTA, seed=seed, **model)
                outputs = lab.run(TrainModel(experiment=experiment))
                result = scored(softmax(outputs.logits[~outputs.member], axis=1), outputs.labels[~outputs.member])
                runs.append({"epsilon": epsilon, "model": experiment.recipe.model, **result})
    return runs


def time_auto(path: Path) -> list[dict[str, Any]]:
    """CPU seconds of a fit at epsilon 1, with its calibration and bins."""
    from epsilon_lab.engine.data.dataset import Describe
    from epsilon_lab.engine.jobs.lab import Lab
    from epsilon_lab.engine.tables.uploads import store_file
    from epsilon_lab.engine.tables.user_tables import ImportTable
    from epsilon_lab.engine.training.experiment import Experiment
    from epsilon_lab.engine.training.pipeline import fit, split_for

    with tempfile.TemporaryDirectory() as home, Lab(Path(home), workers=1) as lab:
        card = lab.run(Describe(source=ImportTable(upload=store_file(lab, path), title=path.stem, label="label")))
        data, run, runs = lab[card.source], Experiment(data=card).vary(model="auto"), []
    rows, member = split_for(run.recipe, data)
    for _ in range(SPLITS):
        started = time.process_time()
        fit(run.recipe, data, rows[member], run.calibration.run(lab))
        runs.append({"seconds": time.process_time() - started})
    return runs


def fitted_ebms(
    learner: Any, table: pd.DataFrame, labels: np.ndarray, epsilons: tuple[float, ...]
) -> Iterator[tuple[Any, np.ndarray, pd.DataFrame, dict[str, Any]]]:
    """With its defaults, on the same splits. It is given each column's range and categories for free.

    Each comes with its held-out labels and rows, and the start of its result.
    """
    numeric = table.select_dtypes("number").columns
    table = table.fillna(table[numeric].median()).astype({name: str for name in table if name not in numeric})
    types = ["continuous" if name in numeric else "nominal" for name in table]
    bounds = {name: (table[name].min(), table[name].max()) for name in numeric}
    size = min(MOST_ROWS, len(table) // 2)
    for epsilon, seed in itertools.product(epsilons, range(SPLITS)):
        train, test = np.split(np.random.default_rng([seed, 0]).permutation(len(table))[: 2 * size], 2)
        model = learner(feature_types=types, privacy_bounds=bounds, epsilon=epsilon, delta=DELTA, n_jobs=1)
        started = time.process_time()
        model.fit(table.iloc[train], labels[train])
        seconds = time.process_time() - started
        yield model, labels[test], table.iloc[test], {"epsilon": epsilon, "model": "DP-EBM", "seconds": seconds}


def measure_ebm(path: Path, epsilons: tuple[float, ...] = EPSILONS["ebm"]) -> list[dict[str, Any]]:
    from interpret.privacy import DPExplainableBoostingClassifier

    table = pd.read_csv(path)
    classes, labels = np.unique(table.pop("label"), return_inverse=True)
    fitted = fitted_ebms(DPExplainableBoostingClassifier, table, labels, epsilons if len(classes) == 2 else ())
    return [run | scored(model.predict_proba(rows), true) for model, true, rows, run in fitted]


def runs_of(learner: str, python: str, name: str, source: Source, folder: Path, cache: Path) -> pd.DataFrame:
    """Measured by the running script's `--measure`, in that Python."""
    table, result = cache / f"{name}.csv", cache / f"{name}.{learner}.json"
    if not table.exists():
        clean_table(folder, source).to_csv(table, index=False)
    if not result.exists():
        command = [python, "-W", "ignore", sys.argv[0], "--measure", learner, str(table), str(result)]
        subprocess.run(command, check=True, env=os.environ | ONE_THREAD)
    return pd.DataFrame(json.loads(result.read_text())).assign(learner=learner, table=name, half=source.half)


def verdicts(runs: pd.DataFrame) -> Iterator[str]:
    score = runs.pivot_table("score", "table", ["learner", "epsilon"], sort=False)
    auto, released, ebm = score["auto"], score["released"], score["ebm"].dropna()
    for epsilon in COMPARED:
        lead = auto[epsilon / 2] - released[epsilon]
        counts = f"{lead.mean():+.4f} on average, ahead on {(lead >= 0).sum()} of {len(lead)}"
        yield f"{met(lead.mean() >= 0)}: at {epsilon / 2:g} against 0.1.0 at {epsilon:g}: {counts}"
    for title, other, factor, least in (("0.1.0 at the same", released, 1, -0.005), ("DP-EBM at 4 times", ebm, 4, 0)):
        leads = pd.DataFrame({each: auto[each / factor] - other[each] for each in COMPARED}).stack().dropna()
        short = [f"{name} at {each / factor:g} ({lead:+.3f})" for (name, each), lead in leads.items() if lead < least]
        yield f"{met(not short)}: against {title} epsilon, short in {len(short)} of {len(leads)}: {', '.join(short)}"
    at_one = runs[runs.epsilon == 1].groupby(["learner", "table"])[["score", "calibration"]].mean()
    for name in sorted(GOALS.keys() & set(runs.table)):
        found, calibration = at_one.loc["auto", name]
        yield f"{met(found >= GOALS[name])}: {name} at 1 has {found:.4f}, for {GOALS[name]}"
        yield f"{met(calibration < 0.03)}: {name} at 1 has a calibration error of {calibration:.3f}"


def met(holds: bool) -> str:
    return "Met" if holds else "MISSED"


def draw(runs: pd.DataFrame, path: Path) -> None:
    import plotly.graph_objects as go
    from playwright.sync_api import sync_playwright
    from plotly.subplots import make_subplots

    tables = runs.groupby("table", sort=False)
    titles = [f"{name} ({'accuracy' if 'ebm' not in set(each.learner) else 'AUC'})" for name, each in tables]
    figure = make_subplots(-(-len(tables) // 4), 4, subplot_titles=titles, vertical_spacing=0.085)
    for at, (_, table) in enumerate(tables):
        place = {"row": at // 4 + 1, "col": at % 4 + 1}
        for learner, (title, colour, symbol) in LOOKS.items():
            means = table[(table.learner == learner) & (table.epsilon >= 0.1)].groupby("epsilon").score.mean()
            marker = {"color": colour, "symbol": symbol, "size": 7}
            figure.add_trace(go.Scatter(x=means.index, y=means, name=title, marker=marker, showlegend=not at), **place)
        plain = table[(table.learner == "auto") & table.epsilon.isna()].score.mean()
        line = {"color": "#777", "dash": "dot"}
        figure.add_scatter(
            x=[0.1, 2], y=[plain] * 2, mode="lines", line=line, name="--model auto, no DP", showlegend=not at, **place
        )
    figure.update_xaxes(type="log", tickvals=[0.1, *COMPARED])
    figure.update_xaxes(title="Epsilon", row=place["row"])
    legend = {"orientation": "h", "y": 1.08, "x": 0.5, "xanchor": "center", "font_size": 15}
    figure.update_layout(template="plotly_white", width=1200, height=1000, legend=legend, margin={"l": 50, "r": 20})
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content(figure.to_html(config={"staticPlot": True}))
        page.locator(".plotly-graph-div").screenshot(path=path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--released", required=True)
    parser.add_argument("--ebm", required=True)
    parser.add_argument("--half", choices=["tuning", "held-out"])
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "table-learner"))
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    arguments.cache.mkdir(exist_ok=True)
    pythons = {"auto": sys.executable, "released": arguments.released, "ebm": arguments.ebm}
    names = [name for name, source in TABLES.items() if arguments.half in (None, source.half)]
    runs = pd.concat(
        runs_of(learner, python, name, TABLES[name], arguments.folder, arguments.cache)
        for name in names
        for learner, python in pythons.items()
    )
    print(runs.fillna(np.inf).pivot_table("score", ["table", "learner"], "epsilon", sort=False).round(3).to_string())
    timed = pd.concat(
        runs_of(f"{learner} time", pythons[learner], name, TABLES[name], arguments.folder, arguments.cache)
        for name in names
        for learner in ("auto", "ebm")
    )
    seconds = timed.pivot_table("seconds", "table", "learner", "median", sort=False)
    print(seconds.assign(ratio=seconds["ebm time"] / seconds["auto time"]).round(2).to_string())
    for title, part in [*runs.groupby("half", sort=False), *([] if arguments.half else [("all", runs)])]:
        print(f"\n{title.capitalize()} tables", *verdicts(part), sep="\n")
    if arguments.plot:
        draw(runs, arguments.plot)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        learner, table, result = sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4])
        others = {"ebm": measure_ebm, "ebm time": lambda table: measure_ebm(table, (1,)), "auto time": time_auto}
        result.write_text(
            json.dumps(others[learner](table) if learner in others else measure_epsilon_lab(table, learner))
        )
    else:
        main()
