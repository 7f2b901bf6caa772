"""Tracing a generator so that a server keeps its convolutions away from oneDNN.

Given a batch of one and a kernel that is not a constant, on a processor without AVX-512, oneDNN
takes its reference code, which is hundreds of times slower. Weights written as constants avoid
that, but the loader copies those dozens of times. TensorFlow never hands its `Conv` op to oneDNN,
as it does `Conv2D`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import tensorflow as tf

from perfeat_tf.layers import Conv
from perfeat_tf.models import Generator


@contextmanager
def plain_convolutions(generator: Generator) -> Iterator[None]:
    """Within this, the generator's convolutions are `Conv` ops."""
    layers = generator.encoder.kernel_layers() + generator.decoder.kernel_layers()
    convolutions = [layer for layer in layers if isinstance(layer, Conv)]
    for layer in convolutions:
        layer.__dict__["convolve"] = partial(_convolve, layer)
    try:
        yield
    finally:
        for layer in convolutions:
            del layer.__dict__["convolve"]


def _convolve(layer: Conv, x: tf.Tensor, padding: str) -> tf.Tensor:
    kernel, strides = layer.applied_kernel(), [1, layer.stride, layer.stride, 1]
    return tf.raw_ops.Conv(input=x, filter=kernel, strides=strides, padding=padding.upper())
