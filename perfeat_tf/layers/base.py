"""What every layer and model of the package shares."""

from typing import Any

import keras

Tensor = Any
Shape = tuple[int | None, ...]

register = keras.saving.register_keras_serializable(package="perfeat_tf")


def taken(x: Tensor, index: Tensor, axis: int = 0) -> Tensor:
    """`ops.take` for indices that are never negative.

    On TensorFlow, Keras mends negative ones with three more ops, which take as long as the lookup.
    """
    if keras.backend.backend() != "tensorflow":
        return keras.ops.take(x, index, axis=axis)
    import tensorflow as tf  # A machine that trains on JAX need not have it.

    return tf.gather(x, index, axis=axis)


def he_normal(gain: float = 1.0) -> keras.Initializer:
    return keras.initializers.VarianceScaling(2 * gain**2, distribution="untruncated_normal")


def dense(units: int, name: str, gain: float = 1.0) -> keras.layers.Dense:
    return keras.layers.Dense(units, kernel_initializer=he_normal(gain), name=name)
