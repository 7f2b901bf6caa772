"""Splits a picture into bands of scale. All of them are held at half its size."""

from typing import NamedTuple

import numpy as np
from keras import ops

from perfeat_tf.layers.base import Tensor
from perfeat_tf.layers.convolutions import depth_to_space, pad

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_TAPS = np.array([[0.25, 0.75, 0], [0, 0.75, 0.25]], np.float32)
_BILINEAR = np.einsum("iy,jx->yxij", _TAPS, _TAPS).reshape(3, 3, 4)


class Detail(NamedTuple):
    """A picture's luma, less its broad shapes."""

    middle: Tensor  # [N, h, w, 1]
    fine: Tensor  # [N, h, w, 4]: what halving loses, for each pixel of a 2x2 block


def weighted(x: Tensor, matrix: np.ndarray) -> Tensor:
    """Mix channels by a constant matrix [in, out]."""
    return ops.conv(x, matrix[None, None].astype(np.float32))


def luma(x: Tensor) -> Tensor:
    return weighted(x, LUMA[:, None])


def halved(x: Tensor) -> Tensor:
    return ops.average_pool(x, 2, 2)


def blurred(x: Tensor) -> Tensor:
    """Close to a Gaussian of deviation 1.6."""
    return _filtered(x, np.array([1, 2, 3, 3, 3, 2, 1], np.float32) / 15)


def softened(x: Tensor) -> Tensor:
    """The mean of 3x3 pixels."""
    return _filtered(x, np.full(3, 1 / 3, np.float32))


def _filtered(x: Tensor, taps: np.ndarray) -> Tensor:
    kernel = np.tile(taps[:, None, None, None], (1, 1, x.shape[-1], 1))
    x = ops.depthwise_conv(pad(x, len(taps) // 2, "edge"), kernel)
    return ops.depthwise_conv(x, kernel.swapaxes(0, 1))


def bilinear_phases(x: Tensor) -> Tensor:
    """`x` enlarged twofold, before `depth_to_space` puts the pixels in place."""
    channels = x.shape[-1]
    kernel = np.einsum("yxp,cd->yxcpd", _BILINEAR, np.eye(channels, dtype=np.float32))
    return ops.conv(pad(x, 1, "edge"), kernel.reshape(3, 3, channels, 4 * channels))


def doubled(x: Tensor) -> Tensor:
    return depth_to_space(bilinear_phases(x))


def detail_of(picture: Tensor) -> Detail:
    kernel = np.einsum("pq,c->pcq", np.eye(4, dtype=np.float32), LUMA).reshape(2, 2, 3, 4)
    phases = ops.conv(picture, kernel, strides=2)
    half = weighted(phases, np.full((4, 1), 0.25))
    return Detail(half - blurred(half), phases - bilinear_phases(half))
