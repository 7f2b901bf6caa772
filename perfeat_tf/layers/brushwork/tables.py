"""What the passes need of the paintings. None of it depends on the photo.

A source is the centre of a patch, as one index into an octave's sheets laid end to end.
"""

import numpy as np
from keras import ops

from perfeat_tf.layers.base import Tensor, taken
from perfeat_tf.layers.brushwork.descriptors import LEVELS, described_in_bytes
from perfeat_tf.layers.brushwork.sheets import inside
from perfeat_tf.layers.brushwork.step import Tables
from perfeat_tf.layers.neighbours import cheapest
from perfeat_tf.layers.resizing import to_bytes
from perfeat_tf.presets.qualities import DESCRIPTOR_SIZE, PATCH

# Multiples of these, less their whole parts, cover the unit square evenly.
_EVEN_STEPS = np.array([0.7548776662, 0.5698402910])
LEAST_VARIANCE = 0.01 * LEVELS**2  # Bounds the distances to a flat painting.


def key_sources(boxes: Tensor, shares: Tensor, side: Tensor, count: int) -> Tensor:
    """`count` sources, spread evenly over each box, and over the sheets by their shares."""
    numbers = np.arange(count)[:, None] + 0.5
    past = ops.cumsum(shares)[None] < (numbers / count).astype(np.float32)
    sheet = ops.sum(ops.cast(past, "int32"), axis=1)
    box = taken(boxes, sheet)
    fractions = (numbers * _EVEN_STEPS % 1 * 0.999).astype(np.float32)
    place = ops.cast(box[:, :2] + fractions * (box[:, 2:] - box[:, :2]), "int32")
    return (sheet * side + place[:, 0]) * side + place[:, 1]


def key_tables(sheets: Tensor, boxes: Tensor, shares: Tensor, keys: int) -> Tables:
    """One octave's descriptors, each with a first axis of 1.

    Args:
        sheets: [N, S, S, 3], at this octave.
        boxes: [N, 4], in its pixels.
        shares: [N], which sum to 1.
        keys: How many patches become keys.

    Returns:
        sources, keys: The keys' places and descriptors. Descriptors have a total variance of 1.
        centre, scale: What brings a raw descriptor to that form.
        patches: Every source's raw descriptor, in bytes.
    """
    sources = key_sources(_centres(boxes), shares, ops.shape(sheets)[1], keys)
    patches = described_in_bytes(sheets)
    chosen = ops.cast(taken(patches, sources), "float32")
    centre = ops.mean(chosen, axis=0)
    chosen = chosen - centre
    scale = ops.rsqrt(ops.maximum(ops.sum(ops.mean(chosen * chosen, axis=0)), LEAST_VARIANCE))
    return {
        "sources": sources[None],
        "keys": (chosen * scale)[None],
        "centre": centre[None],
        "scale": ops.reshape(scale, (1,)),
        "patches": ops.reshape(patches, (1, -1, DESCRIPTOR_SIZE)),
    }


def key_grid(tables: Tables, sheets: Tensor, step: int) -> Tensor:
    """The nearest of the `key_tables`' keys to each square of side `step`: [N, S/step, S/step]."""
    count, side = ops.shape(sheets)[:2]
    places = ops.arange(step // 2, side, step, dtype="int32")
    tops = ops.reshape(ops.arange(count, dtype="int32"), (-1, 1, 1)) * side
    grid = (tops + ops.expand_dims(places, 1)) * side + places
    sampled = taken(tables["patches"], ops.reshape(grid, (-1,)), axis=1)
    queries = (ops.cast(ops.squeeze(sampled, 0), "float32") - tables["centre"]) * tables["scale"]
    keys = ops.squeeze(tables["keys"], 0)
    nearest = cheapest(queries, keys, np.zeros(keys.shape[0], np.float32))
    return ops.reshape(nearest, ops.shape(grid))


def key_of_sources(grid: Tensor, boxes: Tensor, keys: int, step: int) -> Tensor:
    """Every source's key in a `key_grid`, whose price it pays; `keys` if it may not be used."""
    side = ops.shape(grid)[1] * step
    square = ops.arange(side, dtype="int32") // step
    key_of = taken(taken(grid, square, axis=2), square, axis=1)
    allowed = ops.cast(ops.squeeze(inside(_centres(boxes), side), -1), "int32")
    return ops.reshape(keys + allowed * (key_of - keys), (1, -1))


def _centres(boxes: Tensor) -> Tensor:
    """Where the centre of a patch may be, if all of it is to lie inside a box."""
    return ops.floor(boxes) + np.array([1, 1, -1, -1], np.float32) * (PATCH // 2)


def paint_table(sheets: Tensor, zoom: int) -> Tensor:
    """For each source, the `zoom` by `zoom` pixels of sheets that many times larger, as bytes."""
    blocks = ops.space_to_depth(sheets, zoom) if zoom > 1 else sheets
    return ops.reshape(to_bytes(255 * blocks), (1, -1, blocks.shape[-1]))
