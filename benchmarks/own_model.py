"""`epsilon_lab.audit` with 8 shadows, beside SACRO-ML's LiRA with 100 and its attribute attack, and ART's label-only.

python benchmarks/own_model.py FOLDER --peers PYTHON [--cache FOLDER] [--tables adult bank shoppers] [--shadows 8]

FOLDER holds the files named in own_model_peers.py. PYTHON has sacroml and adversarial-robustness-toolbox. Both sides
attack the same three fitted models on the same rows. Advantages are at the best threshold in hindsight, as the peers
give them, but our headline's is chosen on other rows. Times are processor time on one thread, without imports. The
peers' results are kept in --cache.
"""

import os

os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"))

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import own_model_peers as cases
from sklearn.metrics import roc_auc_score, roc_curve

from epsilon_lab import audit
from epsilon_lab.engine.attacks import direct


def peer(options: argparse.Namespace, table: str, kind: str, part: str) -> dict[str, np.ndarray]:
    kept = options.cache / f"{table}-{kind}-{part}.npz"
    if not kept.exists():
        subprocess.run([options.peers, cases.__file__, options.folder, table, kind, part, kept], check=True)
    return dict(np.load(kept))


def at_best(member: np.ndarray, scores: np.ndarray) -> tuple[float, float]:
    """The advantage, and the members found at 1% false positives."""
    fpr, tpr, _ = roc_curve(member, np.nan_to_num(scores), drop_intermediate=False)
    return (tpr - fpr).max(), tpr[fpr <= 0.01].max()


def line(*cells: object) -> None:
    shown = (
        ", ".join(f"{100 * each:.1f}" for each in cell) if isinstance(cell, np.ndarray) else cell for cell in cells
    )
    print("|", " | ".join(shown), "|", flush=True)


def audited(*given: object, **options: object) -> tuple[dict, dict]:
    """The result, and the scores behind it."""
    with mock.patch.object(direct, "assess", wraps=direct.assess) as assess:
        return audit(*given, progress=False, **options).to_dict(), assess.call_args.args[3]


def compare(options: argparse.Namespace, table: str, kind: str) -> tuple[tuple[object, ...], ...]:
    X, y = cases.table(options.folder, table)
    sacroml, art = (peer(options, table, kind, part) for part in ("sacroml", "art"))
    targets = [cases.target(kind, X, y, seed) for seed in range(cases.TARGETS)]
    ours, seconds, hidden, decided, asked = [], [], [], [], []
    for model, member in targets:
        started = time.process_time()
        found, scores = audited(model, X, y, trained_on=member, shadows=options.shadows)
        seconds.append(time.process_time() - started)
        ours.append([*at_best(member, scores["combined"].target), found["headline"]["advantage"]["value"]])
        found, scores = audited(model, X, y, trained_on=member, labels_only=True)
        asked.append(scores["label_only"].target)
        right = model.predict(X) == y
        gap, sure = right[member].mean() - right[~member].mean(), at_best(member, asked[-1])[1]
        decided.append([found["headline"]["advantage"]["value"], sure, gap])
        column = audited(model, X, y, trained_on=member, sensitive=0, shadows=2)[0]["attributes"]["0"]
        hidden.append([column[each]["value"] for each in ("members", "gap", "without_model")])
    theirs = {
        mode: np.mean([at_best(member, each) for (_, member), each in zip(targets, sacroml[mode], strict=True)], axis=0)
        for mode in cases.LIRA_MODES
    }
    times = f"{np.mean(seconds):.1f} s", f"{sacroml['seconds']:.0f} s", f"{np.mean(seconds) / sacroml['seconds']:.2f}"
    on_members, on_others = sacroml["attribute"].mean(axis=0)
    few = targets[0][1][art["rows"]]
    areas = ", ".join(f"{roc_auc_score(few, each):.3f}" for each in (asked[0][art["rows"]], art["distances"]))
    ours, hidden, decided = (np.mean(each, axis=0) for each in (ours, hidden, decided))
    return (
        (ours[:2], ours[2:], theirs["offline"], np.max(list(theirs.values()), axis=0), *times),
        (hidden[:2], np.array([on_members, on_members - on_others]), hidden[2:]),
        (decided[:2], decided[2:], areas),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", required=True)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "own-model-peers")
    parser.add_argument("--tables", nargs="+", default=list(cases.TABLES))
    parser.add_argument("--shadows", type=int, default=8)
    options = parser.parse_args()
    options.cache.mkdir(exist_ok=True)
    found = {(table, kind): compare(options, table, kind) for table in options.tables for kind in cases.MODELS}
    headers = (
        (
            "Ours: advantage, found at 1%",
            "Our headline",
            "LiRA, default",
            "LiRA, best mode",
            "Our time",
            "Its time",
            "Ratio",
        ),
        ("Ours: members' values recovered, gap", "SACRO-ML", "With no model"),
        ("Label-only: advantage, found at 1%", "ART, rule-based: advantage", "AUC on 300 rows: ours, ART's boundary"),
    )
    for number, header in enumerate(headers):
        print()
        line("Table", "Model", *header)
        for case, parts in found.items():
            line(*case, *parts[number])


if __name__ == "__main__":
    main()
