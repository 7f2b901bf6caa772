"""Ends a run after some steps or minutes, and lowers the learning rates on the way."""

import logging
import time
from dataclasses import dataclass
from typing import Any

import keras

from perfeat_tf.checks import require_positive
from perfeat_tf.errors import PerfeatError
from perfeat_tf.training.optimizers import inner_optimizers

log = logging.getLogger(__name__)
FINAL_RATE = 0.03
# Writing a rate makes JAX copy its state back into Keras, so that is not done on every step.
RATE_INTERVAL = 10


def rate_factor(progress: float) -> float:
    """1 over the first half of a run, then falling linearly."""
    return 1 - (1 - FINAL_RATE) * min(1.0, max(0.0, 2 * progress - 1))


@dataclass
class ScheduleState:
    """What a schedule needs besides the optimizer's step count. It is saved with the trainer.

    Attributes:
        first_step: The optimizer's step count at which the schedule began.
        seconds: The time trained since then.
        rate_factor: What the optimizers' own rates have been multiplied by.
    """

    first_step: int = 0
    seconds: float = 0.0
    rate_factor: float = 1.0


class Schedule(keras.callbacks.Callback):
    """Stops `Trainer.fit` at `steps` or after `minutes` of training, whichever comes first.

    If the recipe has `decay`, each optimizer's own rate falls to 3% over the second half. A rate
    that is a Keras schedule is left alone. Steps are the optimizer's count, so a trainer that is
    restored by `BackupAndRestore` or from a `.keras` file goes on where it was. One that is
    already past the end begins the schedule anew, at its full rates.

    Args:
        steps: The optimizer's steps, over all epochs.
        minutes: The first step of each `fit` is mostly compilation, and is not counted.

    Attributes:
        step, seconds, progress: How far the run has come, the last from 0 to 1.

    Raises:
        PerfeatError: If neither is given, or one is not above 0.

    Example:
        trainer.fit(pairs, epochs=100, callbacks=[Schedule(steps=2000)])
    """

    def __init__(self, steps: int | None = None, minutes: float | None = None) -> None:
        super().__init__()
        if not steps and not minutes:
            raise PerfeatError("a schedule needs steps or minutes")
        for name, value in {"steps": steps, "minutes": minutes}.items():
            if value:
                require_positive(name, value)
        self.steps, self.minutes = steps, minutes
        self.step, self.state = 0, ScheduleState()
        self.clock: float | None = None

    @property
    def seconds(self) -> float:
        return self.state.seconds

    @property
    def progress(self) -> float:
        return self._progress_at(self.step)

    def _progress_at(self, step: int) -> float:
        by_steps = step / self.steps if self.steps else 0.0
        by_time = self.seconds / 60 / self.minutes if self.minutes else 0.0
        return min(1.0, max(by_steps, by_time))

    def catch_up(self, trainer: keras.Model) -> None:
        """Take `step` and `seconds` from a compiled trainer."""
        self.state = trainer.schedule_state
        self.step = (
            int(keras.ops.convert_to_numpy(trainer.optimizer.iterations)) - self.state.first_step
        )

    def restart_clock(self) -> None:
        """Leave the time since the last step out of `seconds`."""
        self.clock = time.monotonic()

    def on_train_begin(self, logs: Any = None) -> None:
        self.clock = None
        self.decay = self.model.recipe.decay
        self.batches_per_step = self.model.optimizer.gradient_accumulation_steps or 1

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        # Not on_train_begin, in which a later callback may still restore the trainer.
        self.catch_up(self.model)
        if self.progress >= 1:
            log.warning("the schedule had ended after %d steps, so it begins anew", self.step)
            self.state.first_step += self.step
            self.step, self.state.seconds = 0, 0.0
        self.step_before_epoch = self.step
        self._scale_rates()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        now = time.monotonic()
        self.state.seconds += now - (self.clock or now)
        self.clock = now
        previous = self.step
        self.step = self.step_before_epoch + (batch + 1) // self.batches_per_step
        if self.step // RATE_INTERVAL > previous // RATE_INTERVAL:
            self._scale_rates()
        if self.progress >= 1:
            self.model.stop_training = True

    def _scale_rates(self) -> None:
        factor = rate_factor(self._progress_at(self.step - self.step % RATE_INTERVAL))
        if not self.decay or factor == self.state.rate_factor:
            return
        for optimizer in inner_optimizers(self.model.optimizer):
            rate = optimizer.learning_rate
            if isinstance(rate, keras.Variable):
                optimizer.learning_rate = float(rate.numpy()) * factor / self.state.rate_factor
        self.state.rate_factor = factor
