"""Random numbers that are a pure function of each example's seed.

An example gets the same noise on any backend, in any batch and on any replica. Keras's own
generators differ between backends and give every replica the same numbers.
"""

import math
import zlib
from collections.abc import Sequence

import numpy as np
from keras import ops

from perfeat_tf.layers.base import Tensor


def _scramble(x: Tensor) -> Tensor:
    """MurmurHash3's finalizer. The masks make int32's arithmetic shifts logical ones."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        shifted = ops.bitwise_and(ops.right_shift(x, shift), (1 << (32 - shift)) - 1)
        x = ops.bitwise_xor(x, shifted) * np.uint32(factor).view(np.int32)
    return x


def fork(seeds: Tensor, purpose: str) -> Tensor:
    """Independent seeds for one named use."""
    return _scramble(ops.bitwise_xor(seeds, zlib.crc32(purpose.encode()) >> 1))


def _bits(seeds: Tensor, shape: Sequence[int]) -> Tensor:
    counter = _scramble(ops.arange(math.prod(shape), dtype="int32"))
    bits = _scramble(ops.expand_dims(_scramble(seeds + 1), 1) + counter)
    return ops.reshape(bits, (-1, *shape))


def _fraction(bits: Tensor) -> Tensor:
    return (ops.cast(ops.bitwise_and(bits, 0xFFFF), "float32") + 0.5) / 0x10000


def uniform(seeds: Tensor, shape: Sequence[int], low: float = 0.0, high: float = 1.0) -> Tensor:
    """[N, *shape] from int32 seeds [N]."""
    return low + (high - low) * _fraction(_bits(seeds, shape))


def normal(seeds: Tensor, shape: Sequence[int]) -> Tensor:
    """[N, *shape] from int32 seeds [N], by the Box-Muller transform."""
    bits = _bits(seeds, shape)
    radius = ops.sqrt(-2 * ops.log(_fraction(bits)))
    return radius * ops.cos(2 * math.pi * _fraction(ops.right_shift(bits, 16)))
