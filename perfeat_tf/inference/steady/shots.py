"""Links each frame to the one before it, or finds that a new shot begins."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise, takewhile
from typing import NamedTuple, Protocol, TypeVar

import cv2
import numpy as np
from PIL import Image

from perfeat_tf.inference.compositing import without_alpha
from perfeat_tf.inference.steady import maps, motion
from perfeat_tf.inference.steady.exposure import Exposure, exposure_change
from perfeat_tf.inference.workers import ahead

# It is a cut if motion and light leave an error of this share of the contrast, and these levels.
CUT_SHARE, CUT_LEVELS = 0.3, 2.0
SUDDEN_GAIN = 1.15  # A larger change of light may be a cut in disguise, so it must fit better.
SAME_DETAIL = 0.75  # Frames whose detail correlates so well show one scene, however it is lit.
BLANK_SPREAD = 1.0  # A picture that emerges from a frame with less contrast is a new shot.


class Step:
    """What changes between two neighbouring frames, given as small copies of one size.

    Attributes:
        exposure: The change of light.
        is_cut: Whether they show different scenes.
        backward: The shift from the later frame to the earlier one.
    """

    def __init__(self, before: np.ndarray, after: np.ndarray) -> None:
        flow = motion.optical_flow(after, before)
        seen = maps.in_view(flow) > 0.5
        lined_up = maps.moved(before, flow)
        self.exposure = exposure_change(lined_up, after)
        error = maps.largest_channel(after - self.exposure.applied_to(lined_up))
        old_spread, spread = maps.spread_of(before), maps.spread_of(after)
        emerges = old_spread < BLANK_SPREAD and spread > 2 * old_spread + 0.1
        is_sudden = not 1 / SUDDEN_GAIN < self.exposure.gain < SUDDEN_GAIN
        most_error = CUT_SHARE * (0.5 if is_sudden else 1) * spread + CUT_LEVELS
        is_unexplained = np.mean(error * seen) > most_error
        self.is_cut = emerges or (is_unexplained and not _share_detail(lined_up, after))

        relit = self.exposure.applied_to(before).clip(0, 255)
        self.backward = motion.scene_shift(after, relit, motion.camera_motion(after, relit), flow)

    @cached_property
    def forward(self) -> np.ndarray:
        """The shift from the earlier frame to the later one."""
        return maps.inverted(self.backward)


def _share_detail(first: np.ndarray, second: np.ndarray) -> bool:
    a, b = (light - cv2.blur(light, (7, 7)) for light in map(maps.grey, (first, second)))
    return bool(np.sum(a * b) > SAME_DETAIL * np.linalg.norm(a) * np.linalg.norm(b))


@dataclass(frozen=True)
class Frame:
    """A frame of a shot.

    Attributes:
        image: As it was given, RGB or RGBA.
        small: Its `small_copy`.
        step: From the frame before. None at the start of a shot.
        exposure: Its light against that of the shot's first frame.
    """

    image: Image.Image
    small: np.ndarray
    step: Step | None
    exposure: Exposure


class _Seen(NamedTuple):
    image: Image.Image
    small: np.ndarray


def linked(images: Iterable[Image.Image]) -> Iterator[Frame]:
    seen = (_Seen(image, maps.small_copy(without_alpha(image))) for image in images)
    exposure = Exposure()
    with ThreadPoolExecutor(1) as pool:  # One frame is measured while an earlier one is painted.
        for (_, after), measured in ahead(pool, _step, pairwise(chain([None], seen))):
            assert after
            step = measured.result()
            exposure = exposure.then(step.exposure) if step else Exposure()
            yield Frame(after.image, after.small, step, exposure)


def _step(pair: tuple[_Seen | None, _Seen | None]) -> Step | None:
    """None if the later frame begins a shot."""
    before, after = pair
    if not before or not after or before.image.size != after.image.size:
        return None
    step = Step(before.small, after.small)
    return None if step.is_cut else step


class _InShot(Protocol):
    @property
    def step(self) -> Step | None: ...


Item = TypeVar("Item", bound=_InShot)


def with_upcoming(frames: Iterator[Item], most: int) -> Iterator[tuple[Item, list[Item]]]:
    """Each frame, with up to `most` of those that follow it in its shot."""
    waiting = deque(islice(frames, most))
    while True:
        waiting.extend(islice(frames, 1))
        if not waiting:
            return
        frame = waiting.popleft()
        yield frame, list(takewhile(lambda later: later.step, waiting))
