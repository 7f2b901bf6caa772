"""Moves an earlier frame's sources with the scene, so that the next frame can keep its strokes."""

from keras import ops

from perfeat_tf.layers.base import Tensor, taken
from perfeat_tf.presets.qualities import ORIGIN_SPACING, Pass


def followed(sources: Tensor, origins: Tensor, pitch: Tensor, step: Pass) -> Tensor:
    """For each node, the source that the earlier frame had at the same point of the scene.

    A node that was out of view gets 0, which lies in a sheet's margin and so is never chosen.

    Args:
        sources: The same pass's sources in the earlier frame.
        origins: [H/4 + 1, W/4 + 1, 2]: the x and y in that frame of every fourth pixel corner.
        pitch: The side of the sheets at the pass's octave.
    """
    every = step.stride * 2**step.octave // ORIGIN_SPACING
    places = ops.cast(ops.floor(origins[::every, ::every] / 2**step.octave + 0.5), "int32")
    rows, columns = ops.shape(sources)
    row, down, in_rows = _nearest_node(places[..., 1], step.stride, rows)
    column, across, in_columns = _nearest_node(places[..., 0], step.stride, columns)
    nearest = taken(ops.reshape(sources, (-1,)), row * columns + column)
    continued = ops.maximum(nearest + down * pitch + across, 0)
    return ops.where(in_rows & in_columns, continued, 0)


def _nearest_node(place: Tensor, stride: int, count: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Along one axis: the node, how far past it the place is, and whether it is that near."""
    node = ops.minimum(ops.maximum((place + stride // 2) // stride, 0), count - 1)
    offset = place - stride * node
    return node, offset, (offset >= -stride // 2) & (offset <= stride // 2)
