"""How often the canary audit catches each fault planted in the real trainer, and how often it blames a sound one.

python benchmarks/canary_power.py [--data NAME | --amount] [--model mlp] [--epsilon 1] [--runs 20] [--sound-runs 100]

Every audit draws fresh noise. Times are CPU seconds; the first audit also imports TensorFlow and compiles.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from statistics import fmean, median

from epsilon_lab.engine.canary.audit import CanaryAudit
from epsilon_lab.engine.catalogue.entries import CATALOGUE, DEFAULT
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.process import ONE_THREAD
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))


def measure(experiment: Experiment, lab: InMemory, runs: int, sound_runs: int) -> None:
    task, began = CanaryAudit(experiment=experiment), time.process_time()
    first = lab.compute(task)
    print(f"The first audit took {time.process_time() - began:.1f} s. {first.verdict}")

    from support.faulty_trainers import FAULTS, faulty_table_trainer, faulty_trainer

    full_batches = experiment.family.name == "tabular"

    stated = {f"the smallest fault stated, {first.trace.fault_percent}": {"noise": 1 - first.trace.smallest_fault}}
    print("Fault | Alarms | By guessing alone | Mean trace | Seconds each")
    for name, fault in ({"none": {}} | FAULTS | stated).items():
        if full_batches and "rate" in fault:
            continue
        found, seconds = [], []
        with (faulty_table_trainer if full_batches else faulty_trainer)(**fault):
            for _ in range(runs if fault else sound_runs):
                began = time.process_time()
                found.append(task.run(lab))
                seconds.append(time.process_time() - began)
        alarms = f"{sum(each.exceeds_claim for each in found)} of {len(found)}"
        guessed = sum(each.empirical_epsilon > each.claimed_epsilon for each in found)
        trace = fmean(each.trace.found for each in found)
        print(f"{name} | {alarms} | {guessed} | {trace:.3g} | {median(seconds):.1f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", choices=CATALOGUE, default=DEFAULT)
    parser.add_argument("--amount", action="store_true", help="Audit the training of a made-up table's amount.")
    parser.add_argument("--model", default="mlp")
    parser.add_argument("--epsilon", type=float, default=1)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--sound-runs", type=int, default=100)
    options = parser.parse_args()
    os.environ.update(ONE_THREAD)
    lab = InMemory()
    from support.made_up_tables import Loans

    source = Loans(people=20_000, classes=0) if options.amount else CATALOGUE[options.data].source
    card = lab.compute(Describe(source=source))
    settings = Settings(model=options.model, epsilon=options.epsilon)
    measure(Experiment(data=card, settings=settings), lab, options.runs, options.sound_runs)
