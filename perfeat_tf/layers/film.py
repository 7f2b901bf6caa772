"""Feature-wise linear modulation (Perez et al. 2017)."""

import keras
from keras import ops

from perfeat_tf.layers.base import Shape, Tensor, he_normal, register


@register
class Film(keras.Layer):
    """Scales and shifts each channel of a map [N, H, W, C] by amounts read from a style [N, S]."""

    def build(self, x_shape: tuple[int, ...], style_shape: Shape) -> None:
        units = 2 * x_shape[-1]
        self.kernel = self.add_weight((style_shape[-1], units), he_normal(0.1), name="kernel")
        self.bias = self.add_weight((units,), "zeros", name="bias")

    def call(self, x: Tensor, style: Tensor) -> Tensor:
        channels = x.shape[-1]
        amounts = ops.reshape(ops.matmul(style, self.kernel) + self.bias, (-1, 1, 1, 2 * channels))
        return x * (1 + amounts[..., :channels]) + amounts[..., channels:]
