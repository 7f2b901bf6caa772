"""Colour and light: opening a photo's shadows, stretching a painting, and recolouring."""

import numpy as np
from keras import ops

from perfeat_tf.layers.base import Tensor, taken
from perfeat_tf.layers.brushwork.filters import TO_YCC, mixed
from perfeat_tf.layers.brushwork.matrices import (
    IDENTITY,
    cholesky_factor,
    matrix_roots,
    nearest_rotation,
    product,
)

FROM_YCC = np.linalg.inv(TO_YCC).astype(np.float32)
KNOTS = np.linspace(0, 1, 17, dtype=np.float32)
EVENING = 0.45  # How far luma moves towards an even spread.
KNOT_WIDTH = 0.15  # Each pixel counts over this range of luma, which bounds the curve's slope.
WANTED_DEVIATION, MOST_STRETCH = 0.17, 1.8
DAMPING = 0.15  # Of recolouring, so that a flat photo's noise is not stretched.


def evened(light: Tensor, like: Tensor = None) -> tuple[Tensor, Tensor]:
    """Move a luma map part of the way to an even spread.

    Args:
        like: Another luma map, whose tone curve is used in place of this one's.

    Returns:
        The change to each pixel, and the slope of the tone curve there.
    """
    sample = light[:, ::4, ::4] if like is None else like
    share_below = ops.mean(ops.clip((KNOTS - sample) / KNOT_WIDTH + 0.5, 0, 1), axis=(0, 1, 2))
    change = EVENING * (share_below - KNOTS)
    rise = change[1:] - change[:-1]
    # A segment's slope holds at its middle, and falls to half of that at the curve's two ends.
    around = ops.pad(rise, [(1, 1)])
    slopes = 1 + len(KNOTS[1:]) * _with_midpoints(around)[1:-1]
    return _interpolated(change, light), _interpolated(slopes, light)


def _with_midpoints(values: Tensor) -> Tensor:
    pairs = ops.stack([values[:-1], (values[:-1] + values[1:]) / 2], axis=1)
    return ops.concatenate([ops.reshape(pairs, (-1,)), values[-1:]])


def _interpolated(values: Tensor, light: Tensor) -> Tensor:
    """The curve through `values`, which are evenly spaced from a luma of 0 to one of 1."""
    segments = values.shape[0] - 1
    place = light * segments
    start = ops.floor(ops.clip(place, 0, segments - 1))
    index = ops.cast(start, "int32")
    return taken(values, index) + (place - start) * taken(values[1:] - values[:-1], index)


def colour_moments(picture: Tensor, weights: Tensor = None) -> tuple[Tensor, Tensor]:
    """The mean [3] and covariance [3, 3] in YCbCr. `weights` [N, H, W, 1] must average 1."""

    def average(x: Tensor) -> Tensor:
        return ops.mean(x if weights is None else x * weights, (0, 1, 2))

    mean = average(mixed(picture, TO_YCC.T))
    rows = mixed(picture, TO_YCC.T.repeat(3, axis=1)) - taken(mean, np.arange(9) // 3)
    columns = mixed(picture, np.tile(TO_YCC.T, 3)) - taken(mean, np.arange(9) % 3)
    return mean, ops.reshape(average(rows * columns), (3, 3))


def _mapped(picture: Tensor, matrix: Tensor, offset: Tensor) -> Tensor:
    """Apply `ycc @ matrix + offset` to an RGB picture."""
    in_rgb = product(product(TO_YCC.T, matrix), FROM_YCC.T)
    return ops.matmul(picture, in_rgb[None, None]) + product(offset[None], FROM_YCC.T)[0]


def stretched(painting: Tensor, mean: Tensor, covariance: Tensor) -> Tensor:
    """A very dark or pale painting, with enough contrast to draw a subject in."""
    variance = ops.maximum(covariance[0, 0], 1e-4)
    gain = ops.clip(WANTED_DEVIATION * ops.rsqrt(variance), 1, MOST_STRETCH)
    # The mean moves towards the middle greys, so that the stretched tones have room.
    shift = (ops.clip(mean[0], 0.33, 0.78) - mean[0]) * ops.minimum(0.5, gain - 1)
    gains = ops.power(gain, np.array([1, 0.3, 0.3], np.float32))
    return _mapped(painting, IDENTITY * gains, IDENTITY[0] * (mean[0] * (1 - gain) + shift))


def recoloured(photo: Tensor, mean: Tensor, covariance: Tensor, like: Tensor = None) -> Tensor:
    """The photo with a painting's colour moments, by the linear map that moves colours least.

    Args:
        like: Another picture, whose map is used in place of the photo's.
    """
    own_mean, own = colour_moments(photo[:, ::2, ::2] if like is None else like)
    own = own + DAMPING * covariance + 1e-4 * IDENTITY
    root, inverse = matrix_roots(own)
    # Whiten, turn, and colour. The usual root of a product of covariances diverges in float16.
    factor = cholesky_factor(covariance)
    matrix = product(product(inverse, nearest_rotation(root, factor)), factor)
    return _mapped(photo, matrix, mean - product(own_mean[None], matrix)[0])
