"""Lays the chosen patches of the painting, overlapping, into a picture."""

import itertools
from typing import Any

import numpy as np
from keras import ops

from perfeat_tf.layers.base import Tensor, taken
from perfeat_tf.layers.brushwork.step import Step
from perfeat_tf.presets.qualities import PATCH

WINDOW_POWER = 2.5
# How many cells a side of a patch covers, by stride. A fourth at stride 2 would weigh under 2%.
OVERLAPS = {2: 3, 4: 2}


class Lay(Step):
    """Makes each cell of the picture a windowed mean of its nearest nodes' patches.

    Args:
        stride: Between nodes, in the pixels that were searched.
        zoom: How many times larger the laid picture is than the searched one.

    Call arguments:
        sources: [rows, columns].
        paint: The `paint_table` of this zoom.
        pitch: The side of the searched sheets.

    Returns:
        A picture of `stride * zoom` pixels between nodes.
    """

    def __init__(self, stride: int, zoom: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.stride, self.zoom = stride, zoom

    def _window(self) -> np.ndarray:
        """Weights [overlap, stride, zoom] for each part of a patch. They sum to 1 over parts."""
        length = OVERLAPS[self.stride] * self.stride * self.zoom
        from_centre = np.arange(length) + 0.5 - length / 2
        wave = np.cos(np.pi * from_centre / (PATCH * self.zoom)) ** WINDOW_POWER
        wave = wave.reshape(-1, self.stride, self.zoom)
        return wave / wave.sum(axis=0)

    def call(self, sources: Tensor, paint: Tensor, pitch: Tensor) -> Tensor:
        stride, zoom, window = self.stride, self.zoom, self._window()
        overlap, on_nodes = len(window), len(window) % 2 == 1
        if on_nodes:  # Cells are centred on the nodes, so the outer ones need one more neighbour.
            sources = ops.concatenate([sources[:1], sources, sources[-1:]])
            sources = ops.concatenate([sources[:, :1], sources, sources[:, -1:]], axis=1)
        # A cell is the first part of the patch after it, and the last part of the patch before.
        nodes = [slice(overlap - 1 - part, -part or None) for part in range(overlap)]
        in_cell = np.indices((stride, stride), np.int32).reshape(2, -1) - overlap * stride // 2
        total = None
        for down, across in itertools.product(range(overlap), repeat=2):
            offsets = pitch * (in_cell[0] + down * stride) + (in_cell[1] + across * stride)
            index = ops.expand_dims(sources[nodes[down], nodes[across]], -1) + offsets
            weights = np.einsum("ay,bx,c->abyxc", window[down], window[across], np.ones(3) / 255)
            weights = weights.reshape(stride * stride, -1).astype(np.float32)
            part = ops.cast(taken(paint, index, axis=1), "float32") * weights
            total = part if total is None else total + part
        cells = ops.reshape(total, (*ops.shape(total)[:3], weights.size))
        picture = ops.depth_to_space(cells, stride)
        if on_nodes:
            picture = picture[:, stride // 2 : -stride // 2, stride // 2 : -stride // 2]
        return ops.depth_to_space(picture, zoom) if zoom > 1 else picture
