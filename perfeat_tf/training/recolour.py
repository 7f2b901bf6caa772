"""Random recolouring, which keeps the networks from telling styles apart by palette alone."""

import math

import numpy as np
from keras import ops

from perfeat_tf.layers import seeded
from perfeat_tf.layers.base import Tensor

TO_YIQ = np.array(
    [[0.299, 0.587, 0.114], [0.5959, -0.2746, -0.3213], [0.2115, -0.5227, 0.3112]], np.float32
)
FROM_YIQ = np.linalg.inv(TO_YIQ)


def luma(image: Tensor) -> Tensor:
    return ops.sum(image * TO_YIQ[0], axis=-1, keepdims=True)


def _product(a: Tensor, b: Tensor) -> Tensor:
    """A 3x3 matrix product, spelled out because tiny ones have crashed XLA on GPUs."""
    return ops.sum(ops.expand_dims(a, -1) * ops.expand_dims(b, -3), axis=-2)


def recolour(
    image: Tensor, seeds: Tensor, chance: float, grey: float = 0.0, shift: float = 0.0
) -> Tensor:
    """With probability `chance`, turn the hue, scale chroma and luma, and shift each channel.

    With probability `grey`, remove the chroma. Equal seeds give equal changes.
    """
    turn, chroma, light, chosen, greyed = ops.unstack(seeded.uniform(seeds, (5,)), 5, axis=1)
    on = ops.cast(chosen < chance, "float32")
    chroma = ops.exp(on * (1.3 * chroma - 0.5)) * ops.cast(greyed >= grey, "float32")
    light = ops.exp(on * (0.5 * light - 0.1))
    cos, sin = (chroma * wave(on * 2 * math.pi * turn) for wave in (ops.cos, ops.sin))
    zero = ops.zeros_like(light)
    change = ops.stack([light, zero, zero, zero, cos, -sin, zero, sin, cos], axis=1)
    matrix = _product(_product(FROM_YIQ, ops.reshape(change, (-1, 3, 3))), TO_YIQ)
    offset = shift * on[:, None] * seeded.normal(seeded.fork(seeds, "shift"), (3,))
    mixed = sum(image[..., c : c + 1] * matrix[:, None, None, :, c] for c in range(3))
    return ops.clip(mixed + offset[:, None, None], -1, 1)
