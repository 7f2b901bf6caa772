"""Test scenes with known motion, and the flicker and sharpness of their painted frames."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import cv2
import numpy as np

PAN_SPEED = 4
UNEVEN_SPEED = 2.3  # Frames fall at every tenth of a pixel.
SENSOR_NOISE = 3.0
SWAY, BEND = 6.0, 4.0  # In pixels.
BORDER = 8  # Is left out of a measure, as the scene enters there.


def noisy_still(photo: np.ndarray, count: int) -> list[np.ndarray]:
    return _noisy([photo] * count)


def _noisy(frames: list[np.ndarray]) -> list[np.ndarray]:
    noise = np.random.default_rng(0).normal(0, SENSOR_NOISE, np.shape(frames))
    return list(np.rint(frames + noise).clip(0, 255).astype(np.uint8))


def pan(photo: np.ndarray, count: int) -> list[np.ndarray]:
    width = photo.shape[1] - PAN_SPEED * (count - 1)
    return [photo[:, PAN_SPEED * n : PAN_SPEED * n + width] for n in range(count)]


def uneven_pan(photo: np.ndarray, count: int) -> list[np.ndarray]:
    """A pan that is not by whole pixels. A Fourier shift keeps every frame equally sharp."""
    width = photo.shape[1]
    spectrum = np.fft.rfft(np.hstack([photo, photo[:, ::-1]]), axis=1)
    turns = np.fft.rfftfreq(2 * width)[:, None]
    shifted = (
        np.fft.irfft(spectrum * np.exp(2j * np.pi * turns * UNEVEN_SPEED * n), axis=1)
        for n in range(count)
    )
    kept = width - math.ceil(UNEVEN_SPEED * (count - 1))
    return [np.rint(x[:, :kept]).clip(0, 255).astype(np.uint8) for x in shifted]


def swaying(photo: np.ndarray, count: int, bend: float = 0.0) -> list[np.ndarray]:
    """A noisy, hand-held view, which drifts by fractions of a pixel."""
    grid = _grid(photo)
    return _noisy([_read_at(photo, grid + _sway(grid, n, bend)) for n in range(count)])


def bending(photo: np.ndarray, count: int) -> list[np.ndarray]:
    """`swaying`, of a scene that also waves like cloth."""
    return swaying(photo, count, BEND)


def _grid(frame: Any) -> np.ndarray:
    return np.indices(np.shape(frame)[:2], np.float32)[::-1].transpose(1, 2, 0)


def _sway(places: np.ndarray, n: int, bend: float) -> np.ndarray:
    """How far from these places, across and down, frame `n` reads the photo."""
    waves = np.sin(places[..., ::-1] / [70, 90] + n * np.array([0.3, 0.23]))
    return SWAY * np.sin(n * np.array([0.21, 0.17])) + bend * waves


def _read_at(frame: Any, places: np.ndarray) -> np.ndarray:
    x, y = places.astype(np.float32).transpose(2, 0, 1)
    pixels = np.asarray(frame, np.float32)
    return cv2.remap(pixels, x, y, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)


def sway_flicker(frames: Sequence[Any], bend: float = 0.0) -> float:
    """The mean change between frames, in levels, once the motion of `swaying` is taken out."""
    grid, changes = _grid(frames[0]), []
    for n, (before, after) in enumerate(pairwise(frames)):
        in_photo, places = grid + _sway(grid, n + 1, bend), grid
        for _ in range(5):
            places = in_photo - _sway(places, n, bend)
        change = np.abs(np.asarray(after) - _read_at(before, places))
        changes.append(change[BORDER:-BORDER, BORDER:-BORDER].mean())
    return float(np.mean(changes))


def flicker(frames: Sequence[Any], shift: int) -> float:
    """The mean change between frames, in levels, once a shift of `shift` pixels is taken out."""
    pairs = pairwise(np.asarray(frame, np.float32) for frame in frames)
    return float(np.mean([np.abs(a[:, shift:] - b[:, : -shift or None]).mean() for a, b in pairs]))


def sharpness(frame: Any) -> float:
    """The amount of fine detail: the mean size of the Laplacian, in levels."""
    x = np.asarray(frame, np.float32).mean(axis=-1)
    around = x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2]
    return float(np.abs(around - 4 * x[1:-1, 1:-1]).mean())


def sharpness_change(frames: Sequence[Any]) -> float:
    """The largest share by which a frame is sharper than the one before or after it."""
    return max(max(a / b, b / a) - 1 for a, b in pairwise(map(sharpness, frames)))
