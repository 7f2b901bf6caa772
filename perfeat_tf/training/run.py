"""A whole training run, as `perfeat train` performs it."""

import importlib.util
import logging
import math
import threading
from contextlib import ExitStack

import keras
import numpy as np

from perfeat_tf.checks import require_whole
from perfeat_tf.collection import Collection
from perfeat_tf.errors import PerfeatError
from perfeat_tf.io.files import PathLike
from perfeat_tf.models import Generator
from perfeat_tf.training import callbacks
from perfeat_tf.training.data import Pairs
from perfeat_tf.training.hardware import Hardware, find_hardware
from perfeat_tf.training.held_out import hold_out
from perfeat_tf.training.lock import locked
from perfeat_tf.training.loss_table import LossTable
from perfeat_tf.training.run_folder import Plan, RunFolder
from perfeat_tf.training.schedule import Schedule
from perfeat_tf.training.settings import Settings
from perfeat_tf.training.trainer import Trainer

log = logging.getLogger(__name__)
SAMPLE_COUNT = 3


def train(
    collection: Collection,
    out: PathLike,
    settings: Settings | None = None,
    *,
    save_every: int | None = None,
    replicas: int | None = None,
    precision: str = "auto",
    tensorboard: bool = False,
    stop: threading.Event | None = None,
) -> Trainer:
    """Train into a run folder, or resume the run that is there.

    Args:
        collection: The photos and paintings. A few are held out, and their loss is logged.
        out: The run folder.
        settings: What decides the result. A resumed run needs none.
        save_every: Steps between checkpoints; by default one is written every five minutes.
        replicas: Devices to mirror over; by default every GPU.
        precision: "auto", "float32" or "mixed_bfloat16".
        tensorboard: Whether to write the losses for TensorBoard too.
        stop: Setting this saves the run and ends it after the current step.

    Returns:
        The trainer, as it was last saved.

    Raises:
        PerfeatError: If the settings or data differ from the stored run's, another training is
            using the folder, no checkpoint can be read, or the loss stops being finite.

    Example:
        train(find_collection("data"), "run", Settings(init="fast", minutes=10))
    """
    collection.require_both()
    for name, count in {"save_every": save_every, "replicas": replicas}.items():
        if count is not None:
            require_whole(name, count, 1)
    if tensorboard and not importlib.util.find_spec("tensorboard"):
        raise PerfeatError("TensorBoard is not installed: install the [tensorboard] extra")
    folder, chosen = RunFolder(out), settings or Settings()
    stored = folder.stored_plan(chosen, collection)
    hardware = find_hardware(replicas)
    plan = stored or _new_plan(chosen, collection, hardware)
    _check_hardware(plan, hardware)

    with ExitStack() as stack:
        if hardware.chief:
            stack.enter_context(locked(folder.path))
            # Another training may have come and gone before the lock was taken.
            stored = folder.stored_plan(chosen, collection)
            plan = stored or plan
        trainer = _load_trainer(folder, plan, hardware, precision)
        schedule = Schedule(plan.settings.steps, plan.settings.minutes)
        schedule.catch_up(trainer)
        if schedule.progress >= 1:
            log.info("%s: already finished, at step %d", out, schedule.step)
            return trainer
        if schedule.step:
            log.info("%s: resuming from step %d", out, schedule.step)

        kept, held_out = hold_out(collection) if plan.holds_out else (collection, None)
        seed = plan.settings.seed or 0
        start = plan.first_batch + schedule.step
        pairs = Pairs(kept, plan.recipe, seed=seed, start=start, endless=True)
        samples = _samples(pairs)
        if hardware.chief:
            folder.remove_leftovers()
            if not stored:
                folder.create(plan, collection)

        def table(file_name: str, board_name: str) -> LossTable | None:
            if not hardware.chief:
                return None
            names = ["loss", *plan.recipe.weights]
            board = folder.path / board_name if tensorboard else None
            opened = LossTable(folder.path / file_name, names, schedule.step, board)
            stack.callback(opened.close)
            return opened

        reader = callbacks.LossReader(schedule, table("losses.csv", "tensorboard"))
        in_order = [schedule, callbacks.StopOnEvent(stop or threading.Event()), reader]
        validator = None
        if held_out:
            validation = table("validation.csv", "tensorboard/validation")
            validator = callbacks.Validator(schedule, _validation_pairs(held_out, plan), validation)
        if hardware.chief:
            in_order.append(
                callbacks.ProgressBar(schedule, plan.recipe.batch_size, reader, validator)
            )
            in_order.append(callbacks.Saver(folder, schedule, save_every, samples))
        if validator:
            in_order.append(validator)
        listed = callbacks.CallbacksWithDeviceLogs(in_order, add_history=True, model=trainer)
        trainer.fit(pairs, shuffle=False, verbose=0, callbacks=listed)

    if validator and validator.loss is not None:
        log.info("%s: the loss on held-out pairs is %.4g", out, validator.loss)
    state = "finished" if schedule.progress >= 1 else "stopped; the same command resumes it"
    log.info("%s: saved at step %d, %s", out, schedule.step, state)
    return trainer


def _new_plan(chosen: Settings, collection: Collection, hardware: Hardware) -> Plan:
    start = Generator.from_preset(chosen.init).network if chosen.init else None
    return Plan(*chosen.resolve(hardware.gpu, len(collection.photos), start))


def _check_hardware(plan: Plan, hardware: Hardware) -> None:
    size = plan.recipe.batch_size
    if size % hardware.replicas:
        raise PerfeatError(f"batch size {size} does not divide among {hardware.replicas} replicas")
    if plan.settings.minutes and hardware.workers > 1:
        raise PerfeatError("workers' clocks would disagree on --minutes; give --steps")


def _load_trainer(folder: RunFolder, plan: Plan, hardware: Hardware, precision: str) -> Trainer:
    """A compiled trainer with the run's last checkpoint, or else with its first weights."""
    keras.utils.set_random_seed(plan.settings.seed)
    with hardware.scope(precision):
        trainer = Trainer(plan.recipe)
        trainer.compile()
    if folder.checkpoints():
        folder.restore(trainer)
    elif plan.settings.init:
        trainer.warm_start(plan.settings.init)
    return trainer


def _validation_pairs(held_out: Collection, plan: Plan) -> Pairs:
    """As many pairs as the larger of the two kinds has pictures, in whole batches."""
    count = max(len(held_out.photos), sum(map(len, held_out.paintings.values())))
    return Pairs(held_out, plan.recipe, math.ceil(count / plan.recipe.batch_size), workers=1)


def _samples(pairs: Pairs) -> list[np.ndarray]:
    """The run's first photos and paintings, the same after every resume."""
    batches = [pairs[step - pairs.start][0] for step in range(SAMPLE_COUNT)]
    return [
        np.concatenate([batch[key] for batch in batches])[:SAMPLE_COUNT]
        for key in ("photo", "painting")
    ]
