"""Run as a script: one `fit` step in a process of its own, saving how the weights moved."""

import os
import sys

if os.environ.get("KERAS_BACKEND") == "jax":
    sys.modules["tensorflow"] = sys.modules["ai_edge_litert"] = None  # As if not installed.

import keras
import numpy as np

from perfeat_tf.training import Pairs, Trainer, find_collection
from perfeat_tf.training.hardware import find_hardware

data, out, replicas = sys.argv[1:]
hardware = find_hardware(int(replicas))
with hardware.scope("float32"):
    trainer = Trainer.from_preset(
        "fast", width=0.125, batch_size=4, crop_size=64, image_size=72, clip_norm=1.0
    )
    random = np.random.default_rng(0)
    for weight in trainer.trainable_variables:
        scale = np.sqrt(1 / np.prod(weight.shape[:-1])) if len(weight.shape) > 1 else 0.1
        weight.assign(random.normal(0, scale, weight.shape).astype("float32"))
    trainer.average.set_weights(trainer.generator.get_weights())
    # Unlike Adam's or Muon's, this update shows the size of the gradient.
    trainer.compile(keras.optimizers.SGD(1.0))
before = [weight.numpy().copy() for weight in trainer.trainable_variables]
trainer.fit(Pairs(find_collection(data), trainer.recipe, steps=1), verbose=0)
moves = [
    weight.numpy() - old for weight, old in zip(trainer.trainable_variables, before, strict=True)
]
if hardware.chief:
    average = trainer.average.weights[0].numpy()
    np.savez(
        out,
        moves=np.concatenate([x.ravel() for x in moves]),
        average=average,
        replicas=hardware.replicas,
    )
