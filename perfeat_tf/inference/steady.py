"""Keeps brushwork from flickering, by carrying it along with the motion.

Every few frames one is painted. The frames between are made from the painted ones on either side,
moved by optical flow and cross-faded, so the brushwork sticks to the scene and changes slowly.
Nothing is warped twice, so blur does not build up. A frame that its neighbours cannot explain
(a cut, fast motion) is painted too.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np
from PIL import Image

Tag = TypeVar("Tag")
KEY_INTERVAL = 8
FLOW_SIDE = 384
# A moved frame is trusted fully where it differs by less than the first, and not past the second.
ERROR_LEVELS = (8.0, 20.0)
UNEXPLAINED_SHARE = 0.003
_ABSENT: Any = None  # For optional arrays, which OpenCV's type stubs declare as required.


class _Key(NamedTuple):
    small: np.ndarray
    painted: np.ndarray


def steadied(
    frames: Iterable[tuple[Tag, Image.Image]], paint: Callable[[Image.Image], Image.Image]
) -> Iterator[tuple[Tag, Image.Image]]:
    """Paint tagged frames in order, holding at most `KEY_INTERVAL` of them."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(1)

    def key(image: Image.Image) -> _Key:
        return _Key(_small(image), np.asarray(paint(image))[..., :3])

    def between(image: Image.Image, before: _Key, after: _Key, time: float) -> np.ndarray:
        small = _small(image)
        (first, first_trust), (second, second_trust) = (
            _moved(flow, small, neighbour, image.size) for neighbour in (before, after)
        )
        weight = time * (second_trust + 1e-3)
        weight /= weight + (1 - time) * (first_trust + 1e-3)
        mixed = _mix(first, second, weight)
        doubt = 1 - np.maximum(first_trust, second_trust)
        if doubt.mean() < UNEXPLAINED_SHARE:
            return mixed
        if doubt.mean() > 0.3:
            return key(image).painted
        return _mix(mixed, key(image).painted, cv2.blur(cv2.dilate(doubt, np.ones((7, 7))), (5, 5)))

    remaining = iter(frames)
    before: _Key | None = None
    while span := list(islice(remaining, KEY_INTERVAL if before else 1)):
        after = key(span[-1][1])
        for n, (tag, image) in enumerate(span, 1):
            if before is None or n == len(span):
                result = Image.fromarray(after.painted)
            else:
                result = Image.fromarray(between(image, before, after, n / len(span)))
            if image.mode == "RGBA":
                result.putalpha(image.getchannel("A"))
            yield tag, result
        before = after


def _small(image: Image.Image) -> np.ndarray:
    scale = min(1.0, FLOW_SIDE / max(image.size))
    width, height = (max(64, round(side * scale)) for side in image.size)
    pixels = np.asarray(image.convert("RGB"))
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def _moved(
    flow: cv2.DISOpticalFlow, small: np.ndarray, key: _Key, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """A painted frame moved to line up with `small`, and a small map of how far to trust it."""
    small_height, small_width = small.shape[:2]
    source = cv2.resize(key.small, (small_width, small_height))
    greys = [cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (small, source)]
    motion = flow.calc(greys[0], greys[1], _ABSENT)

    def warp(pixels: np.ndarray, shift: np.ndarray, method: int, border: int) -> np.ndarray:
        return cv2.remap(pixels, shift, _ABSENT, method | cv2.WARP_RELATIVE_MAP, None, border)

    expected = warp(source, motion, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
    error = cv2.absdiff(cv2.blur(expected, (3, 3)), cv2.blur(small, (3, 3)))
    error = np.maximum(np.maximum(error[..., 0], error[..., 1]), error[..., 2]).astype(np.float32)
    trust = np.clip((ERROR_LEVELS[1] - error) / (ERROR_LEVELS[1] - ERROR_LEVELS[0]), 0, 1)
    trust *= warp(np.ones_like(trust), motion, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)
    scale = np.array([size[0] / small_width, size[1] / small_height], np.float32)
    painted = key.painted if key.painted.shape[1::-1] == size else cv2.resize(key.painted, size)
    moved = warp(painted, cv2.resize(motion * scale, size), cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    return moved, cv2.blur(trust, (3, 3))


def _mix(first: np.ndarray, second: np.ndarray, small_weight: np.ndarray) -> np.ndarray:
    weight = cv2.resize(small_weight, (first.shape[1], first.shape[0]))
    return cv2.blendLinear(first, second, 1 - weight, weight)
