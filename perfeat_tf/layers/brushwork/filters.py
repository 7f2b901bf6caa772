"""Fixed filters: luma, halving, doubling, blurs and bands of scale.

A convolution with few channels leaves most of a vector unit idle, and LiteRT keeps a pointer for
each tap of each of its outputs. So the filters here read and write blocks of pixels as channels.
A "folded" map holds each 2x2 block of a picture in its channels.
"""

import math

import numpy as np
from keras import ops

from perfeat_tf.layers.base import Tensor
from perfeat_tf.layers.convolutions import pad

TO_YCC = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]], "f4")
LUMA = TO_YCC[0]
DOUBLING_TAPS = np.array([[1, 3, 0, 0], [0, 3, 1, 0], [0, 1, 3, 0], [0, 0, 3, 1]]) / 4
LEAST_CONTRAST = 1e-4  # A fortieth of a level. Dividing by less could overflow float16.


def mixed(x: Tensor, matrix: np.ndarray) -> Tensor:
    """Mix channels by a constant matrix [in, out]."""
    return ops.conv(x, matrix[None, None].astype(np.float32))


def unfolded(x: Tensor) -> Tensor:
    return ops.depth_to_space(x, 2)


def luma(picture: Tensor) -> Tensor:
    return unfolded(folded_luma(picture))


def folded_luma(picture: Tensor) -> Tensor:
    """[N, H/2, W/2, 4]."""
    return _by_phase(picture, np.eye(2), stride=2, mix=LUMA[:, None])


def grey(x: Tensor) -> Tensor:
    """Each channel three times, so that a change of luma can be added to RGB."""
    return mixed(x, np.eye(x.shape[-1]).repeat(3, axis=1))


def strided(x: Tensor, kernel: np.ndarray, stride: int) -> Tensor:
    """A valid convolution. The stride must divide the sides of `x` and of the kernel.

    Each run of `stride` pixels in a row is read as channels, which moves no memory.
    """
    examples, height, width, channels = ops.shape(x)
    runs = ops.reshape(x, (examples, height, width // stride, stride * channels))
    kernel = kernel.reshape(len(kernel), -1, stride * channels, kernel.shape[-1])
    return ops.conv(runs, kernel.astype(np.float32), strides=(stride, 1))


def _by_phase(x: Tensor, taps: np.ndarray, stride: int, mix: np.ndarray | None = None) -> Tensor:
    """A separable filter whose row `taps[i]` makes row, and column, `i` of each output block."""
    mix = np.eye(x.shape[-1]) if mix is None else mix
    kernel = np.einsum("iy,jx,cd->yxcijd", taps, taps, mix)
    return strided(x, kernel.reshape(*kernel.shape[:3], -1), stride)


def _binomial(order: int, starts: range, length: int) -> np.ndarray:
    """Rows of `length` taps, each with a bell of variance `order` / 4 from one of `starts`."""
    bell = np.array([math.comb(order, n) for n in range(order + 1)]) / 2**order
    return np.stack([np.pad(bell, (start, length - len(bell) - start)) for start in starts])


def halved(x: Tensor) -> Tensor:
    """Antialiased halving. The sides must be multiples of 4."""
    return unfolded(_by_phase(pad(x, 2, "edge"), _binomial(3, range(1, 4, 2), 8), stride=4))


def doubled(x: Tensor) -> Tensor:
    """Bilinear doubling. The sides must be even."""
    return ops.depth_to_space(_by_phase(pad(x, 1, "edge"), DOUBLING_TAPS, stride=2), 4)


def folded_double(x: Tensor) -> Tensor:
    """`doubled(x)`, folded."""
    taps, same = DOUBLING_TAPS.reshape(2, 2, 4), np.eye(x.shape[-1])
    kernel = np.einsum("aiy,bjx,cd->yxcabijd", taps, taps, same)
    return unfolded(strided(pad(x, 1, "edge"), kernel.reshape(*kernel.shape[:3], -1), 2))


def blurred(x: Tensor, radius: int = 3, block: int = 4) -> Tensor:
    """A binomial blur of variance `radius` / 2. The sides must be multiples of `block`."""
    margin = math.ceil(2 * radius / block) * block // 2
    taps = _binomial(
        2 * radius, range(margin - radius, margin - radius + block), 2 * margin + block
    )
    return ops.depth_to_space(_by_phase(pad(x, margin, "edge"), taps, block), block)


def softened(x: Tensor, octaves: int) -> Tensor:
    """`x` without its finest `octaves` bands."""
    return doubled(softened(halved(x), octaves - 1)) if octaves > 1 else blurred(x, block=2)


def detail(light: Tensor) -> Tensor:
    """The two finest bands of a luma map."""
    return light - softened(light, 2)


def fine_band(picture: Tensor, half_light: Tensor) -> Tensor:
    """The folded luma that halving loses, given the luma of the halved picture."""
    return folded_luma(picture) - folded_double(half_light)


def block_mean(folded: Tensor) -> Tensor:
    return ops.mean(folded, axis=-1, keepdims=True)


def pyramid(half: Tensor) -> dict[int, Tensor]:
    """Octaves 1 to 3, from octave 1."""
    quarter = halved(half)
    return {1: half, 2: quarter, 3: halved(quarter)}


def contrast_of(band: Tensor) -> Tensor:
    """The root mean square of a band, and never quite 0."""
    return ops.maximum(ops.sqrt(ops.mean(band * band)), LEAST_CONTRAST)


def edge_strength(energy: Tensor) -> Tensor:
    """From 0 on plain areas towards 1 on edges. The picture's mean energy scores a half."""
    return energy / (energy + (ops.mean(energy) + 1e-4))
