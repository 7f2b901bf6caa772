"""The small maps that a video is measured in, and moving them.

A shift is float32 [h, w, 2]: how far, across and down, each pixel has to look to find its point of
the scene in another frame.
"""

import math
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from PIL import Image

MAP_PIXELS = 320 * 180
SMALLEST_SIDE = 64  # Optical flow needs room for its pyramid.
INVERSION_STEPS = 3
INVISIBLE = 0.004  # A weight that cannot change a byte.
ABSENT: Any = None  # For optional arrays, which OpenCV's type stubs declare as required.


def small_copy(photo: Image.Image) -> np.ndarray:
    """Float32 pixels at the size of the maps, a little blurred against noise and aliasing."""
    scale = min(1.0, math.sqrt(MAP_PIXELS / (photo.width * photo.height)))
    width, height = (max(SMALLEST_SIDE, round(side * scale)) for side in photo.size)
    small = cv2.resize(np.asarray(photo), (width, height), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small.astype(np.float32), (5, 5), 0.9)


@lru_cache(2)
def places(height: int, width: int) -> np.ndarray:
    """Each pixel's x and y, as [height, width, 2]."""
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)


def moved(values: np.ndarray, shift: np.ndarray, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
    """The other frame's values, lined up with this one."""
    return cv2.remap(values, shift, ABSENT, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP, None, border)


def chained(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The shift from frame A to C, given those from A to B and from B to C."""
    return first + moved(second, first)


def inverted(shift: np.ndarray) -> np.ndarray:
    """The shift from frame B to A, given that from A to B. What A does not show gets a guess."""
    inverse = -shift
    for _ in range(INVERSION_STEPS):
        inverse = -moved(shift, inverse)
    return inverse


def in_view(shift: np.ndarray) -> np.ndarray:
    """1 where the other frame shows the pixel's point of the scene, and 0 beyond its borders."""
    return moved(np.ones(shift.shape[:2], np.float32), shift, cv2.BORDER_CONSTANT)


def largest_channel(difference: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(np.abs(difference))
    return np.maximum(np.maximum(red, green), blue)


def grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def spread_of(pixels: np.ndarray) -> float:
    """The contrast of a picture: the deviation of its channels, in levels."""
    return math.sqrt(np.mean(np.square(cv2.meanStdDev(pixels)[1])))
