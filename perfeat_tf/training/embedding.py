"""Trains a style embedding, as `perfeat train-embedding` does."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import tensorflow as tf
from keras import ops
from PIL import Image

from perfeat_tf.checks import require_whole
from perfeat_tf.collection import Collection
from perfeat_tf.errors import PerfeatError
from perfeat_tf.io import images
from perfeat_tf.io.files import PathLike
from perfeat_tf.models.style_embedding import CODE_SIZE, SIDE, StyleEmbedding
from perfeat_tf.runtime.embedding_file import save_embedding
from perfeat_tf.training.labelled import Labelled, labelled, read_each
from perfeat_tf.training.metric_head import learn_projection
from perfeat_tf.training.patch_filters import learn_filters, sample_patches

RANDOM_VIEWS = 3  # Of each picture, besides its central square.
SMALLEST_VIEW = 0.7  # As a share of the picture's short side.
DICTIONARY_PICTURES = 256


def train_embedding(
    collection: Collection, out: PathLike, seed: int = 0, progress: bool = False
) -> StyleEmbedding:
    """Learn codes that lie close for the works of one painter, and save them for `Embedder`.

    Args:
        collection: Each painter is a class, and the photos, if there are any, are one more.
        out: The file to write.
        seed: Decides the crops, the first weights and the batches.
        progress: Whether to show a progress bar.

    Returns:
        The Keras model that was saved.

    Raises:
        PerfeatError: If fewer than two classes have a readable picture, or `out` cannot be written.

    Example:
        train_embedding(find_collection(paintings="painters"), "embedding.npz")
    """
    require_whole("seed", seed, 0)
    items = labelled(collection)
    _require_two_classes(items)
    # Pictures are read in a thread of their own, so their crops have their own random numbers.
    random, crop_random = np.random.default_rng(seed).spawn(2)
    shuffled = [items[n] for n in random.permutation(len(items))]
    pictures = read_each(shuffled, lambda path: _views(path, crop_random), progress)

    first = list(itertools.islice(pictures, DICTIONARY_PICTURES))
    if not first:
        raise PerfeatError("none of the pictures can be decoded")
    model = StyleEmbedding()
    _learn_dictionaries(model, [views[0] for _, views in first], random)

    describe = tf.function(model.statistics, autograph=False)
    kept, statistics = [], []
    for item, views in itertools.chain(first, pictures):
        kept.append(item)
        statistics.append(describe(views).numpy())
    _require_two_classes(kept)
    labels = np.repeat([item.label for item in kept], 1 + RANDOM_VIEWS)
    weights = learn_projection(np.concatenate(statistics), labels, CODE_SIZE, random)
    model.projection.set_weights(weights)
    save_embedding(model, out, seen=[item.path for item in kept])
    return model


def _require_two_classes(items: Iterable[Labelled]) -> None:
    classes = {item.label for item in items}
    if len(classes) < 2:
        raise PerfeatError(
            f"an embedding needs readable pictures in two classes, not {len(classes)}: give a "
            "folder for each painter, or photos too"
        )


def _views(path: Path, random: np.random.Generator) -> np.ndarray:
    """A picture's central square and some random ones, as uint8 [views, SIDE, SIDE, 3]."""
    image = images.load(path, 2 * SIDE)
    views = [images.square(image, SIDE)]
    for _ in range(RANDOM_VIEWS):
        side = min(image.size) * random.uniform(SMALLEST_VIEW, 1)
        left, top = (random.uniform(0, length - side) for length in image.size)
        box = (left, top, left + side, top + side)
        view = images.opaque_pixels(image.resize((SIDE, SIDE), Image.Resampling.LANCZOS, box))
        views.append(view[:, ::-1] if random.random() < 0.5 else view)
    return np.stack(views)


def _learn_dictionaries(
    model: StyleEmbedding, squares: list[np.ndarray], random: np.random.Generator
) -> None:
    by_scale: list[list[np.ndarray]] = [[] for _ in model.scales]
    for square in squares:
        for patches, level in zip(by_scale, model.pyramid(square[None]), strict=True):
            patches.append(sample_patches(ops.convert_to_numpy(level)[0], random))
    for scale, patches in zip(model.scales, by_scale, strict=True):
        scale.kernel.assign(learn_filters(np.concatenate(patches), scale.filters, random))
