"""Time DP-SGD steps in TensorFlow Privacy or Opacus, and print a JSON line for each of the library's modes.

A peer's own Python runs this file, so it imports nothing from Epsilon Lab. Making batches and the first pass, which
compiles, are not timed: the peer is shown at its best.
"""

import argparse
import json
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

Pass = Callable[[], object]


def tf_privacy_pass(mode: str, x: Any, y: Any, shape: argparse.Namespace) -> Pass:
    import tensorflow as tf
    from tensorflow_privacy.privacy.fast_gradient_clipping import layer_registry
    from tensorflow_privacy.privacy.keras_models import dp_keras_model
    from tensorflow_privacy.privacy.optimizers import dp_optimizer_keras_vectorized as vectorized

    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    first = last = tf.keras.Input(x.shape[2:])
    for units, activation in ((shape.hidden, "tanh"), (shape.classes, None)):
        last = tf.keras.layers.Dense(units, activation)(last) if units else last
    model, optimiser, reduction = tf.keras.Model(first, last), "adam", "auto"
    if mode == "vectorized":
        optimiser, reduction = vectorized.VectorizedDPKerasAdamOptimizer(1.0, 1.0, shape.batch), "none"
    elif mode != "no-dp":
        registry = layer_registry.make_default_layer_registry()
        model = dp_keras_model.DPModel(1.0, 1.0, use_xla=False, layer_registry=registry, inputs=first, outputs=last)
    loss = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction=reduction)
    model.compile(optimiser, loss, steps_per_execution=len(x), jit_compile=mode == "fast-clipping-xla")
    batches = tf.data.Dataset.from_tensor_slices((x, y[..., None].astype(np.int32))).cache()
    return lambda: model.fit(batches, verbose=0)


def opacus_pass(mode: str, x: Any, y: Any, shape: argparse.Namespace) -> Pass:
    import opacus
    import torch

    torch.set_num_threads(1)
    model = torch.nn.Sequential(torch.nn.Linear(shape.features, shape.hidden or shape.classes))
    if shape.hidden:
        model.extend([torch.nn.Tanh(), torch.nn.Linear(shape.hidden, shape.classes)])
    optimiser, loss = torch.optim.Adam(model.parameters()), torch.nn.CrossEntropyLoss()
    if mode != "no-dp":
        model, optimiser, *rest = opacus.PrivacyEngine().make_private(
            module=model,
            optimizer=optimiser,
            criterion=loss,
            data_loader=torch.utils.data.DataLoader([(torch.zeros(1),)] * y.size, shape.batch),
            noise_multiplier=1.0,
            max_grad_norm=1.0,
            grad_sample_mode=mode,
        )
        loss = rest[0] if mode == "ghost" else loss

    def one_pass() -> None:
        for features, labels in zip(torch.as_tensor(x), torch.as_tensor(y), strict=True):
            loss(model(features), labels).backward()
            optimiser.step()
            optimiser.zero_grad()

    return one_pass


PEERS = {
    "tf-privacy": (tf_privacy_pass, ["no-dp", "vectorized", "fast-clipping", "fast-clipping-xla"]),
    "opacus": (opacus_pass, ["no-dp", "hooks", "ghost"]),
}
# These form every row's gradient, take a hundred times as long and are never the fastest.
PER_EXAMPLE_MODES = ("vectorized", "hooks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    for option in ("rows", "features", "hidden", "classes", "batch"):
        parser.add_argument(f"--{option}", type=int, required=True)
    shape = parser.parse_args()
    make_pass, modes = PEERS[shape.peer]
    rng = np.random.default_rng(0)
    for mode in modes:
        steps = shape.rows // shape.batch
        if mode in PER_EXAMPLE_MODES:
            steps = max(steps // 10, 1)
        x = rng.random((steps, shape.batch, shape.features), np.float32)
        one_pass = make_pass(mode, x, rng.integers(shape.classes, size=x.shape[:2]), shape)
        seconds = min(timeit.repeat(one_pass, number=1, repeat=5)[1:])
        print(json.dumps({"mode": mode, "ms_per_step": 1000 * seconds / steps}), flush=True)


if __name__ == "__main__":
    main()
