"""One painted frame, followed through the frames around it."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future

import cv2
import numpy as np

from perfeat_tf.inference.steady import maps
from perfeat_tf.inference.steady.lighting import LitFrame

# Paint fits fully where the scene has changed by less than the first, and not past the second.
ERROR_LEVELS = (10.0, 22.0)
SHADING_FORGIVEN = 0.6  # The share of a broad change that is no error, as the canvas shades it.
EDGE_FORGIVEN = 0.2  # The share of an edge's height that resampling and small slips account for.
# Paint wears when it is stretched by a share between these. The share varies from patch to patch,
# so that a zoom renews the picture a little at a time.
STRETCH_LIMITS, PATCH_SIDE = (0.12, 0.32), 16
WORN_FAULT = 0.12  # Against paint that does not fit. Worn paint can wait a few frames.
FADING = 0.34  # How much of its hold worn paint loses in a frame.


def fit_of(difference: np.ndarray, shift: np.ndarray, frame: LitFrame) -> np.ndarray:
    """From 0 to 1, how well the paint of a frame that differs so much, once moved, suits this."""
    error = maps.largest_channel(difference - SHADING_FORGIVEN * cv2.blur(difference, (15, 15)))
    error -= EDGE_FORGIVEN * frame.edges
    error *= min(1.0, frame.veil.gain**0.5)  # Lifting a veil also raises the noise.
    fit = (ERROR_LEVELS[1] - error) / (ERROR_LEVELS[1] - ERROR_LEVELS[0])
    return fit.clip(0, 1) * np.minimum(1, 2 * maps.in_view(shift))


def stretch_of(shift: np.ndarray) -> np.ndarray:
    """By what share a shift stretches or squeezes the paint at each pixel. Turning it does not."""
    smooth = cv2.blur(shift, (5, 5))
    a, c = cv2.split(cv2.Sobel(smooth, -1, 1, 0, scale=1 / 8))
    b, d = cv2.split(cv2.Sobel(smooth, -1, 0, 1, scale=1 / 8))
    # The Jacobian [[1 + a, b], [c, 1 + d]] has singular values of `zoom` plus and minus `shear`.
    zoom, shear = cv2.magnitude(2 + a + d, c - b) / 2, cv2.magnitude(a - d, c + b) / 2
    return np.abs(zoom - 1) + shear


def fault_of(fit: np.ndarray, is_worn: np.ndarray) -> np.ndarray:
    """How badly other paint is needed: 0 where this is sound, and 1 where it does not fit."""
    return np.maximum(fit <= 0.5, is_worn * np.float32(WORN_FAULT))


class Coat:
    """A painted frame, and where it belongs in the current one.

    Args:
        paint: Its pixels, once they are painted.
        painted: The frame that was painted.
        shifts: To that frame: from the current one, and from each later one up to itself.
        frame: The current frame.

    Attributes:
        shift: From the current frame to the painted one.
        difference: How the scene has changed since.
        hold: From 0 to 1, how far it covers the newer coats.
        fault: Its `fault_of`.
        is_retired: Set this to fade all of it out.
    """

    def __init__(
        self,
        paint: Future[np.ndarray],
        painted: LitFrame,
        shifts: Sequence[np.ndarray],
        frame: LitFrame,
    ) -> None:
        self.paint, self.is_retired = paint, False
        self._small, self._revision, self._planned = painted.small, painted.revision, deque(shifts)
        height, width = painted.small.shape[:2]
        patches = height // PATCH_SIDE, width // PATCH_SIDE
        limits = np.random.RandomState(0).uniform(*STRETCH_LIMITS, patches).astype(np.float32)
        self._stretch_limits = cv2.resize(limits, (width, height), interpolation=cv2.INTER_CUBIC)
        self.shift, self.hold = shifts[0], np.ones((height, width), np.float32)
        self.advance(frame)

    @property
    def is_early(self) -> bool:
        """Whether the painted frame is still to come."""
        return bool(self._planned)

    def shift_from(self, upcoming: Sequence[LitFrame]) -> np.ndarray:
        """What `shift` will be after these frames."""
        shift = self.shift
        for n, frame in enumerate(upcoming):
            assert frame.step
            is_planned = n < len(self._planned)
            shift = self._planned[n] if is_planned else maps.chained(frame.step.backward, shift)
        return shift

    def advance(self, frame: LitFrame) -> None:
        """Move on to the next frame."""
        if self._planned:
            self.shift, hold = self._planned.popleft(), np.ones_like(self.hold)
        else:
            assert frame.step
            self.shift = maps.chained(frame.step.backward, self.shift)
            hold = maps.moved(self.hold, frame.step.backward)
        self.difference = frame.difference_from(self._small, self._revision, self.shift)
        self._fit, self.hold = fit_of(self.difference, self.shift, frame), hold
        is_worn = stretch_of(self.shift) > maps.moved(self._stretch_limits, self.shift)
        # Paint that has lost half of its hold is given up, so that it cannot come and go.
        self.fault = fault_of(np.minimum(hold, self._fit) * (not self.is_retired), is_worn)

    def give_way(self, newer_fault: np.ndarray) -> None:
        """Fade where this paint does not fit, or is worn and the newer coats are sound."""
        stays = (self.fault < 1) & (self.fault <= newer_fault)
        change = stays * np.float32(2 * FADING) - np.float32(FADING)
        self.hold = np.minimum(self.hold + change, self._fit).clip(0, 1)
