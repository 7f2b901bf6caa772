"""Instance normalization, in place of the one in tensorflow-addons."""

from typing import Any

import keras
from keras import ops

from perfeat_tf.layers.base import Tensor, register

EPSILON = 1e-3


def spatial_mean(x: Tensor) -> Tensor:
    return ops.mean(x, axis=(1, 2), keepdims=True)


@register
class InstanceNorm(keras.Layer):
    """Gives each channel of each image mean 0 and variance 1, with no scale or offset.

    A tile passes the `moments` (mean, variance) of the whole image that it was cut from.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.built = True

    def call(self, x: Tensor, moments: tuple[Tensor, Tensor] | None = None) -> Tensor:
        x = ops.cast(x, "float32")
        if moments is None:
            x = x - spatial_mean(x)
            variance = spatial_mean(x * x)
        else:
            x, variance = x - moments[0], moments[1]
        return ops.cast(x * ops.rsqrt(variance + EPSILON), self.compute_dtype)
