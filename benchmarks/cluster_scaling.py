"""What Dask adds to each task, and from that the time of a real job on many cores.

python benchmarks/cluster_scaling.py [--data purchase10-sim] [--job attack|sweep]

A scheduler and two workers run on loopback, over TLS. The job runs once on one local core, with each task timed; its
graph is then replayed on more. `attack` is the full attack at epsilon 1, and `sweep` the same at nine epsilons.
"""

import argparse
import heapq
import os
import statistics
import sys
import tempfile
import time
from graphlib import TopologicalSorter
from pathlib import Path

import dask

from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.catalogue.entries import CATALOGUE, DEFAULT
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.explore.findings import across_epsilon
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.packing import pack
from epsilon_lab.engine.jobs.process import ONE_THREAD
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.training.experiment import Experiment

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.cluster import Cluster
from support.small_tasks import IMPORT_PATH, Step

CORES_PER_MACHINE = 32
BYTES_PER_SECOND = 125e6  # Assumed: a gigabit link from this machine.
LARGE = 20_000_000


def overhead(lab: Lab, folder: Path, input_size: int, length: int = 20) -> tuple[float, float]:
    """Seconds per empty task in a chain whose links all read one input, and this process's CPU seconds per task."""
    data = Step(folder=str(folder), name="d", size=input_size)
    lab.wait([Step(folder=str(folder), name=f"warm-{input_size}-{n}", after=(data,), takes=1) for n in "ab"], "Warm")
    links = [Step(folder=str(folder), name=f"{input_size}-{n}", after=(data,)) for n in range(length)]
    taken, cpu = [], time.process_time()
    for link in links:
        started = time.perf_counter()
        lab.wait([link], "Link")
        taken.append(time.perf_counter() - started)
    return statistics.median(taken), (time.process_time() - cpu) / length


def timed_graph(name: str, job: str) -> dict:
    """By key: warm seconds, the result's bytes and the keys of its needs."""
    memory, graph = InMemory(), {}
    experiment = Experiment(data=memory.compute(Describe(source=CATALOGUE[name].source)))
    memory.compute(FullAttack(experiment=experiment.vary(seed=1, epochs=1), shadows=4))

    def visit(task):
        if task.key not in graph:
            needs = [visit(need) for need in task.needs(memory)]
            started = time.process_time()
            result = memory.compute(task)
            graph[task.key] = time.process_time() - started, len(pack(task, result)), needs
        return task.key

    for each in across_epsilon(experiment) if job == "sweep" else [experiment]:
        visit(FullAttack(experiment=each))
    return graph


def replay(graph: dict, cores: int, per_task: float, per_byte: float, serial: float) -> float:
    """Each task goes to the first free core. This machine's link and its `serial` CPU time serve one at a time."""
    order = TopologicalSorter({key: needs for key, (_, _, needs) in graph.items()})
    order.prepare()
    free, running, ready, held = list(range(cores)), [], [], set()
    now = link = 0.0
    while order.is_active():
        ready += order.get_ready()
        while ready and free:
            key, core = ready.pop(0), heapq.heappop(free)
            seconds, size, needs = graph[key]
            new = {(core // CORES_PER_MACHINE, need) for need in needs} - held
            held |= new
            link = max(link, now) + serial + (size + sum(graph[need][1] for _, need in new)) / BYTES_PER_SECOND
            copying = per_byte * sum(graph[need][1] for need in needs)
            heapq.heappush(running, (link + per_task + copying + seconds, core, key))
        now, core, key = heapq.heappop(running)
        heapq.heappush(free, core)
        order.done(key)
    return now


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default=DEFAULT)
    parser.add_argument("--job", choices=("attack", "sweep"), default="attack")
    arguments = parser.parse_args()
    os.environ.update(IMPORT_PATH | ONE_THREAD)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with Lab(folder / "local", workers=1) as lab:
            print(f"Local: {1000 * overhead(lab, folder, 1)[0]:.0f} ms per task")
        with (
            Cluster(folder) as cluster,
            dask.config.set(cluster.settings()),
            Lab(folder / "dask", cluster=cluster.address) as lab,
        ):
            (per_task, serial), (large, _) = overhead(lab, folder, 1), overhead(lab, folder, LARGE)
    print(f"Dask: {1000 * per_task:.0f} ms per task, {1000 * large:.0f} ms with a {LARGE / 1e6:.0f} MB input")
    print(f"CPU time of the submitting process: {1000 * serial:.0f} ms per task")

    graph = timed_graph(arguments.data, arguments.job)
    print(f"{len(graph)} tasks, {sum(seconds for seconds, _, _ in graph.values()):.1f} s on one core")
    for cores in (2, 32, 256):
        seconds = replay(graph, cores, per_task, max(large - per_task, 0) / LARGE, serial)
        print(f"Estimate for {cores} warm cores: {seconds:.1f} s")


if __name__ == "__main__":
    main()
