"""Convolutions with their own padding, and two ways to double a map's size."""

from typing import Any

import keras
from keras import ops

from perfeat_tf.errors import PerfeatError
from perfeat_tf.layers.base import Shape, Tensor, he_normal, register


def pad(x: Tensor, amount: int, mode: str) -> Tensor:
    """Pad height and width with "zeros", the "edge" pixel, or by "reflect"ion.

    Slices and concatenation run several times faster in LiteRT than its mirror padding.
    """
    if amount == 0:
        return x
    if mode == "zeros":
        return ops.pad(x, [(0, 0), (amount, amount), (amount, amount), (0, 0)])
    offsets = [0] * amount if mode == "edge" else list(range(1, amount + 1))
    before = [slice(i, i + 1) for i in reversed(offsets)]
    after = [slice(-i - 1, -i or None) for i in offsets]
    x = ops.concatenate([*(x[:, :, s] for s in before), x, *(x[:, :, s] for s in after)], axis=2)
    return ops.concatenate([*(x[:, s] for s in before), x, *(x[:, s] for s in after)], axis=1)


@register
class Conv(keras.Layer):
    """A square convolution that divides each side by `stride`.

    Args:
        filters: Output channels.
        size: The kernel's side.
        stride: 1 or 2.
        padding: "edge", "reflect", "zeros", or "same" for Keras's own uneven zero padding.
        gain: Scales the He initialization.

    Example:
        Conv(64, 4, stride=2)(images)  # [N, H, W, C] to [N, H/2, W/2, 64]
    """

    def __init__(
        self,
        filters: int,
        size: int,
        stride: int = 1,
        padding: str = "edge",
        gain: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.filters, self.size, self.stride = filters, size, stride
        self.padding, self.gain = padding, gain

    def build(self, input_shape: Shape) -> None:
        shape = (self.size, self.size, input_shape[-1], self.filters)
        self.kernel = self.add_weight(shape, he_normal(self.gain), name="kernel")
        self.bias = self.add_weight((self.filters,), "zeros", name="bias")

    def applied_kernel(self) -> Tensor:
        """The kernel that the convolution op receives."""
        return self.kernel

    def convolve(self, x: Tensor, padding: str) -> Tensor:
        """The convolution op alone, with Keras's "valid" or "same" padding."""
        return ops.conv(x, self.applied_kernel(), self.stride, padding)

    def call(self, x: Tensor) -> Tensor:
        if self.padding == "same":
            return ops.add(self.convolve(x, "same"), self.bias)
        x = pad(x, (self.size - 1) // 2, self.padding)
        return ops.add(self.convolve(x, "valid"), self.bias)


@register
class UpConv(Conv):
    """Nearest-neighbour doubling and then a 3x3 convolution, at 4/9 of the cost.

    An output pixel sees only 2x2 pixels of the small map, so each of the four phases of the large
    map is a 2x2 convolution of the small one.

    Args:
        filters: Output channels.
        padding: "edge" or "zeros".

    Raises:
        PerfeatError: If given a `size` or a `stride`, which are fixed.
    """

    SIZE = 3

    def __init__(self, filters: int, padding: str = "edge", **kwargs: Any) -> None:
        if fixed := kwargs.keys() & {"size", "stride"}:
            raise PerfeatError(f"{type(self).__name__} has a fixed {' and '.join(sorted(fixed))}")
        super().__init__(filters, self.SIZE, padding=padding, **kwargs)

    def phases(self, k: Tensor) -> list[Tensor]:
        """The two taps, along the kernel's first axis, of each of that axis's two phases."""
        return [ops.stack([k[0] + k[1], k[2]]), ops.stack([k[0], k[1] + k[2]])]

    def applied_kernel(self) -> Tensor:
        kernels = [
            ops.swapaxes(both, 0, 1)
            for rows in self.phases(ops.convert_to_tensor(self.kernel))
            for both in self.phases(ops.swapaxes(rows, 0, 1))
        ]
        return ops.concatenate(kernels, axis=-1)

    def call(self, x: Tensor) -> Tensor:
        x = self.convolve(pad(x, 1, self.padding), "valid")
        return ops.depth_to_space(ops.add(x, ops.tile(self.bias, [4])), 2)[:, 1:-1, 1:-1]


@register
class TransposedConv(UpConv):
    """A 4x4 transposed convolution of stride 2, by phases: LiteRT's own is six times slower."""

    SIZE = 4

    def __init__(self, filters: int, **kwargs: Any) -> None:
        super().__init__(filters, "zeros", **kwargs)

    def phases(self, k: Tensor) -> list[Tensor]:
        return [ops.stack([k[2], k[0]]), ops.stack([k[3], k[1]])]
