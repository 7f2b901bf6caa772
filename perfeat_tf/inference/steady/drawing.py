"""Draws coats at full size. Each pixel is resampled once, and all are left equally sharp.

Interpolation blurs most halfway between pixels and not at all on them, so moving paint would pulse.
Rounding its place instead makes it jitter. So paint is held at twice its size, without the grain of
single pixels, which no filter can move smoothly. Bicubic reading of that is alike at any place.
"""

from collections.abc import Iterator
from concurrent.futures import Future
from typing import NamedTuple

import cv2
import numpy as np

from perfeat_tf.inference.steady import maps

CUTOFF, REACH = 0.9, 4  # Of the doubling filter: as a share of the finest detail, and in pixels.
LIFT = 0.02  # Gives the detail that is kept the contrast that the grain had.
SHADING_NOISE = 3.0  # Changes of fewer levels are not shown.
TILE = 8  # In a map's pixels. Tiles in which a coat does not show are skipped.
LONGEST_SIDE = 16383  # OpenCV cannot resample the double of more.
Box = tuple[slice, slice]


class Layer(NamedTuple):
    """A coat in one frame. All but the paint are small maps."""

    paint: Future[np.ndarray]  # From `doubled`.
    shift: np.ndarray
    difference: np.ndarray  # How the scene has changed since it was painted.
    cover: np.ndarray  # From 0 to 1, how far it covers the layers below.
    weight: np.ndarray  # Its share of the finished picture.


def doubled(painted: np.ndarray) -> np.ndarray:
    """A painted frame as a `Layer` holds it."""
    places = np.arange(-REACH, REACH + 1) + 0.25
    taps = np.sinc(CUTOFF * places) * np.cos(np.pi * places / (2 * REACH + 1.5))
    taps = np.convolve(taps, [-LIFT, 1 + 2 * LIFT, -LIFT], "same")
    phases = np.stack([taps, taps[::-1]]) / taps.sum()
    height, width, _ = painted.shape
    wide = cv2.merge([cv2.filter2D(painted, -1, x[None]) for x in phases])
    rows = [cv2.filter2D(wide, -1, y[:, None]) for y in phases]
    return np.stack(rows, axis=1).reshape(2 * height, 2 * width, 3)


def picture_of(layers: list[Layer]) -> np.ndarray:
    """The pixels of these layers, which are given from the bottom up."""
    picture = np.zeros_like(layers[0].paint.result()[::2, ::2])
    difference = np.zeros_like(layers[0].difference)
    for layer in layers:
        _draw(picture, layer)
        difference += cv2.merge([layer.weight] * 3) * layer.difference
    _shade(picture, difference)
    return picture


def _draw(picture: np.ndarray, layer: Layer) -> None:
    paint, shift, cover, weight = layer.paint.result(), layer.shift, layer.cover, layer.weight
    shown = weight > maps.INVISIBLE
    size = picture.shape[1::-1]
    large_shift = cv2.resize(cv2.transform(shift, np.diag(size) / shift.shape[1::-1]), size)
    shown_tiles, mixed_tiles = _tiles_touching(shown), _tiles_touching(cover < 1 - maps.INVISIBLE)

    def moved(box: Box) -> np.ndarray:
        places = cv2.addWeighted(maps.places(*size[::-1])[box], 2, large_shift[box], 2, 0.5)
        return cv2.remap(paint, places, maps.ABSENT, cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)

    for box in _boxes(shown_tiles & ~mixed_tiles, shown, picture):
        picture[box] = moved(box)
    shares = cv2.resize(cover, size)
    for box in _boxes(shown_tiles & mixed_tiles, shown, picture):
        picture[box] = cv2.blendLinear(moved(box), picture[box], shares[box], 1 - shares[box])


def _shade(picture: np.ndarray, difference: np.ndarray) -> None:
    """Add what has changed in the scene since it was painted, such as a shadow or a blink."""
    change = cv2.blur(difference, (3, 3))
    change -= change.clip(-SHADING_NOISE, SHADING_NOISE)
    tiles = _tiles_touching(maps.largest_channel(change) > 0.5)
    if tiles.any():
        large = cv2.resize(change, picture.shape[1::-1])
        for box in _boxes(tiles, change, picture):
            picture[box] = cv2.add(picture[box], large[box], dtype=cv2.CV_8U)


def _tiles_touching(where: np.ndarray) -> np.ndarray:
    """For each tile, whether the true part of a map reaches it once it is enlarged."""
    reach = np.ones((TILE + 2, TILE + 2), np.uint8)
    return cv2.dilate(where.astype(np.uint8), reach, anchor=(1, 1))[::TILE, ::TILE] > 0


def _boxes(tiles: np.ndarray, small: np.ndarray, picture: np.ndarray) -> Iterator[Box]:
    """The picture's rows and columns for each run of chosen tiles."""

    def pixels(start: int, stop: int, axis: int) -> slice:
        side, small_side = picture.shape[axis], small.shape[axis]
        return slice(*(min(side, n * TILE * side // small_side) for n in (start, stop)))

    changes = np.diff(tiles, axis=1, prepend=False, append=False)
    for (row, start), (_, stop) in np.argwhere(changes).reshape(-1, 2, 2).tolist():
        box = pixels(row, row + 1, 0), pixels(start, stop, 1)
        if picture[box].size:
            yield box
