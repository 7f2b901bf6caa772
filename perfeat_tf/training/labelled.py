"""A collection as pictures with a class each: their painter, or "photos". It needs no Keras."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from perfeat_tf.checks import is_number, require, require_whole
from perfeat_tf.collection import Collection
from perfeat_tf.errors import PerfeatError
from perfeat_tf.inference.workers import ahead

log = logging.getLogger(__name__)
PHOTO_LABEL = "photos"


class Labelled(NamedTuple):
    path: Path
    label: str


def labelled(collection: Collection) -> list[Labelled]:
    """The photos, and then each painter's works."""
    classes = [(PHOTO_LABEL, collection.photos), *collection.paintings.items()]
    return [Labelled(path, label) for label, paths in classes for path in paths]


def read_each(
    items: Sequence[Labelled], read: Callable[[Path], np.ndarray], progress: bool = False
) -> Iterator[tuple[Labelled, np.ndarray]]:
    """Each item with what `read` makes of its file. Those that fail are logged and skipped."""
    with ThreadPoolExecutor(1) as pool:
        started = ahead(pool, lambda item: read(item.path), items)
        hidden = None if progress else True
        for item, future in tqdm(started, total=len(items), unit="image", disable=hidden):
            try:
                pixels = future.result()
            except PerfeatError as error:
                log.warning("skipped %s", error)
                continue
            yield item, pixels


def split_each_class(
    collection: Collection, share: float, seed: int = 0
) -> tuple[Collection, Collection]:
    """The pictures to train on, and a random `share` of each class to score on.

    A picture is scored by finding another of its class, so a class spares none if not two.

    Raises:
        PerfeatError: If `share` is not from 0 to 0.5, or `seed` is negative.
    """
    require(is_number(share) and 0 <= share <= 0.5, "the held-out share", "from 0 to 0.5", share)
    require_whole("seed", seed, 0)
    random = np.random.default_rng(seed)

    def split(paths: list[Path]) -> tuple[list[Path], list[Path]]:
        count = int(share * len(paths))
        held = {paths[n] for n in random.permutation(len(paths))[:count]} if count > 1 else set()
        return [x for x in paths if x not in held], [x for x in paths if x in held]

    kept_photos, held_photos = split(collection.photos)
    works = {name: split(paths) for name, paths in collection.paintings.items()}
    return (
        Collection(kept_photos, {name: kept for name, (kept, _) in works.items()}),
        Collection(held_photos, {name: held for name, (_, held) in works.items() if held}),
    )
