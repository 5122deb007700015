"""Times `aggregate` on 30 clients and two million rows at one epsilon, from an empty store, workers' start included.

With `scaling`, it gives instead the processor time of 100 clients against 10, in this process and so with no start-up.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from epsilon_lab.engine.aggregation.silos import SimulateSilos
from epsilon_lab.engine.aggregation.simulation import SCHEMA, Simulation
from epsilon_lab.engine.aggregation.tasks import ComparePooling
from epsilon_lab.engine.jobs.task import InMemory

ROWS = 2_000_000


def timed(name: str, *arguments: object) -> None:
    program = Path(sys.executable).with_name("epsilon-lab")
    with tempfile.TemporaryDirectory() as home:
        for attempt in ("computed", "again"):
            started = time.perf_counter()
            words = [program, *map(str, arguments), "--epsilon", "0.1"]
            subprocess.run(words, env={**os.environ, "EPSILON_LAB_HOME": home}, check=True, stdout=subprocess.DEVNULL)
            print(f"{name}, {attempt}: {time.perf_counter() - started:.1f} s", flush=True)


def scaling() -> None:
    def seconds(clients: int, rows: int, cold_start: int | None) -> float:
        results, source = InMemory(), SimulateSilos(simulation=Simulation(clients=clients, median_rows=1000))
        results.by_key[source.key] = source.run(results).replace(sizes=(rows,) * clients)
        started = time.process_time()
        results.compute(ComparePooling(source=source, epsilon=1, cold_start=cold_start))
        return time.process_time() - started

    seconds(2, 3000, None)  # Imports.
    for rows, cold_start in ((1000, 300), (1000, None), (10_000, 300), (10_000, None)):
        few, many = (seconds(clients, rows, cold_start) for clients in (10, 100))
        start = "cold" if cold_start else "warm"
        print(f"{rows:,} rows each, {start} start: {few:.1f} s, {many:.1f} s, {many / few:.1f} times", flush=True)


def main() -> None:
    populations = (Simulation(seed=seed) for seed in itertools.count())
    simulation = next(each for each in populations if ROWS <= sum(each.sizes()) < 1.1 * ROWS)
    print(f"Seed {simulation.seed}: {simulation.clients} clients, {sum(simulation.sizes()):,} rows")
    simulated = ["aggregate", "simulated", "--seed", simulation.seed]
    timed("Simulated, cold start", *simulated, "--cold-start", 300)
    timed("Simulated, warm start", *simulated)
    with tempfile.TemporaryDirectory() as folder:
        table, schema = Path(folder, "clients.parquet"), Path(folder, "schema.json")
        schema.write_text(SCHEMA.model_dump_json())
        names = [column.name for column in SCHEMA.columns]
        parts = (simulation.rows(client, size) for client, size in enumerate(simulation.sizes()))
        frames = (pd.DataFrame(x, columns=names).assign(event=y, client=k) for k, (x, y) in enumerate(parts))
        pd.concat(frames).to_parquet(table, index=False)
        timed("Parquet, cold start", "aggregate", table, "--client", "client", "--schema", schema, "--cold-start", 300)
        timed("Parquet, one release", "release", table, "--schema", schema, "--out", Path(folder, "release.json"))


if __name__ == "__main__":
    scaling() if sys.argv[1:] == ["scaling"] else main()
