"""The workers under strain: how soon Cancel frees the cores, how true the time left is, and memory over a long sweep.

python benchmarks/load_jobs.py [--data purchase10-sim] [--epsilons 200] [--networks 100]
"""

import argparse
import tempfile
import time
from pathlib import Path

import psutil

from epsilon_lab.engine.attacks.tasks import FullAttack, QuickAttack
from epsilon_lab.engine.catalogue.entries import CATALOGUE, DEFAULT
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.training.experiment import Experiment


def worker_cpu() -> float:
    return sum(sum(worker.cpu_times()[:2]) for worker in psutil.Process().children())


def time_left(lab: Lab, experiment: Experiment) -> None:
    said = []
    lab.wait(
        [FullAttack(experiment=experiment)], "", watch=lambda job: said.append((time.monotonic(), job.seconds_left))
    )
    ended, said = time.monotonic(), [each for each in said if each[1] is not None]
    pairs = (said[int(share * len(said))] for share in (0, 0.25, 0.5, 0.75))
    print("Time left from cold, said/true:", ", ".join(f"{left:.0f}/{ended - at:.0f} s" for at, left in pairs))


def cancel(lab: Lab, experiment: Experiment) -> None:
    job = lab.submit([FullAttack(experiment=experiment.vary(recipe="classic", epochs=1000))], "")
    time.sleep(8)
    lab.cancel(job)
    cancelled = last_busy = time.monotonic()
    while time.monotonic() < cancelled + 5:
        before = worker_cpu()
        time.sleep(0.05)
        if worker_cpu() > before:
            last_busy = time.monotonic()
    print(f"Workers used no CPU from {last_busy - cancelled:.2f} s after Cancel")


def memory(lab: Lab, name: str, experiments: list[Experiment]) -> None:
    fifth = max(len(experiments) // 5, 1)
    for done in range(fifth, len(experiments) + 1, fifth):
        lab.wait([QuickAttack(experiment=each) for each in experiments[done - fifth : done]], "")
        sizes = [each.memory_info().rss // 10**6 for each in (psutil.Process(), *psutil.Process().children())]
        print(f"After {done} {name}: scheduler {sizes[0]} MB, workers {sizes[1:]} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default=DEFAULT)
    parser.add_argument("--epsilons", type=int, default=200)
    parser.add_argument("--networks", type=int, default=100)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Lab(Path(home), workers=arguments.workers) as lab:
        experiment = Experiment(data=lab.run(Describe(source=CATALOGUE[arguments.data].source)))
        time_left(lab, experiment)
        cancel(lab, experiment)
        memory(lab, "epsilons", [experiment.vary(epsilon=1 + n / 10, epochs=2) for n in range(arguments.epsilons)])
        # Each network is compiled, and XLA never frees that.
        memory(lab, "networks", [experiment.vary(hidden=(16 + n,), epochs=2) for n in range(arguments.networks)])


if __name__ == "__main__":
    main()
