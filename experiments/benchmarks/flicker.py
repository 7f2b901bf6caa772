"""Test scenes with known motion, and the flicker of their painted frames."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

PAN_SPEED = 4
SENSOR_NOISE = 3.0


def noisy_still(photo: np.ndarray, count: int) -> list[np.ndarray]:
    noise = np.random.default_rng(0).normal(0, SENSOR_NOISE, (count, *photo.shape))
    return list(np.rint(photo + noise).clip(0, 255).astype(np.uint8))


def pan(photo: np.ndarray, count: int) -> list[np.ndarray]:
    width = photo.shape[1] - PAN_SPEED * (count - 1)
    return [photo[:, PAN_SPEED * n : PAN_SPEED * n + width] for n in range(count)]


def flicker(frames: Sequence[Any], shift: int) -> float:
    """The mean change between frames, in levels, once a shift of `shift` pixels is taken out."""
    pairs = pairwise(np.asarray(frame, np.float32) for frame in frames)
    return float(np.mean([np.abs(a[:, shift:] - b[:, : -shift or None]).mean() for a, b in pairs]))
