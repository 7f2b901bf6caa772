"""Smooths a picture along the photo's contours, so that its next peers are strokes along them."""

from typing import Any

import numpy as np
from keras import ops

from perfeat_tf.layers.base import Tensor
from perfeat_tf.layers.brushwork import filters
from perfeat_tf.layers.brushwork.step import Step
from perfeat_tf.layers.convolutions import pad

RATE = 0.2  # Of diffusion in one step. Past 0.25 it would be unstable.
LIFT = 0.8  # Gives back the contrast that combing takes.
SLOPE_SCALE = 64  # Slopes are held this much larger, as their squares would vanish in float16.


def _length(vectors: Tensor) -> Tensor:
    return ops.sqrt(ops.sum(vectors * vectors, axis=-1, keepdims=True))


def contour_directions(light: Tensor) -> dict[int, Tensor]:
    """The cosine and sine of twice the gradient's angle, spread from edges into plain areas.

    Args:
        light: The photo's luma at octave 2.

    Returns:
        A map [1, H, W, 2] for each octave from 1 to 3.
    """
    wide = pad(light * (SLOPE_SCALE / 2), 1, "edge")
    down = wide[:, 2:, 1:-1] - wide[:, :-2, 1:-1]
    across = wide[:, 1:-1, 2:] - wide[:, 1:-1, :-2]
    angles = ops.concatenate([across * across - down * down, 2 * across * down], axis=-1)
    slope = ops.sqrt(across * across + down * down)
    angles = filters.halved(angles / (slope + 1e-4 * SLOPE_SCALE))
    near, far = filters.blurred(angles, 4), filters.blurred(filters.halved(angles), 7, block=2)
    angles = filters.doubled(near + filters.doubled(far))
    length = _length(angles)
    angles = angles / (length + ops.maximum(0.1 * ops.mean(length), 1e-4))
    return {1: filters.doubled(angles), 2: angles, 3: filters.halved(angles)}


class Comb(Step):
    """Diffuses along the contours only.

    Call arguments:
        picture: [1, H, W, 3].
        direction: [1, H, W, 2], from `contour_directions`.
    """

    def __init__(self, steps: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.steps = steps

    def call(self, picture: Tensor, direction: Tensor) -> Tensor:
        # The rates are in the kernels. TensorFlow would move them there too late for oneDNN to
        # see constants, and on a processor without AVX-512 it would then take its slow path.
        cosine = filters.mixed(direction, np.outer([RATE, 0], np.ones(3)))
        sine = filters.mixed(direction, np.outer([0, RATE / 2], np.ones(3)))
        by_row, by_column = RATE - cosine, RATE + cosine
        for _ in range(self.steps):
            wide = pad(picture, 1, "edge")
            beside = wide[:, 1:-1, 2:] + wide[:, 1:-1, :-2]
            above_and_below = wide[:, 2:, 1:-1] + wide[:, :-2, 1:-1]
            slope = wide[:, :, 2:] - wide[:, :, :-2]
            picture = (1 - 4 * RATE) * picture + by_row * beside + by_column * above_and_below
            picture = picture - sine * (slope[:, 2:] - slope[:, :-2])
        return picture + LIFT * filters.detail(picture)
