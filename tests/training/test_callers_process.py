"""A program that imports the engine keeps its own TensorFlow. Only a new process can show that."""

import os
import subprocess
import sys
from pathlib import Path

CALLER = """
import os
import tensorflow as tf

def state():
    threads = tf.config.threading
    return dict(os.environ), threads.get_intra_op_parallelism_threads(), threads.get_inter_op_parallelism_threads()

tf.config.set_visible_devices = None  # There may be no GPU whose hiding would show.
before = state()
from epsilon_lab.engine.training import trainer
assert state() == before

# This raises if importing has started TensorFlow's runtime.
tf.config.threading.set_intra_op_parallelism_threads(3)
before = state()
from epsilon_lab.engine.jobs.task import InMemory
from epsilon_lab.engine.training.experiment import TrainModel
from support.made_up_data import experiment_on
memory = InMemory()
memory.compute(TrainModel(experiment=experiment_on(memory, model="linear", epochs=1)))
assert state() == before
"""


def test_importing_and_training_leave_the_callers_tensorflow_and_environment_alone():
    plain = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    done = subprocess.run(
        [sys.executable, "-c", CALLER], env=plain, cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
