"""Trains on a table, then scores a million of its rows by the command and by ONNX Runtime.

python benchmarks/scoring.py TABLE --label COLUMN
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd

PROGRAM = Path(sys.executable).with_name("epsilon-lab")


def timed(title, *words):
    started = time.perf_counter()
    subprocess.run([PROGRAM, *words], check=True, stdout=subprocess.DEVNULL)
    print(f"{title}: {time.perf_counter() - started:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="CSV, without dates.")
    parser.add_argument("--label", required=True)
    parser.add_argument("--rows", type=int, default=1_000_000)
    given = parser.parse_args()
    table = pd.read_csv(given.table, sep=None, engine="python")
    many = table.sample(given.rows, replace=True, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["EPSILON_LAB_HOME"] = "home"
        table.to_csv("few.csv", index=False)
        many.to_csv("many.csv", index=False)
        files = ("--out", "model.json", "--onnx", "model.onnx")
        timed(f"train on {len(table):,} rows", "train", "few.csv", "--label", given.label, "--epsilon", "1", *files)
        timed(f"predict {len(table):,} rows", "predict", "model.json", "few.csv", "--out", "chances.csv")
        timed(f"predict {len(many):,} rows", "predict", "model.json", "many.csv", "--out", "chances.csv")
        print(f"largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.1f} GB")

        session = onnxruntime.InferenceSession("model.onnx")
        cells = {
            each.name: many[[each.name]].to_numpy(float)
            if "double" in each.type
            else many[[each.name]].astype(str).to_numpy(object)
            for each in session.get_inputs()
        }
        for count in (1, 1, len(many)):
            started = time.perf_counter()
            [chances] = session.run(None, {name: values[:count] for name, values in cells.items()})
            print(f"ONNX Runtime, {count:,} rows: {time.perf_counter() - started:.3f} s")
        print(f"largest difference: {np.abs(chances - pd.read_csv('chances.csv').to_numpy()[:, 1:]).max():.1e}")


if __name__ == "__main__":
    main()
