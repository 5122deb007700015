"""Records models-1.zip or amounts-1.zip: shipped models, rows, predictions and a ledger. Never record one again."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from support.command import PROGRAM
from support.costs import costs
from support.visits import visits

OF_CLASSES = {
    "two": "visits.csv --label outcome --epsilon 5",
    "three": "three.csv --label outcome --epsilon 5",
    "network": "visits.csv --label outcome --epsilon 5 --hidden 3",
    "cosines": "images.npz --epsilon 5 --model pca-mlp --hidden 3",
    "cnn": "images.npz --epsilon 5 --model cnn --hidden 3",
}
OF_AMOUNTS = {
    "table": "costs.csv --label cost --epsilon 5",
    "network": "costs.csv --label cost --epsilon 5 --hidden 3",
}


def main(archive):
    os.chdir(tempfile.mkdtemp())
    os.environ["EPSILON_LAB_HOME"] = "home"
    Path("kept").mkdir()
    images = np.random.default_rng(0).integers(256, size=(100, 14, 14, 3), dtype=np.uint8)
    np.savez("images.npz", images=images, labels=np.arange(100) % 2)
    np.savez("kept/rows.npz", images=images[:3])
    visits().to_csv("visits.csv", index=False)
    visits(classes=3).to_csv("three.csv", index=False)
    costs().to_csv("costs.csv", index=False)
    visits(30, seed=1).to_csv("kept/rows.csv", index=False)
    lines = ["ledger --cap 100 --add Vendor --epsilon 1 --delta 1e-6"]
    for name, options in {"models-1": OF_CLASSES, "amounts-1": OF_AMOUNTS}[archive.stem].items():
        rows = f"kept/rows{Path(options.split()[0]).suffix}"
        lines += [
            f"train {options} --out kept/{name}.model.json",
            f"predict kept/{name}.model.json {rows} --out kept/{name}.csv",
        ]
    for line in lines:
        subprocess.run([PROGRAM, *line.split()], check=True)
    shutil.copy("home/release-ledger.json", "kept")
    shutil.make_archive(archive.with_suffix(""), "zip", "kept")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
