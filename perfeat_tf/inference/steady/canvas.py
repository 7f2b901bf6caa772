"""Decides which frames to paint, and puts every frame together from their coats."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor

import cv2
import numpy as np
from PIL import Image

from perfeat_tf.errors import PerfeatError
from perfeat_tf.inference.compositing import without_alpha
from perfeat_tf.inference.continuity import FrameLink
from perfeat_tf.inference.steady import drawing, maps
from perfeat_tf.inference.steady.coat import STRETCH_LIMITS, Coat, fault_of, fit_of, stretch_of
from perfeat_tf.inference.steady.lighting import LitFrame, lit
from perfeat_tf.inference.steady.shots import linked, with_upcoming
from perfeat_tf.inference.workers import ahead

Painter = Callable[[Image.Image, FrameLink], Image.Image]
_Plan = tuple[LitFrame, list[list[drawing.Layer]]]  # A frame, and each painter's layers for it.

FRAMES_AHEAD = 8  # How much later a frame may be that is painted for the current one.
# A frame is painted when more of the view than this has no sound paint, or when less has waited.
BARE_SHARE, PATIENCE = 0.006, 4
# A place that is wrong by so many levels counts so many times, so that a thrown ball is painted.
GLARING_LEVELS, GLARING_WEIGHT = 40, 18
FAINTEST = 0.08  # A coat that would show less than this is not worth drawing.
MOST_COATS = 4  # Besides the one that is fading out.


def steadied(
    images: Iterable[Image.Image], painters: Sequence[Painter]
) -> Iterator[tuple[Image.Image, list[Image.Image]]]:
    """Each RGB or RGBA frame, with the steady RGB picture that each painter makes of it."""
    # No plan depends on the paint, so planning, painting and drawing each have a thread.
    with ThreadPoolExecutor(1) as painting, ThreadPoolExecutor(1) as drawer:
        for (frame, _), pictures in ahead(drawer, _drawn, _planned(images, painters, painting)):
            yield frame.image, pictures.result()


def _planned(
    images: Iterable[Image.Image], painters: Sequence[Painter], painting: Executor
) -> Iterator[_Plan]:
    for frame, upcoming in with_upcoming(lit(linked(map(_checked, images))), FRAMES_AHEAD):
        if frame.step is None or not frame.shows_paint:
            canvases = [Canvas(paint, painting) for paint in painters]
        yield frame, [x.layers(frame, upcoming) if frame.shows_paint else [] for x in canvases]


def _checked(image: Image.Image) -> Image.Image:
    if max(image.size) > drawing.LONGEST_SIDE:
        raise PerfeatError(
            f"frames of {image.width}x{image.height} have a side past {drawing.LONGEST_SIDE}; "
            "give a smaller size"
        )
    return image


def _drawn(plan: _Plan) -> list[Image.Image]:
    frame, stacks = plan
    if not frame.shows_paint:
        return [without_alpha(frame.image).copy() for _ in stacks]
    return [frame.relit(drawing.picture_of(layers)) for layers in stacks]


class Canvas:
    """The coats of one shot. The oldest that fits a place shows there, so strokes stay put.

    Args:
        painting: Runs `paint`. It must take one job at a time, as each continues the last.
    """

    def __init__(self, paint: Painter, painting: Executor) -> None:
        self.paint, self.painting, self.link = paint, painting, FrameLink()
        self.coats: list[Coat] = []
        self.neglect = 0.0  # The bare shares of the frames since one was painted, summed.

    def layers(self, frame: LitFrame, upcoming: list[LitFrame]) -> list[drawing.Layer]:
        """What to draw for a frame, from the bottom up. Call this for each frame in turn."""
        need: np.ndarray = np.ones(frame.small.shape[:2], np.float32)
        for coat in self.coats:
            coat.advance(frame)
            need = np.minimum(need, coat.fault)
        newest = self.coats[-1] if self.coats else None
        bare_share = _weighted_share(need, newest.difference, newest.shift) if newest else 1.0
        self.neglect += bare_share
        if bare_share > BARE_SHARE or self.neglect > PATIENCE * BARE_SHARE:
            self._add_coat(frame, upcoming, need)
            self.neglect = 0.0

        newer_fault: np.ndarray = np.ones_like(need)
        for coat in reversed(self.coats):
            coat.give_way(newer_fault)
            newer_fault = np.minimum(newer_fault, coat.fault)
        return self._stacked()

    def _stacked(self) -> list[drawing.Layer]:
        layers = []
        left: np.ndarray = np.ones_like(self.coats[0].hold)
        for coat in self.coats:
            if coat is self.coats[-1]:  # The newest shows wherever no other does.
                cover = np.ones_like(left)
            else:
                cover = cv2.blur(cv2.erode(coat.hold, maps.ABSENT), (3, 3))
                cover = ((cover - FAINTEST) / (1 - 2 * FAINTEST)).clip(0, 1)
            weight = left * cover
            layers.append(drawing.Layer(coat.paint, coat.shift, coat.difference, cover, weight))
            left = left - weight
        self._thin_out([layer.weight for layer in layers])
        return layers[::-1]

    def _add_coat(self, frame: LitFrame, upcoming: list[LitFrame], need: np.ndarray) -> None:
        """Paint the latest frame that can stand in for this one, as it will serve longest."""
        later = upcoming[: _reach(frame, upcoming, need)]
        chosen = later[-1] if later else frame
        shifts = [np.zeros((*need.shape, 2), np.float32)]
        for each in reversed(later):
            assert each.step
            shifts.insert(0, maps.chained(each.step.forward, shifts[0]))
        from_last = self.coats[-1].shift_from(later) if self.coats else shifts[-1]
        paint = self.painting.submit(self._painted, chosen, from_last)
        self.coats.append(Coat(paint, chosen, shifts, frame))

    def _painted(self, frame: LitFrame, from_last: np.ndarray) -> np.ndarray:
        self.link.shot, self.link.shift = frame.shot, from_last
        return drawing.doubled(np.asarray(self.paint(frame.photo(), self.link)))

    def _thin_out(self, weights: list[np.ndarray]) -> None:
        """Drop the coats that no longer show. If there are still too many, retire the least."""
        *older, newest = self.coats
        shown = {
            coat: weight.mean()
            for coat, weight in zip(older, weights[:-1], strict=True)
            if weight.max() > maps.INVISIBLE or coat.is_early
        }
        staying = [coat for coat in shown if not coat.is_retired]
        # When every frame adds a coat, there is no time for each retired one to fade.
        self.coats = [*(shown if len(shown) <= MOST_COATS else staying), newest]
        if len(staying) >= MOST_COATS:
            min(staying, key=shown.__getitem__).is_retired = True


def _weighted_share(need: np.ndarray, difference: np.ndarray, shift: np.ndarray) -> float:
    """How much of the view needs paint, given the difference and shift of what fills in."""
    is_glaring = maps.largest_channel(difference) * np.floor(maps.in_view(shift)) > GLARING_LEVELS
    return float(need.mean() + (GLARING_WEIGHT - 1) * (is_glaring & (need == 1)).mean())


def _reach(frame: LitFrame, upcoming: list[LitFrame], need: np.ndarray) -> int:
    """How many of the upcoming frames show nearly all that needs paint in this one."""
    shift = np.zeros((*need.shape, 2), np.float32)
    for count, later in enumerate(upcoming):
        assert later.step
        shift = maps.chained(shift, later.step.forward)
        difference = frame.difference_from(later.small, later.revision, shift)
        fit = fit_of(difference, shift, frame)
        missed = np.minimum(need, fault_of(fit, stretch_of(shift) > STRETCH_LIMITS[0]))
        is_dimmer = later.veil.gain < 0.9 * min(1, frame.veil.gain)
        if _weighted_share(missed, difference, shift) > BARE_SHARE / 2 or is_dimmer:
            return count
    return len(upcoming)
