"""Chooses each node's source in the painting."""

from typing import Any

import numpy as np
from keras import ops

from perfeat_tf.layers.base import Tensor, taken
from perfeat_tf.layers.brushwork.descriptors import described
from perfeat_tf.layers.brushwork.prices import key_prices
from perfeat_tf.layers.brushwork.step import Step, Tables
from perfeat_tf.layers.neighbours import cheapest
from perfeat_tf.presets.qualities import DESCRIPTOR_SIZE, JITTER_ROWS, Pass, Quality

FORBIDDEN = np.array([3e4], np.float32)  # A price above any distance.
EARLIER_DISCOUNT, EARLIER_BONUS = 0.55, 0.03  # For a source that the frame before had.


def shifted(nodes: Tensor, distance: int, axis: int) -> Tensor:
    """Each node's value moved `distance` along `axis`. Nodes at the border keep their own."""
    if axis == 0:
        parts = [nodes[:distance], nodes[:-distance]]
        return ops.concatenate(parts if distance > 0 else [nodes[-distance:], nodes[distance:]])
    parts = [nodes[:, :distance], nodes[:, :-distance]]
    return ops.concatenate(
        parts if distance > 0 else [nodes[:, -distance:], nodes[:, distance:]], 1
    )


def carried(sources: Tensor, pitch: Tensor, zoom: int, apart: int, stride: int) -> Tensor:
    """The same sources for closer nodes, each of which continues the nearest earlier one.

    Args:
        pitch: The side of the sheets that the result points into.
        zoom: How many times larger those sheets are than the earlier ones.
        apart, stride: The earlier nodes' spacing and the new one, in the larger sheets' pixels.
    """
    if zoom > 1:
        column = sources % (pitch // zoom)
        sources = zoom * zoom * (sources - column) + zoom * column
    if apart == stride:
        return sources
    for axis, unit in enumerate([pitch, 1]):
        end = apart * (ops.shape(sources)[axis] - 1) + 1
        place = ops.arange(0, end, stride, dtype="int32")
        nearest = (place + (apart - 1) // 2) // apart
        offset = ops.expand_dims((place - apart * nearest) * unit, 1 - axis)
        sources = taken(sources, nearest, axis=axis) + offset
    return sources


def _cheaper(
    candidates: Tensor, cost: Tensor, sources: Tensor, least: Tensor
) -> tuple[Tensor, Tensor]:
    return ops.where(cost < least, candidates, sources), ops.minimum(cost, least)


class Search(Step):
    """Takes each node's cheapest key, then lets other sources offer to continue through it.

    Call arguments:
        picture: [1, H, W, 3], at the pass's octave.
        tables: That octave's `key_tables`, and its `key_of_sources` as `key_of`.
        pitch: The side of that octave's sheets.
        jitter: Standard normal noise, [JITTER_ROWS, 32].
        balance: See `key_prices`. None makes every key free.
        inherited: The pass before's sources, after `carried`.
        earlier: This pass's sources in an earlier frame of a video, after `followed`.

    Returns:
        Sources, int32 [H/stride + 1, W/stride + 1].
    """

    def __init__(self, step: Pass, quality: Quality, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.step, self.quality = step, quality

    def call(
        self,
        picture: Tensor,
        tables: Tables,
        pitch: Tensor,
        jitter: Tensor = None,
        balance: Tensor = None,
        inherited: Tensor = None,
        earlier: Tensor = None,
    ) -> Tensor:
        queries, keys = described(picture, self.step.stride), ops.squeeze(tables["keys"], 0)
        rows = (ops.reshape(queries, (-1, DESCRIPTOR_SIZE)) - tables["centre"]) * tables["scale"]
        prices = np.zeros(keys.shape[0], np.float32)
        if balance is not None:
            prices = key_prices(rows, keys, balance, self.quality.samples)
        if jitter is not None:
            numbers = ops.arange(ops.shape(rows)[0], dtype="int32") % JITTER_ROWS
            noise = jitter * (self.quality.jitter / DESCRIPTOR_SIZE**0.5)
            rows = rows + taken(noise, numbers)
        sources = taken(ops.squeeze(tables["sources"], 0), cheapest(rows, keys, prices))
        sources = ops.reshape(sources, ops.shape(queries)[1:3])
        if inherited is None and earlier is None and not self.step.jumps:
            return sources

        prices = ops.concatenate([prices, FORBIDDEN])
        distance_scale = DESCRIPTOR_SIZE * ops.square(tables["scale"])  # A sum overflows float16.

        def cost_of(candidates: Tensor, discount: float, bonus: float) -> Tensor:
            patches = ops.cast(taken(tables["patches"], candidates, axis=1), "float32")
            distance = ops.mean(ops.square(patches - queries), axis=-1) * distance_scale
            price = taken(prices, taken(tables["key_of"], candidates, axis=1))
            return ops.squeeze(distance * (1 - discount) + (price - bonus), 0)

        def offer(candidates: Tensor, sources: Tensor, least: Tensor) -> tuple[Tensor, Tensor]:
            cost = cost_of(candidates, self.quality.discount, self.quality.bonus)
            return _cheaper(candidates, cost, sources, least)

        least = cost_of(sources, 0.0, 0.0)
        if earlier is not None:
            cost = cost_of(earlier, EARLIER_DISCOUNT, EARLIER_BONUS)
            sources, least = _cheaper(earlier, cost, sources, least)
        if inherited is not None:
            sources, least = offer(inherited, sources, least)
        for jump in self.step.jumps:
            for distance in (jump, -jump):
                for axis, unit in enumerate([pitch, 1]):
                    moved = shifted(sources, distance, axis) + distance * self.step.stride * unit
                    sources, least = offer(moved, sources, least)
        return sources
