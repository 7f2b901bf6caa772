"""How the scene moves from one frame to another.

Optical flow wanders on plain areas, where a photo hides that but brushwork does not. So the
camera's rigid motion is used wherever the flow does not explain the frame clearly better.
"""

import cv2
import numpy as np

from perfeat_tf.inference.steady import maps

MOST_CORNERS, FEWEST_CORNERS, CORNER_SPACING = 150, 8, 12
CORNER_QUALITY = 0.001  # Against the best corner. It is low, to reach soft backgrounds.
CORNER_TOLERANCE = 0.25  # How far, in pixels, a corner may stray from the camera's motion.
STILL_DISTANCE, STILL_SHARE = 0.03, 0.3  # The camera is still if so many corners move so little.
LEAST_SPAN = 0.4  # Corners within less of the frame's width are those of an object.
VOTE_WINDOW, VOTE_LEVELS = (15, 15), 0.25  # A place that a motion changes less has no opinion.
# The flow is used where the camera's error is this many times its own, and a margin more.
FLOW_RATIO = 1.1
# Noise on a plain area fits some wild flow a little better, so the margin grows with the flow's
# departure from the camera's motion.
FLOW_MARGINS, FLOW_DEPARTURES = (0.05, 0.6), (1.0, 2.0)  # In levels, and in pixels.
# Much smoother than OpenCV's default. Noise in the flow makes paint tremble, and stretches it.
SMOOTHNESS, SMOOTHING_STEPS = 120.0, 8
FLOW_WINDOW, LARGEST_HOLE = (7, 7), np.ones((15, 15), np.uint8)


def optical_flow(small: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The shift from `small` to `other`, whatever their brightness and contrast."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(0)
    flow.setVariationalRefinementAlpha(SMOOTHNESS)
    flow.setVariationalRefinementIterations(SMOOTHING_STEPS)
    return flow.calc(_standardized(small), _standardized(other), maps.ABSENT)


def camera_motion(small: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pan, roll and zoom from `small` to `other`, which are lit alike, as a matrix [2, 3]."""
    still = np.eye(2, 3)
    first, second = _standardized(small), _standardized(other, like=small)
    starts = cv2.goodFeaturesToTrack(first, MOST_CORNERS, CORNER_QUALITY, CORNER_SPACING)
    if starts is None:
        return still
    ends, found, _ = cv2.calcOpticalFlowPyrLK(first, second, starts, maps.ABSENT, winSize=(15, 15))
    starts, ends = starts[found == 1], ends[found == 1]
    if len(starts) < FEWEST_CORNERS:
        return still
    if np.mean(np.linalg.norm(ends - starts, axis=1) < STILL_DISTANCE) > STILL_SHARE:
        return still
    matrix, agrees = cv2.estimateAffinePartial2D(
        starts, ends, ransacReprojThreshold=CORNER_TOLERANCE
    )
    if matrix is None or agrees.sum() < FEWEST_CORNERS:
        return still
    span = np.ptp(starts[agrees.ravel() == 1, 0]) / small.shape[1]
    return matrix if span > LEAST_SPAN and _suits_most(small, other, matrix) else still


def _suits_most(small: np.ndarray, other: np.ndarray, camera: np.ndarray) -> bool:
    """Whether more of the view is for this motion than for none.

    Before a plain wall nearly all corners are the subject's, but the wall's shading has a say here.
    """
    rigid = _shift_of(camera, small)
    gain = maps.largest_channel(small - other)
    gain -= maps.largest_channel(small - maps.moved(other, rigid))
    gain = cv2.blur(gain * _wholly_in_view(rigid), VOTE_WINDOW)
    return bool(np.mean(gain > VOTE_LEVELS) >= np.mean(gain < -VOTE_LEVELS))


def _shift_of(camera: np.ndarray, small: np.ndarray) -> np.ndarray:
    return cv2.transform(maps.places(*small.shape[:2]), camera - np.eye(2, 3))


def _wholly_in_view(shift: np.ndarray) -> np.ndarray:
    return np.floor(maps.in_view(shift) + 0.01)


def scene_shift(
    small: np.ndarray, other: np.ndarray, camera: np.ndarray, flow: np.ndarray
) -> np.ndarray:
    """The shift from `small` to `other`, which are lit alike: the camera's, or else the flow."""
    rigid = _shift_of(camera, small)
    seen = _wholly_in_view(rigid)

    def error_of(shift: np.ndarray) -> np.ndarray:
        return cv2.blur(seen * maps.largest_channel(small - maps.moved(other, shift)), FLOW_WINDOW)

    margin = np.interp(cv2.magnitude(*cv2.split(flow - rigid)), FLOW_DEPARTURES, FLOW_MARGINS)
    is_moving = error_of(rigid) > FLOW_RATIO * error_of(flow) + margin
    # Only the edges of a plain object show that it moves, so the gaps between them are closed.
    moving = cv2.morphologyEx(is_moving.astype(np.uint8), cv2.MORPH_CLOSE, LARGEST_HOLE)
    share = cv2.blur(moving.astype(np.float32), (3, 3))
    return rigid + cv2.merge([share, share]) * (flow - rigid)


def _standardized(small: np.ndarray, like: np.ndarray | None = None) -> np.ndarray:
    """Luma as bytes, which reach three deviations to each side of its mean, or of another's."""
    light = maps.grey(small)
    mean, deviation = map(
        np.ndarray.item, cv2.meanStdDev(light if like is None else maps.grey(like))
    )
    levels = 128 + (light - mean) * (42 / (deviation + 0.5))
    return levels.clip(0, 255).astype(np.uint8)
