"""Changing a picture's size, whether or not that size is known when the graph is traced."""

import numpy as np
from keras import ops

from perfeat_tf.layers.base import Tensor, taken
from perfeat_tf.presets.network import CELL, STYLE_SIDE_LIMITS

_GOLDEN_FRACTION = 0.6180339887


def rounded_up(side: Tensor, multiple: int, least: Tensor = 0) -> Tensor:
    """The next multiple, or `least` if that is more. Python ints stay Python ints."""
    side = (side + multiple - 1) // multiple * multiple
    both_known = isinstance(side, int) and isinstance(least, int)
    return max(side, least) if both_known else ops.maximum(side, least)


def smaller(a: Tensor, b: Tensor) -> Tensor:
    return min(a, b) if isinstance(a, int) and isinstance(b, int) else ops.minimum(a, b)


def mirrored_to(pixels: Tensor, height: Tensor, width: Tensor) -> Tensor:
    """Extend [N, H, W, C] at its bottom and right with mirror images of itself."""
    for axis, wanted in ((2, width), (1, height)):
        side = ops.shape(pixels)[axis]
        if isinstance(side, int) and isinstance(wanted, int) and side == wanted:
            continue
        index = ops.arange(wanted, dtype="int32") % (2 * side)
        pixels = taken(pixels, ops.minimum(index, 2 * side - 1 - index), axis=axis)
    return pixels


def evenly_spaced(count: Tensor, total: Tensor) -> Tensor:
    """`count` indices below `total`, one from each equal stretch. None repeats if they fit.

    Their places within the stretches vary, so that they do not follow a picture's columns.
    """
    steps = ops.arange(count + 1, dtype="int32")
    bounds = steps * (total // count) + steps * (total % count) // count
    within = ops.cast(steps[1:], "float32") * _GOLDEN_FRACTION
    lengths = ops.cast(bounds[1:] - bounds[:-1], "float32")
    return bounds[:-1] + ops.cast((within - ops.floor(within)) * lengths, "int32")


def _resized_rows(image: Tensor, size: Tensor, step: Tensor) -> Tensor:
    """The central `size` rows, `step` apart, of [H, W, 3], by an antialiased bicubic filter."""
    length, width, _ = ops.shape(image)
    reach = ops.maximum(step, 1.0)
    centres = ops.cast(ops.arange(size, dtype="int32"), "float32") + 0.5
    centres = (centres - ops.cast(size, "float32") / 2) * step + ops.cast(length, "float32") / 2
    places = ops.cast(ops.arange(length, dtype="int32"), "float32") + 0.5
    x = ops.minimum(ops.abs(places - ops.expand_dims(centres, 1)) / reach, 2.0)
    weights = ops.where(x < 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)
    weights = weights / ops.sum(weights, axis=1, keepdims=True)
    rows = ops.matmul(ops.expand_dims(weights, 0), ops.reshape(image, (1, length, width * 3)))
    return ops.reshape(rows, (size, width, 3))


def fitted_style(pixels: Tensor, side: Tensor) -> Tensor:
    """A style image [1, H, W, 3] as uint8, with at most about `side` squared pixels.

    The sides are cut to multiples of `CELL`. A very short side is enlarged, and of a very long one
    the middle is kept. LiteRT has no resize op that antialiases, so this multiplies by matrices.
    """
    sides = ops.shape(pixels)[1:3]
    known = all(isinstance(x, int | float) for x in (*sides, side))
    maths = np if known else ops  # Known sizes stay known, as delegates and XLA need.
    as_int = int if known else lambda x: ops.cast(x, "int32")
    lengths = [np.float32(x) if known else ops.cast(x, "float32") for x in sides]
    scale = maths.minimum(1.0, side / maths.sqrt(lengths[0] * lengths[1]))
    image = ops.cast(ops.squeeze(pixels, 0), "float32")
    sizes = []
    for length in lengths:
        whole = maths.maximum(maths.floor(length * scale + 0.5), float(STYLE_SIDE_LIMITS[0]))
        sizes.append(as_int(maths.minimum(whole, float(STYLE_SIDE_LIMITS[1]))))
        if not known or sizes[-1] != length:
            image = _resized_rows(image, sizes[-1], length / whole)
        image = ops.transpose(image, (1, 0, 2))
    height, width = (size // CELL * CELL for size in sizes)
    return to_bytes(ops.expand_dims(image[:height, :width], 0))


def to_bytes(pixels: Tensor) -> Tensor:
    return ops.cast(ops.clip(pixels + 0.5, 0, 255), "uint8")
