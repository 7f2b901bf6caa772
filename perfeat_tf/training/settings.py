"""A run's settings: what the user chose, and the defaults that suit the hardware."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

from perfeat_tf.checks import require, require_choice, require_positive, require_whole
from perfeat_tf.presets.network import Network
from perfeat_tf.training.recipes import ABLATIONS, PRESETS, Recipe

SCRATCH_STEPS = 100_000
WARM_START_STEPS = 2_000


@dataclass(frozen=True)
class Settings:
    """The flags of `perfeat train` that decide its result. None means not chosen.

    Attributes:
        preset, ablation, width, weights: As in `Recipe.from_preset`.
        init: A model to start from: "fast", a run folder or a model file.
        steps, minutes: The run ends at whichever comes first.
        batch_size, crop_size, image_size: As in `Recipe`.
        learning_rate: The generator's. The discriminator's keeps the recipe's ratio to it.
        seed: Decides the first weights and the order of the data.

    Raises:
        PerfeatError: If a value has the wrong type or range.

    Example:
        Settings(init="fast", minutes=10)
    """

    preset: str | None = None
    ablation: str | None = None
    width: float | None = None
    init: str | None = None
    steps: int | None = None
    minutes: float | None = None
    batch_size: int | None = None
    crop_size: int | None = None
    image_size: int | None = None
    learning_rate: float | None = None
    weights: dict[str, float] | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.init, os.PathLike):  # The settings are stored as JSON.
            object.__setattr__(self, "init", os.fspath(self.init))
        for name, value in vars(self).items():
            if value is None:
                continue
            if name in ("width", "steps", "minutes", "learning_rate"):
                require_positive(name, value)
            elif name in ("batch_size", "crop_size", "image_size"):
                require_whole(name, value, 1)
            elif name == "seed":
                require_whole(name, value, 0)
                require(value < 2**32, name, "below 2**32", value)
            elif name == "preset":
                require_choice(name, value, PRESETS)
            elif name == "ablation":
                require_choice(name, value, ABLATIONS)
            elif name == "init":
                require(isinstance(value, str), name, "a model's name or path", value)
            elif name == "weights":
                require(isinstance(value, Mapping), name, "a dict of numbers by term", value)

    def resolve(
        self, gpu: bool, photo_count: int, start: Network | None = None
    ) -> tuple["Settings", Recipe]:
        """Fill in every default.

        Args:
            gpu: Whether the run has a GPU.
            photo_count: How many photos there are, for a recipe that counts epochs.
            start: The network of the model that `init` names.

        Returns:
            The settings to store with the run, and its recipe.
        """
        preset = self.preset or (start or Network()).architecture
        changes = {"ablation": self.ablation, "width": self.width, "weights": self.weights}
        base = Recipe.for_network(start, preset, **changes)
        batch_size, crop_size = base.batch_size, base.crop_size
        if not gpu:
            batch_size = base.cpu_batch_size or batch_size
            crop_size = base.cpu_crop_size or crop_size
        batch_size = self.batch_size or batch_size
        rate = self.learning_rate or self._default_rate(base, batch_size)
        recipe = replace(
            base,
            batch_size=batch_size,
            crop_size=self.crop_size or crop_size,
            image_size=self.image_size or base.image_size,
            learning_rate=(rate, rate * base.learning_rate[1] / base.learning_rate[0]),
        )
        steps = None if self.minutes else self._default_steps(recipe, photo_count)
        resolved = replace(
            self,
            preset=preset,
            ablation=self.ablation or (None if recipe.network.separate else "no-sep"),
            width=recipe.network.width,
            steps=self.steps or steps,
            batch_size=batch_size,
            crop_size=recipe.crop_size,
            image_size=recipe.image_size,
            learning_rate=rate,
            seed=self.seed or 0,
        )
        return resolved, recipe

    def _default_rate(self, recipe: Recipe, batch_size: int) -> float:
        factor = recipe.warm_start_rate if self.init else 1.0
        if recipe.rate_follows_batch:
            factor *= min(1, math.sqrt(batch_size / recipe.batch_size))
        return recipe.learning_rate[0] * factor

    def _default_steps(self, recipe: Recipe, photo_count: int) -> int:
        if self.init:
            return WARM_START_STEPS
        if recipe.epochs:
            return math.ceil(recipe.epochs * photo_count / recipe.batch_size)
        return SCRATCH_STEPS
