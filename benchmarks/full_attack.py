"""The classic Shokri attack on simulated Purchase-100, against the same work with the fastest peer and Keras.

    EPSILON_LAB_TF_PRIVACY=tfp/bin/python python benchmarks/full_attack.py

Ours is run whole, from an empty store and cold workers. The peer's steps are timed and multiplied by their number,
then divided by the cores: it is charged nothing for imports, compiling, predicting or imperfect parallelism.
"""

import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

from epsilon_lab.engine.attacks.tasks import FullAttack
from epsilon_lab.engine.catalogue.entries import CATALOGUE
from epsilon_lab.engine.data.dataset import Describe
from epsilon_lab.engine.jobs.lab import Lab
from epsilon_lab.engine.jobs.local import default_workers
from epsilon_lab.engine.timing.peers import configured_peers, time_peer
from epsilon_lab.engine.timing.steps import TimeStep
from epsilon_lab.engine.training.backend import tf
from epsilon_lab.engine.training.experiment import Experiment
from epsilon_lab.engine.training.settings import Settings

SHADOWS, CLASSES, REPLICATES, ATTACK_EPOCHS, ATTACK_BATCH = 20, 100, 3, 20, 10


def keras_attack_step():
    """Seconds for a step of one attack model, in the faster of Keras's two modes."""
    import keras

    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    steps = 400
    rng = np.random.default_rng(0)
    x, y = rng.random((steps, ATTACK_BATCH, CLASSES), np.float32), rng.integers(2, size=(steps, ATTACK_BATCH, 1))
    batches = tf.data.Dataset.from_tensor_slices((x, y)).cache()

    def seconds(jit_compile):
        hidden = keras.layers.Dense(64, "relu", kernel_regularizer=keras.regularizers.L2(1e-8))
        model = keras.Sequential([keras.Input((CLASSES,)), hidden, keras.layers.Dense(1, "sigmoid")])
        model.compile("adam", "binary_crossentropy", steps_per_execution=steps, jit_compile=jit_compile)
        return min(timeit.repeat(lambda: model.fit(batches, verbose=0, shuffle=False), number=1, repeat=5)) / steps

    return min(seconds(False), seconds(True))


def main():
    with tempfile.TemporaryDirectory() as home, Lab(Path(home)) as lab:
        started = time.perf_counter()
        card = lab.run(Describe(source=CATALOGUE["purchase100-sim"].source))
        experiment = Experiment(data=card, settings=Settings(recipe="classic", epochs=100, design="disjoint"))
        leakage = lab.run(FullAttack(experiment=experiment, shadows=SHADOWS, attacks=("kmeans", "shokri")))
        ours = time.perf_counter() - started
    print(f"Epsilon Lab: {ours:.0f} s; Shokri's advantage {leakage.attacks['shokri'].advantage.value:.3f}")

    step = TimeStep(architecture=experiment.architecture)
    peer_step = min(time_peer(peer, step).fastest_seconds for peer in configured_peers())
    training_steps = (SHADOWS + 2) * experiment.schedule.steps
    attack_steps = SHADOWS * 2 * experiment.recipe.train_size * ATTACK_EPOCHS * REPLICATES // ATTACK_BATCH
    attack_step, cores = keras_attack_step(), default_workers()
    theirs = (training_steps * peer_step + attack_steps * attack_step) / cores
    print(f"Peer: {training_steps:,} training steps of {1000 * peer_step:.2f} ms")
    print(f"and {attack_steps:,} attack-model steps of {1000 * attack_step:.3f} ms,")
    print(f"on {cores} cores: {theirs:.0f} s, {theirs / ours:.1f}x ours")


if __name__ == "__main__":
    if not configured_peers():
        raise SystemExit(__doc__)
    main()
