"""Paintings as a stack of square sheets, each with a box that patches may come from."""

import numpy as np
from keras import ops

from perfeat_tf.layers.base import Tensor, taken
from perfeat_tf.layers.brushwork.filters import luma
from perfeat_tf.layers.resizing import mirrored_to, rounded_up
from perfeat_tf.presets.qualities import SIDE_MULTIPLE

SMALLEST_PAINTING = 128
MARGIN = 1 / 32  # Of each side is never used, as signatures and bits of frame lie there.
FRAME_REACH = 0.14  # How far in a frame or a mount is looked for.
FRAME_STEP, FRAME_STRAIGHTNESS = 0.04, 0.75


def _frame_depths(light: Tensor) -> tuple[Tensor, Tensor]:
    """How many rows to leave out at the top and at the bottom of a luma map [H, W].

    A frame's or a mount's edge is a step of luma in one direction along nearly all of a row.
    """
    steps = light[4:] - light[:-4]
    step = ops.abs(ops.mean(steps, axis=1))
    is_edge = (step > FRAME_STEP) & (step > FRAME_STRAIGHTNESS * ops.mean(ops.abs(steps), axis=1))
    height = ops.cast(ops.shape(light)[0], "float32")
    row = ops.cast(ops.arange(ops.shape(steps)[0], dtype="int32"), "float32") + 2

    def deepest(depth: Tensor) -> Tensor:
        found = ops.cast(is_edge & (depth < FRAME_REACH * height), "float32") * (depth + 2)
        return ops.maximum(ops.max(found), MARGIN * height)

    return deepest(row), deepest(height - 1 - row)


def sheet_of(pixels: Tensor) -> tuple[Tensor, Tensor]:
    """A painting [1, H, W, 3] with even sides, mirrored out to a square.

    Returns:
        The square, and the box inside any frame as [1, 4]: top, left, bottom and right.
    """
    height, width = (rounded_up(side, 2, SMALLEST_PAINTING) for side in ops.shape(pixels)[1:3])
    pixels = mirrored_to(pixels, height, width)
    light = ops.squeeze(luma(ops.cast(pixels, "float32") / 255), (0, 3))
    (top, bottom), (left, right) = _frame_depths(light), _frame_depths(ops.transpose(light))
    box = [top, left, ops.cast(height, "float32") - bottom, ops.cast(width, "float32") - right]
    side = rounded_up(height, SIDE_MULTIPLE, rounded_up(width, SIDE_MULTIPLE))
    return mirrored_to(pixels, side, side), ops.stack(box)[None]


def with_views(sheets: Tensor, boxes: Tensor, shares: Tensor, views: int) -> list[Tensor]:
    """Add transposed and mirrored copies, so that an edge at any angle finds peers.

    Every painting gets the same number of views: enough for `views` sheets in all.
    """
    if views == 1:
        return [sheets, boxes, shares / ops.sum(shares)]
    count, side = ops.shape(sheets)[0], ops.cast(ops.shape(sheets)[1], "float32")
    sheets = ops.concatenate([sheets, ops.transpose(sheets, (0, 2, 1, 3))])
    boxes = ops.concatenate([boxes, taken(boxes, [1, 0, 3, 2], axis=1)])
    flipped = np.array([0, 1, 0, 1], np.float32)
    mirrored_boxes = side * flipped + taken(boxes, [0, 3, 2, 1], axis=1) * (1 - 2 * flipped)
    kept = (views + count - 1) // count * count
    shares = ops.concatenate([shares] * 4)[:kept]
    return [
        ops.concatenate([sheets, ops.flip(sheets, 2)])[:kept],
        ops.concatenate([boxes, mirrored_boxes])[:kept],
        shares / ops.sum(shares),
    ]


def inside(boxes: Tensor, side: Tensor) -> Tensor:
    """1 inside each box and 0 outside, as [N, side, side, 1]."""
    places = ops.cast(ops.arange(side, dtype="int32"), "float32")
    rows, columns = (
        ops.cast((places >= boxes[:, n : n + 1]) & (places < boxes[:, n + 2 : n + 3]), "float32")
        for n in range(2)
    )
    return ops.reshape(rows, (-1, side, 1, 1)) * ops.reshape(columns, (-1, 1, side, 1))


def pixel_weights(boxes: Tensor, shares: Tensor, side: Tensor) -> Tensor:
    """Weights [N, side, side, 1] that spread each sheet's share evenly over its box.

    Their mean is 1. Weights that summed to 1 would be too small for float16.
    """
    mask = inside(boxes, side)
    shares = ops.reshape(shares / ops.mean(shares), (-1, 1, 1, 1))
    return mask * (shares / ops.mean(mask, (1, 2), keepdims=True))
