"""DP time over no-DP time on one thread: across the grid, in the tuned recipe, and for the CNN.

OPENBLAS_NUM_THREADS=1 python benchmarks/time_multiplier.py
"""

import os

from epsilon_lab.engine.jobs.process import ONE_THREAD
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.timing.steps import cnn_steps, grid

os.environ.update(ONE_THREAD)
for name, steps in {
    "Grid, batch 100": grid(),
    "Tuned recipe, batch 1,250": [
        step.replace(batch_size=1250, optimiser="momentum") for step in grid((10, 100, 1000), (32, 512))
    ],
    "Largest of the grid": grid((1000,), (512,), plain=True),
    "CNN": cnn_steps(),
}.items():
    for step in steps:
        timing = InMemory().compute(step)
        print(f"{name}, {step.method}, {step.architecture.parameters:,} parameters: {timing.multiplier.value:.2f}x")
