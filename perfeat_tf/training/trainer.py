"""The Keras model that `fit` trains."""

import logging
from collections.abc import Callable
from dataclasses import asdict, astuple, replace
from typing import Any

import keras
import numpy as np
from keras import ops

from perfeat_tf.checks import require, require_whole
from perfeat_tf.errors import PerfeatError
from perfeat_tf.io import archive
from perfeat_tf.io.files import PathLike
from perfeat_tf.layers import seeded
from perfeat_tf.layers.base import Tensor, register
from perfeat_tf.models import Generator, StyleTransfer, storage
from perfeat_tf.models.discriminators import DISCRIMINATORS
from perfeat_tf.models.generator import DECODERS
from perfeat_tf.presets.bundle import COMPANIONS_FILE, MODEL_FILE, find_model
from perfeat_tf.training import optimizers
from perfeat_tf.training.batches import as_batch
from perfeat_tf.training.crops import cut_crops
from perfeat_tf.training.data import Pairs
from perfeat_tf.training.feeding import Feeder, fill_before_splitting
from perfeat_tf.training.forward import Forward, Networks
from perfeat_tf.training.recipes import Recipe
from perfeat_tf.training.replicas import Replicas
from perfeat_tf.training.schedule import ScheduleState
from perfeat_tf.training.terms import Logs, Losses, compute_losses

ON_JAX = keras.backend.backend() == "jax"
if ON_JAX:
    from perfeat_tf.training import jax_steps
else:
    from perfeat_tf.training import tensorflow_steps

log = logging.getLogger(__name__)


@register
class Trainer(keras.Model):
    """A generator with everything that trains it.

    `fit` and `evaluate` take batches of `(photos, paintings)`: [N, H, W, 3], from 0 to 255, uint8
    or float, and no smaller than the recipe's crop size. Painter labels [N] may come third. They
    also take `Pairs`, or dicts of crops like those that it yields.

    Args:
        recipe: The networks, losses and optimizers.
        seed: With the step count, decides the crops and the noise for whole pictures.

    Attributes:
        generator: The weights being trained.
        average: Their moving average, which is the model to use and what `evaluate` scores.

    Raises:
        PerfeatError: From `fit` and `evaluate`, if a batch has another structure or range.

    Example:
        trainer = Trainer.from_preset("fast", crop_size=128)
        trainer.compile()
        trainer.fit(tf.data.Dataset.zip(photos, paintings), validation_data=held_out, epochs=3)
        image = trainer.style_transfer()((photo_batch, painting_batch))
        trainer.save_model("my_model")
    """

    def __init__(self, recipe: Recipe, seed: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require(isinstance(recipe, Recipe), "recipe", "a Recipe (see from_preset)", recipe)
        require_whole("seed", seed, 0)
        self.recipe, self.seed = recipe, seed
        network = recipe.network
        self.generator = Generator(network, name="generator")
        self.average = Generator(network, name="average")
        self.average.trainable = False
        self.average.set_weights(self.generator.get_weights())
        self.discriminator = DISCRIMINATORS[recipe.discriminator](network, name="discriminator")
        blank, seeds = ops.zeros((1, 32, 32, 3)), ops.zeros((1,), "int32")
        features = self.discriminator(blank, seeds)
        with keras.name_scope(self.discriminator.name):
            self.discriminator.logits(features, self.discriminator.condition(features))
        self.auxiliary: Any = None
        if recipe.has_auxiliary:
            self.auxiliary = DECODERS[network.architecture](network, name="auxiliary")
            codes = self.generator.encoder(blank)
            self._networks(self.generator).rebuild(codes, codes, seeds)
        # A variable, so that runs which differ only in these can share JAX's compilation cache.
        initial = keras.initializers.Constant(list(map(float, recipe.weights.values())))
        self.term_weights = self.add_weight(
            (len(recipe.weights),), initial, trainable=False, autocast=False, name="term_weights"
        )
        self.epoch_means = [keras.metrics.Mean(name=name) for name in ("loss", *recipe.weights)]
        self.schedule_state = ScheduleState()
        # The method and not the model, which Keras would track and store the weights of again.
        self._paint = StyleTransfer(self.average).call
        self.built = True

    @classmethod
    def from_preset(
        cls, preset: str | None = None, init: PathLike | None = None, seed: int = 0, **changes: Any
    ) -> "Trainer":
        """Build from a preset, with new weights or with a model's.

        Args:
            preset: "fast" or "paper". By default that of `init`, or else "fast".
            init: "fast", a run folder or a model file. Its whole network is adopted.
            seed: See `Trainer`.
            changes: Arguments of `Recipe.from_preset`.

        Raises:
            PerfeatError: If a change is invalid, or gives another network than `init` has.
        """
        if init is None:
            return cls(Recipe.for_network(None, preset, **changes), seed)
        source = Generator.from_preset(init)
        trainer = cls(Recipe.for_network(source.network, preset, **changes), seed)
        trainer._take_weights(source, init)
        return trainer

    @property
    def companions(self) -> dict[str, keras.Layer]:
        """The parts that only training needs."""
        parts = {"auxiliary": self.auxiliary, "discriminator": self.discriminator}
        return {name: part for name, part in parts.items() if part is not None}

    def warm_start(self, model: PathLike) -> None:
        """Take the weights of a model, and those of its companions if it has any.

        Args:
            model: "fast", a run folder or a model file.

        Raises:
            PerfeatError: If the model cannot be read, or its network is not the recipe's.
        """
        self._take_weights(Generator.from_preset(model), model)

    def _take_weights(self, source: Generator, model: PathLike) -> None:
        # The draft's shares decide how a model is used, and nothing about its weights.
        ours = self.recipe.network
        theirs = replace(
            source.network, draft_colour=ours.draft_colour, draft_detail=ours.draft_detail
        )
        if theirs != ours:
            raise PerfeatError(
                f"{model}: its network {asdict(source.network)} is not the recipe's "
                f"{asdict(self.recipe.network)}"
            )
        self.generator.set_weights(source.get_weights())
        self.average.set_weights(source.get_weights())
        model_file = find_model(model)
        path = model_file.with_name(COMPANIONS_FILE)
        found = model_file.name == MODEL_FILE and path.exists()
        arrays = archive.read(path, "model")[1] if found else {}
        for name, part in self.companions.items():
            if any(key.startswith(name) for key in arrays):
                storage.assign(storage.named_variables({name: part}), arrays, path)
            else:
                log.warning("%s comes with no %s, so that starts untrained", model, name)

    def save_model(self, folder: PathLike, dtype: str = "float32") -> None:
        """Write the averaged generator, for `Stylizer` and `--model`, and its companions.

        Args:
            folder: Gets `model.npz` and `companions.npz`.
            dtype: "float16" halves the files.

        Raises:
            PerfeatError: If the folder cannot be written.
        """
        companions = storage.weights_of(self.companions, dtype)
        archive.write(f"{folder}/{COMPANIONS_FILE}", "model", {}, companions)
        storage.save_generator(self.average, f"{folder}/{MODEL_FILE}", dtype)

    def style_transfer(self, **arguments: Any) -> StyleTransfer:
        """A model that paints, with a float32 copy of the averaged weights as they are now.

        Args:
            arguments: Those of `StyleTransfer`, such as `quality`.
        """
        generator = Generator(self.recipe.network, name="generator", dtype="float32")
        generator.set_weights(self.average.get_weights())
        return StyleTransfer(generator, **arguments)

    def compile(self, optimizer: keras.Optimizer | str | None = None, **kwargs: Any) -> None:
        """Choose the optimizer. The recipe gives the losses.

        Args:
            optimizer: Any Keras optimizer; by default the recipe's.
            kwargs: Arguments of `keras.Model.compile`, such as `jit_compile`.
        """
        if optimizer is None:
            optimizer = optimizers.recipe_optimizer(self.recipe)
        if optimizer is not getattr(self, "optimizer", None):
            self.schedule_state = ScheduleState()
        super().compile(optimizer, **{"auto_scale_loss": False, **kwargs})
        if not self.optimizer.built:
            self.optimizer.build(self.trainable_variables)
        optimizers.skip_sum_over_replicas(self.optimizer)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Keras restores a `.keras` file's optimizers only if this is defined beside `compile`."""
        self.compile(**keras.saving.deserialize_keras_object(config))

    def call(self, images: tuple[Tensor, Tensor]) -> Tensor:
        """Paint as a `StyleTransfer` does, with the current averaged weights."""
        return self._paint(images[:2] if isinstance(images, tuple | list) else images)

    def predict_step(self, *arguments: Any) -> Any:
        """Paint a batch of `(photos, paintings)`, which Keras would take for inputs and targets."""
        *state, data = arguments
        is_pair = isinstance(data, tuple | list) and len(data) > 1
        return super().predict_step(*state, (data,) if is_pair else data)

    def fit(self, x: Any = None, *args: Any, **kwargs: Any) -> keras.callbacks.History:
        """`keras.Model.fit`. A step's logs are its own losses, and an epoch's are their means."""
        if "validation_data" in kwargs:
            kwargs["validation_data"] = self._for_evaluation(kwargs["validation_data"])
        return super().fit(self._for_replicas(x), *args, **kwargs)

    def evaluate(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        """`keras.Model.evaluate`: the mean losses of `average`, the same for the same batches."""
        return super().evaluate(self._for_evaluation(x), *args, **kwargs)

    def _for_evaluation(self, data: Any) -> Any:
        return data.frozen() if isinstance(data, Pairs) else self._for_replicas(data)

    def _for_replicas(self, data: Any) -> Any:
        if ON_JAX:
            return data
        return fill_before_splitting(data, self.recipe, self.distribute_strategy)

    @property
    def metrics(self) -> list[keras.Metric]:
        return list(self.epoch_means)

    def train_step(self, *arguments: Any) -> Any:
        """Update on one batch. Takes `(data)` on TensorFlow and `(state, data)` on JAX."""
        return self._run_step(self._learn, arguments, self.optimizer.variables)

    def test_step(self, *arguments: Any) -> Any:
        """Score one batch, and move no weight. The arguments are those of `train_step`."""
        return self._run_step(self._score, arguments)

    def _run_step(self, step: Callable[[Any], Logs], arguments: tuple, *also_changes: list) -> Any:
        if not ON_JAX:
            return step(*arguments)
        state, data = arguments
        weights = [self.trainable_variables, self.non_trainable_variables]
        groups = [*weights, *also_changes, self.metrics_variables]
        return jax_steps.run_stateless(lambda: step(data), groups, state)

    def _learn(self, data: Any) -> Logs:
        replicas = Replicas.current()
        step = ops.cast(self.optimizer.iterations, "int32")
        crops = self._crops(data, step, replicas)

        def compute() -> Losses:
            return self._losses_on(self.generator, crops, replicas)

        variables = self.variables_by_objective()
        if ON_JAX:
            gradients, logs = jax_steps.gradients(compute, variables, self.variables)
        else:
            gradients, logs = tensorflow_steps.gradients(compute, variables)
        gradients, logs = replicas.mean((gradients, logs))
        combined = optimizers.combined_gradients(
            gradients, variables, self.trainable_variables, self.recipe.clip_norm
        )
        # An optimizer with a loss scale divides by it.
        self.optimizer.apply(
            list(map(self.optimizer.scale_loss, combined)), self.trainable_variables
        )
        self._move_average(ops.cast(step, "float32"))
        return self._record(logs)

    def _score(self, data: Any) -> Logs:
        replicas = Replicas.current()
        losses = self._losses_on(self.average, self._crops(data, 0, replicas), replicas)
        return self._record(replicas.mean(losses.logs))

    def _crops(self, data: Any, step: Tensor, replicas: Replicas) -> dict[str, Tensor]:
        batch = {key: ops.convert_to_tensor(x) for key, x in as_batch(data, self.recipe).items()}
        if "seed" in batch:
            return batch | {key: ops.cast(batch[key], "int32") for key in ("seed", "step_seed")}
        step_seed = seeded.fork(ops.convert_to_tensor(step, "int32"), f"run {self.seed}")
        return dict(cut_crops(batch, self.recipe, step_seed, replicas))

    def _networks(self, generator: Generator) -> Networks:
        return Networks(generator, self.discriminator, self.auxiliary)

    def _losses_on(
        self, generator: Generator, crops: dict[str, Tensor], replicas: Replicas
    ) -> Losses:
        forward = Forward(self.recipe, self._networks(generator), crops, replicas)
        return compute_losses(forward, ops.convert_to_tensor(self.term_weights))

    def _record(self, logs: Logs) -> Logs:
        for mean in self.epoch_means:
            mean.update_state(logs[mean.name])
        return logs

    def _move_average(self, step: Tensor) -> None:
        # A low momentum at first lets the average forget the untrained weights.
        momentum = ops.minimum(self.recipe.average, (1 + step) / (10 + step))
        share = 1 - momentum
        for mean, weight in zip(self.average.weights, self.generator.weights, strict=True):
            mean.assign(momentum * mean + share * weight)

    def variables_by_objective(self) -> list[list[keras.Variable]]:
        """For each of the recipe's objectives, the variables that it moves."""
        parts = self.generator.parts | self.companions
        return [
            [variable for part in objective.trains for variable in parts[part].trainable_variables]
            for objective in self.recipe.objectives
        ]

    def make_train_function(self, force: bool = False) -> None:
        if self.train_function is None or force:
            super().make_train_function(force)
            self.train_function: Any = self._fed(self.train_step, self.train_function, True)

    def make_test_function(self, force: bool = False) -> None:
        if self.test_function is None or force:
            super().make_test_function(force)
            self.test_function: Any = self._fed(self.test_step, self.test_function, False)

    def _fed(self, step: Callable, keras_function: Callable, training: bool) -> Callable:
        """A function that runs `step` on batches which a `Feeder` has checked and filled."""
        if ON_JAX:
            feeder = Feeder(self.recipe, training=training)
            return jax_steps.step_function(self, keras_function, feeder)
        feeder = Feeder(self.recipe, self.distribute_strategy, training)
        return tensorflow_steps.step_function(self, step, feeder)

    def _maybe_symbolic_build(self, *args: Any, **kwargs: Any) -> None:
        """Everything is built already, and Keras's attempt fails with several workers."""

    def save_own_variables(self, store: Any) -> None:
        super().save_own_variables(store)
        store["schedule"] = np.array(astuple(self.schedule_state), "float64")

    def load_own_variables(self, store: Any) -> None:
        entries = {key: store[key] for key in list(store.keys())}
        self.schedule_state = ScheduleState()
        if "schedule" in entries:  # Release 0.1.0 stores none.
            first_step, seconds, factor = np.asarray(entries.pop("schedule")).tolist()
            self.schedule_state = ScheduleState(int(first_step), seconds, factor)
        super().load_own_variables(entries)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "recipe": self.recipe.to_dict(), "seed": self.seed}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Trainer":
        return cls(Recipe.from_dict(config["recipe"]), config.get("seed", 0), name=config["name"])
