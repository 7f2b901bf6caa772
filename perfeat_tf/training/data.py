"""Batches of photo and painting crops. A step's batch depends on the seed and the step alone."""

import copy
import functools
import logging
import math
from pathlib import Path

import keras
import numpy as np
from PIL import Image

from perfeat_tf.checks import require_whole
from perfeat_tf.collection import Collection
from perfeat_tf.errors import PerfeatError
from perfeat_tf.io import images
from perfeat_tf.runtime.processor import core_count
from perfeat_tf.training.recipes import Recipe

log = logging.getLogger(__name__)
# Longer pictures are cut to this ratio around their middle.
LONGEST_ASPECT = 3


class Pairs(keras.utils.PyDataset):
    """Feeds `Trainer.fit`. Photos, painters and each painter's works are visited in shuffled turns.

    Each item is `(batch,)`, a dict of uint8 crops [N, S, S, 3] and int32 seeds [N]; see `batches`.
    Each epoch goes on from the step at which the last one ended.

    Args:
        collection: The files, from `find_collection`.
        recipe: Gives the batch, crop and image sizes, and what shares a style.
        steps: The length of a Keras epoch; by default one visit of every photo.
        seed: Decides the order, the crops and the noise.
        start: The step to begin at, when resuming.
        cache_bytes: Decoded images are kept up to this size; the rest are read again each time.
        workers: Threads that prepare batches; by default one for each core, up to 16.
        endless: Whether to make one epoch that only a callback ends. Give `fit` `shuffle=False`.

    Raises:
        PerfeatError: If photos or paintings are missing, or none of them can be decoded.

    Example:
        trainer.fit(Pairs(find_collection("data"), trainer.recipe, steps=500), epochs=4)
    """

    def __init__(
        self,
        collection: Collection,
        recipe: Recipe,
        steps: int | None = None,
        seed: int = 0,
        start: int = 0,
        cache_bytes: int = 3 << 30,
        workers: int | None = None,
        endless: bool = False,
    ) -> None:
        # Given one worker, Keras makes a list of every batch's index.
        workers = workers or min(16, max(2, core_count()))
        super().__init__(workers=workers, max_queue_size=2 * workers)
        collection.require_both()
        require_whole("seed", seed, 0)
        require_whole("start", start, 0)
        if steps is not None:
            require_whole("steps", steps, 1)
        self.recipe, self.seed, self.start = recipe, seed, start
        self.endless, self.advances, self.in_epoch = endless, True, False
        self.steps = steps or math.ceil(len(collection.photos) / recipe.batch_size)
        self.groups = [collection.photos, *collection.paintings.values()]
        self.cache_room = cache_bytes
        self.cache: dict[Path, np.ndarray] = {}
        self.damaged: dict[Path, PerfeatError] = {}
        self.order = functools.lru_cache(4 * len(self.groups) + 8)(self._order)

    def __len__(self) -> int:
        return self.steps

    @property
    def num_batches(self) -> int | None:
        return None if self.endless else self.steps

    def __getitem__(self, index: int) -> tuple[dict[str, np.ndarray]]:
        step, size = self.start + index, self.recipe.batch_size
        random = np.random.default_rng([self.seed, step])
        examples = [self._example(n, random) for n in range(step * size, (step + 1) * size)]
        batch = {key: np.stack([example[key] for example in examples]) for key in examples[0]}
        batch["seed"] = random.integers(1 << 31, size=size, dtype=np.int32)
        batch["step_seed"] = np.full(size, random.integers(1 << 31), np.int32)
        return (batch,)

    def on_epoch_begin(self) -> None:
        self.in_epoch = True

    def on_epoch_end(self) -> None:
        # `fit` also calls this before the first epoch.
        if self.in_epoch and self.advances:
            self.start += self.steps
        self.in_epoch = False

    def frozen(self) -> "Pairs":
        """A copy that yields the same batches in every epoch, as validation needs."""
        frozen = copy.copy(self)
        frozen.advances = False
        return frozen

    def _order(self, group: int, turn: int, length: int) -> np.ndarray:
        return np.random.default_rng([self.seed, group, turn, length]).permutation(length)

    def _visit(self, group: int, visit: int, length: int) -> int:
        """Which of a group's `length` members its `visit`th visit goes to."""
        return int(self.order(group, visit // length, length)[visit % length])

    def _example(self, number: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        painters = len(self.groups) - 1
        painter = 1 + self._visit(len(self.groups), number, painters)
        photo = self._visit(0, number, len(self.groups[0]))
        work = self._visit(painter, number // painters, len(self.groups[painter]))

        def another(group: int, index: int) -> np.ndarray:
            return self._image(
                group, index + int(random.integers(1, max(2, len(self.groups[group]))))
            )

        chosen = {"photo": self._image(0, photo), "painting": self._image(painter, work)}
        if self.recipe.style_class == "painting":
            chosen["painting2"] = chosen["painting"]
        else:
            chosen |= {"photo2": another(0, photo), "painting2": another(painter, work)}
        return {key: self._crop(pixels, random) for key, pixels in chosen.items()}

    def _crop(self, pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
        size = self.recipe.crop_size
        top, left = (random.integers(side - size + 1) for side in pixels.shape[:2])
        crop = pixels[top : top + size, left : left + size]
        # Reversing whole pixels is several times faster than reversing a strided byte array.
        return crop.view("V3")[:, ::-1].copy().view(np.uint8) if random.random() < 0.5 else crop

    def _image(self, group: int, index: int) -> np.ndarray:
        """The image at `index`, or the next one that decodes, if need be another painter's."""
        for files in self.groups[:1] if group == 0 else self.groups[group:] + self.groups[1:group]:
            for offset in range(len(files)):
                path = files[(index + offset) % len(files)]
                try:
                    if path not in self.damaged:
                        return self.cache[path] if path in self.cache else self._decode(path)
                except PerfeatError as error:
                    if self.damaged.setdefault(path, error) is error:
                        log.warning("skipped %s", error)
        raise PerfeatError(f"none of the {'paintings' if group else 'photos'} can be decoded")

    def _decode(self, path: Path) -> np.ndarray:
        side = max(self.recipe.image_size, self.recipe.crop_size)
        image = images.visible_part(images.load(path, side), str(path))
        width, height = (min(length, LONGEST_ASPECT * min(image.size)) for length in image.size)
        left, top = (image.width - width) // 2, (image.height - height) // 2
        size = round(side * width / min(image.size)), round(side * height / min(image.size))
        image = image.resize(
            size, Image.Resampling.LANCZOS, (left, top, left + width, top + height)
        )
        pixels = np.ascontiguousarray(images.opaque_pixels(image))
        if pixels.nbytes <= self.cache_room:
            self.cache_room -= pixels.nbytes
            self.cache[path] = pixels
        return pixels
