"""Ends a run after some steps or minutes, and lowers the learning rates on the way."""

import time
from typing import Any

import keras

from perfeat_tf.errors import PerfeatError

FINAL_RATE = 0.03
# Writing a rate makes JAX copy its state back into Keras, so that is not done on every step.
RATE_INTERVAL = 10


def rate_factor(progress: float) -> float:
    """1 over the first half of a run, then falling linearly."""
    return 1 - (1 - FINAL_RATE) * min(1.0, max(0.0, 2 * progress - 1))


class Schedule(keras.callbacks.Callback):
    """Stops `fit` at `steps` or after `minutes` of training, whichever comes first.

    Attributes:
        step, seconds: How far the run has come. The first step of each `fit` is mostly
            compilation, and its time is not counted.
    """

    def __init__(self, steps: int | None = None, minutes: float | None = None) -> None:
        super().__init__()
        if not steps and not minutes:
            raise PerfeatError("a schedule needs steps or minutes")
        self.steps, self.minutes = steps, minutes
        self.step, self.seconds = 0, 0.0

    @property
    def progress(self) -> float:
        by_steps = self.step / self.steps if self.steps else 0.0
        return min(1.0, max(by_steps, self.seconds / 60 / self.minutes if self.minutes else 0.0))

    def on_train_begin(self, logs: Any = None) -> None:
        self.clock: float | None = None
        self.decay = self.model.recipe.decay

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        now = time.monotonic()
        self.seconds += now - (self.clock or now)
        self.clock = now
        self.step += 1
        if self.decay and self.step % RATE_INTERVAL == 0:
            self._set_rates()
        if self.progress >= 1:
            self.model.stop_training = True

    def _set_rates(self) -> None:
        model = self.model
        # MultiOptimizer lists the discriminator's before its default, the generator's.
        optimizers = getattr(model.optimizer, "optimizers", [model.optimizer])[::-1]
        for optimizer, rate in zip(optimizers, model.recipe.learning_rate, strict=False):
            optimizer.learning_rate = rate * rate_factor(self.progress)
