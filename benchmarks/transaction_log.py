"""Peak memory of the Purchase recipe on a made-up log with the columns and customers of Kaggle's transactions.csv."""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

CUSTOMERS, CATEGORIES = 311_541, 836
HEADER = "id,chain,dept,category,company,brand,date,productsize,productmeasure,purchasequantity,purchaseamount\n"
LINE = "{{0}},205,7,{},1078778070,12564,2012-03-02,12,OZ,1,7.59\n"


def write_log(path: Path, gigabytes: float) -> None:
    random = np.random.default_rng(0)
    lines = max(1, round(gigabytes * 1e9 / CUSTOMERS / (len(LINE) + 4)))
    baskets = ["".join(map(LINE.format, random.zipf(1.2, lines) % CATEGORIES)) for _ in range(1000)]
    with path.open("w") as file:
        file.write(HEADER)
        for customer in range(CUSTOMERS):
            file.write(baskets[customer % len(baskets)].replace("{0}", str(10**7 + customer)))


def measure(path: Path) -> str:
    from epsilon_lab.engine.catalogue.transactions import purchase_dataset

    start = time.process_time()
    rows, items = purchase_dataset(path, customer="id", item="category", classes=100).features.shape
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts in kilobytes.
    return f"{rows:,} rows of {items} bits, {time.process_time() - start:.0f} s of CPU, {peak:.2f} GB at the peak"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2.0)
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        log = Path(folder, "transactions.csv")
        write_log(log, parser.parse_args().gigabytes)
        print(f"{log.stat().st_size / 1e9:.1f} GB: {fresh.submit(measure, log).result()}")
