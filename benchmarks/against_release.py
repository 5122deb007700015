"""Whole commands from an empty store, beside another installation's.

python benchmarks/against_release.py bank-full.csv OTHER/bin/epsilon-lab [--rounds 3] [--million]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

OURS = Path(sys.executable).with_name("epsilon-lab")
LIMITS = ("--max-advantage", "0.1", "--min-utility", "0.9")


def simulate(path: Path, rows: int, numbers: int, codes: tuple[int, ...]) -> Path:
    """`codes` gives how many values each column of categories has."""
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, numbers)).round(3)
    drawn = [random.integers(size, size=rows) for size in codes]
    odds = values[:, :5].sum(axis=1) / 2 + sum(
        random.normal(0, 0.5, size)[each] for size, each in zip(codes, drawn, strict=True)
    )
    table = pd.DataFrame(values).add_prefix("amount ")
    for number, each in enumerate(drawn):
        table[f"kind {number}"] = np.char.add("K", each.astype(str))
    table.assign(y=np.where(odds + random.logistic(size=rows) > 2, "yes", "no")).to_csv(path, index=False)
    return path


def run(program: Path, *words: object) -> tuple[float, float, float, dict]:
    """Seconds, processor seconds and the most gigabytes of it and its workers together, and its JSON."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as out:
        started, used, peak = time.perf_counter(), sum(os.times()[2:4]), 0
        command = [program, *map(str, words), "--label", "y", "--person", "none", "--json"]
        process = psutil.Popen(
            command, env=os.environ | {"EPSILON_LAB_HOME": home}, stdout=out, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.05)
        seconds = time.perf_counter() - started
        out.seek(0)
        return seconds, sum(os.times()[2:4]) - used, peak / 1e9, json.load(out)


def compare(name: str, programs: list[Path], rounds: int, *words: object) -> None:
    found = [[run(program, *words) for program in programs] for _ in range(rounds)]
    for program, runs in zip(programs, zip(*found, strict=True), strict=True):
        seconds, used, memory, results = zip(*runs, strict=True)
        answers = [(each["epsilon"], each.get("outcome")) for each in results]
        whose = "ours" if program == OURS else "other"
        times = f"{statistics.median(seconds):.1f} s, {statistics.median(used):.1f} s of CPU"
        print(f"{name}, {whose}: {times}, {max(memory):.2f} GB, {answers}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bank", type=Path)
    parser.add_argument("other", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--million", action="store_true", help="only a recommendation for a million rows, by ours")
    options = parser.parse_args()
    both = [OURS, options.other]
    with tempfile.TemporaryDirectory() as folder:
        if options.million:
            large = simulate(Path(folder, "large.csv"), 1_000_000, 22, (3, 5, 8, 12, 20, 40, 100, 300))
            compare("recommend, a million rows", [OURS], 1, "recommend", large, *LIMITS)
            return
        wide = simulate(Path(folder, "wide.csv"), 40_000, 25, (700,) * 3 + (6,) * 22)
        compare("estimate, Bank", both, options.rounds, "estimate", options.bank)
        compare("recommend, Bank", both, options.rounds, "recommend", options.bank, *LIMITS)
        compare("attack, 50 columns", both, 1, "attack", wide)


if __name__ == "__main__":
    main()
