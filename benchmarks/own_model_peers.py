"""The peers' half of own_model.py, which runs it in their Python. It also defines the cases that both sides attack."""

import logging
import sys
import tempfile
import time
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

PER_SIDE, TARGETS, PEER_SHADOWS, ROWS_FOR_BOUNDARY = 2500, 3, 100, 150
# File, how to read it, label, sensitive column.
TABLES = {
    "adult": ("adult.data.gz", {"header": None}, 14, 6),  # Occupation.
    "bank": ("bank-full.csv.gz", {"sep": ";"}, "y", "marital"),
    "shoppers": ("online_shoppers_intention.csv", {}, "Revenue", "Region"),
}
MODELS = ("forest", "xgboost", "network")
LIRA_MODES = {"offline": ("offline", False), "online": ("online-carlini", False), "fixed": ("online-carlini", True)}
warnings.filterwarnings("ignore")


def table(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Numbers are standardised and categories expanded. The sensitive column comes first, as one column of codes."""
    file, reading, label, sensitive = TABLES[name]
    rows = pd.read_csv(folder / file, **reading).sample(2 * PER_SIDE, random_state=0)
    y, hidden = (pd.factorize(rows.pop(column), sort=True)[0] for column in (label, sensitive))
    numbers = np.column_stack([hidden, rows.select_dtypes("number")])
    others = [pd.get_dummies(rows[column]) for column in rows.select_dtypes(exclude="number")]
    return np.column_stack([(numbers - numbers.mean(axis=0)) / numbers.std(axis=0), *others]).astype(float), y


def estimator(kind: str, seed: int):
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.neural_network import MLPClassifier
    from xgboost import XGBClassifier

    return {
        "forest": RandomForestClassifier(),
        "xgboost": XGBClassifier(n_jobs=1),
        "network": MLPClassifier((64,), max_iter=60, learning_rate_init=0.005),
    }[kind].set_params(random_state=1000 + seed)


def target(kind: str, X: np.ndarray, y: np.ndarray, seed: int):
    member = np.random.default_rng([77, seed]).permutation(len(y)) < PER_SIDE
    return estimator(kind, seed).fit(X[member], y[member]), member


def lira(model, X, y, member, others) -> dict[str, np.ndarray]:
    """One timed run as a user makes it. Its shadows then serve the other modes and targets."""
    from sacroml.attacks.likelihood_attack import LIRAAttack
    from sacroml.attacks.target import Target

    sides = {"X_train": X[member], "y_train": y[member], "X_test": X[~member], "y_test": y[~member]}
    order, signals = np.argsort(~member, kind="stable"), []
    read = LIRAAttack._get_shadow_signals
    keep = mock.patch.object(
        LIRAAttack, "_get_shadow_signals", lambda *given: signals.append(read(*given)) or signals[0]
    )
    with tempfile.TemporaryDirectory() as folder, keep:
        attack = LIRAAttack(output_dir=folder, write_report=False, n_shadow_models=PEER_SHADOWS)
        started = time.process_time()
        attack.attack(Target(model=model, **sides))
        found = {"seconds": time.process_time() - started}
    with mock.patch("sacroml.attacks.utils.get_p_normal", lambda _: 1):  # A diagnostic, and slow.
        for name, (attack.mode, attack.fix_variance) in LIRA_MODES.items():
            scores = [attack._compute_scores(y[order], each.predict_proba(X[order]), *signals[0])[0] for each in others]
            found[name] = np.array(scores)[:, np.argsort(order), 1]
    return found


def attribute(model, X, y, member) -> list[float]:
    """The share of hidden values that SACRO-ML recovers, for members and others. It abstains on ties, so where it does
    it is given the commonest value's share."""
    from sacroml.attacks.attribute_attack import _infer
    from sacroml.attacks.target import Target

    sides = {"X_train": X[member], "y_train": y[member], "X_test": X[~member], "y_test": y[~member]}
    known = Target(model=model, **sides, **{f"{name}_orig": part for name, part in sides.items()})
    known.add_feature("hidden", [0], "int")
    # It asks about one row at a time, which takes minutes. The same answers are worked out in one go.
    values = np.unique(X[:, 0])
    asked = np.stack([np.column_stack([np.full(len(X), value), X[:, 1:]]) for value in values], axis=1)
    answers = model.predict_proba(asked.reshape(-1, X.shape[1])).reshape(len(X), len(values), -1)
    by_row = {row.astype(float).tobytes(): answer for row, answer in zip(asked, answers, strict=True)}
    with mock.patch.object(known.model, "predict_proba", lambda row: by_row[row.tobytes()]):
        counts = [_infer(known, 0, 0, side) for side in (True, False)]
    return [(right + (rows - answered) * commonest / 100) / rows for right, answered, commonest, _, rows in counts]


def boundary_distances(model, X, y, rows) -> np.ndarray:
    """What ART's label-only attack thresholds: how far HopSkipJump must move a row to change the decision."""
    from art.attacks.evasion import HopSkipJump
    from art.estimators.classification import BlackBoxClassifier

    box = BlackBoxClassifier(lambda x: np.eye(2)[model.predict(x)], X.shape[1:], 2, clip_values=(X.min(0), X.max(0)))
    search = HopSkipJump(box, batch_size=1000, max_iter=2, max_eval=200, init_eval=100, init_size=10, verbose=False)
    np.random.seed(0)
    # Its random starts often find no row of the rare class, so it is given one.
    decided = model.predict(X)
    starts = np.array([X[np.random.choice(np.flatnonzero(decided != decided[row]))] for row in rows])
    moved = search.generate(X[rows], np.eye(2)[decided[rows]], x_adv_init=starts)
    return np.linalg.norm(moved - X[rows], axis=1) * (decided[rows] == y[rows])


def main(folder: str, name: str, kind: str, part: str, out: str) -> None:
    logging.disable(logging.INFO)
    X, y = table(Path(folder), name)
    targets = [target(kind, X, y, seed) for seed in range(TARGETS)]
    model, member = targets[0]
    if part == "sacroml":
        found = lira(model, X, y, member, [each for each, _ in targets])
        np.savez(out, **found, attribute=[attribute(each, X, y, side) for each, side in targets])
    else:
        rows = np.concatenate([np.flatnonzero(side)[:ROWS_FOR_BOUNDARY] for side in (member, ~member)])
        np.savez(out, rows=rows, distances=boundary_distances(model, X, y, rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
