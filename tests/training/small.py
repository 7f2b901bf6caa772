"""Small trainers and batches. Tracing a step takes most of a test's time, so terms are few."""

import keras
import numpy as np
from PIL import Image

from perfeat_tf.presets.bundle import bundled
from perfeat_tf.training import Trainer
from perfeat_tf.training.objectives import Objective
from perfeat_tf.training.recipes import PRESETS

SIZES = {"width": 0.04, "crop_size": 64, "image_size": 72, "batch_size": 4}


def only(*terms, preset="fast"):
    """The `weights` that remove every other term."""
    return {term: 0 for term in PRESETS[preset].weights if term not in terms}


def encoder_trainer(**changes):
    """The cheapest trainer to trace: one term, which moves the encoder."""
    objectives = (Objective(("encoder",), {"metric": 1}),)
    return Trainer.from_preset("fast", objectives=objectives, **SIZES | changes)


def pictures(kind, count, width=80, height=72):
    """`count` different bundled "photos" or "styles", as uint8 [count, height, width, 3]."""
    paths, made = list(bundled(kind).values()), []
    for n in range(count):
        with Image.open(paths[n % len(paths)]) as image:
            turned = image.convert("RGB").rotate(90 * (n // len(paths)))
            made.append(np.asarray(turned.resize((width, height))))
    return np.stack(made)


def values(variables):
    return [np.array(variable.numpy()) for variable in variables]


def flat(variables):
    return np.concatenate([x.ravel() for x in values(variables)])


class StepLogs(keras.callbacks.Callback):
    def __init__(self):
        super().__init__()
        self.logs = []

    def on_train_batch_end(self, batch, logs):
        self.logs.append(logs)
