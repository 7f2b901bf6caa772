"""Finishes the network's half-size draft with marks taken from the painting itself.

This is PeRFeaT's idea applied to pixels, and it has no weights. Overlapping patches of the draft
find their peers among patches of the painting, and take those peers' fine texture and some of
their colour. The photo's own edges are drawn back in at the painting's contrast.
All values are pixel levels, 0 to 255, and sides are multiples of 16.
"""

from typing import Any

import keras
import numpy as np
from keras import ops

from perfeat_tf.config import CELL, MARK_COUNT, NOISE_CHANNELS
from perfeat_tf.layers import bands
from perfeat_tf.layers.base import Tensor, register
from perfeat_tf.layers.convolutions import depth_to_space, pad, space_to_depth
from perfeat_tf.layers.neighbours import CHUNK, gather, nearest, rows_of

# A patch is 2x2 cells. These slices pick each of its quarters from a map of cells.
_QUARTERS = [(rows, columns) for rows in (np.s_[:-1], np.s_[1:]) for columns in (np.s_[:-1], np.s_[1:])]
SWATCH_SIZE = 4 * (CELL // 4) ** 2 * 3
MARK_SIZE = 4 * (CELL // 2) ** 2 * 7
TONE_SIZE = 6

PHOTO_SHARE = (0.6, 0.6)  # The photo's middle and fine detail, against the painting's contrast.
MARK_SHARE = (0.9, 1.0)
DRAFT_SHARE = (0.2, 0.6)  # The draft's own middle detail, on plain areas and on edges.
MARKS_LOST_ON_EDGES = 0.6
EDGE_ENERGY = 80.0
PEERS_HUE, PEERS_LIGHT = 0.6, 0.2
MARK_CLIP = 3.0
VARIETY = 16.0


def _patches(cells: Tensor) -> Tensor:
    return ops.concatenate([cells[:, rows, columns] for rows, columns in _QUARTERS], axis=-1)


def _window(side: int, channels: int) -> np.ndarray:
    """A sine window laid out like a patch. The squares of overlapping windows sum to 1."""
    wave = np.sin(np.pi * (np.arange(2 * side) + 0.5) / (2 * side)).reshape(2, side)
    return np.einsum("iy,jx->ijyx", wave, wave).ravel().repeat(channels).astype(np.float32)


def _swatch_cells(half: Tensor) -> Tensor:
    return space_to_depth(bands.halved(half), CELL // 4)


def _descriptors(swatches: Tensor, noise: Tensor) -> Tensor:
    """Shape, colour and contrast are compared apart, or every patch would pick a flat peer."""
    pixels = SWATCH_SIZE // 3
    by_channel = np.tile(np.eye(3, dtype=np.float32), (pixels, 1))
    colour = bands.weighted(swatches, by_channel / pixels)
    shape = swatches - bands.weighted(colour, by_channel.T)
    contrast = ops.sqrt(ops.mean(shape * shape, axis=-1, keepdims=True) + 1)
    parts = [shape * (20 / (contrast + 8)), 8 * (colour - 128), 14 * contrast, VARIETY * noise]
    return ops.concatenate(parts, axis=-1)


def _key_noise() -> np.ndarray:
    """Matched against the decoder's noise, so that a plain area does not repeat one patch."""
    noise = np.random.RandomState(0).standard_normal((1, 1, MARK_COUNT, NOISE_CHANNELS))
    return (noise / np.sqrt(np.mean(noise**2, axis=-1, keepdims=True))).astype(np.float32)


def _laid(table: Tensor, index: Tensor, weights: Tensor, side: int) -> Tensor:
    """Sum every position's weighted peers where they overlap, as a picture of `side` a cell."""
    size = table.shape[-1] // 4
    cells = [
        gather(table[..., n * size : (n + 1) * size], index[:, rows, columns, k])
        * weights[:, rows, columns, k : k + 1]
        # A cell is the top-left quarter of the patch to its bottom right, and so on.
        for n, (rows, columns) in enumerate(reversed(_QUARTERS))
        for k in range(weights.shape[-1])
    ]
    return depth_to_space(sum(cells[1:], cells[0]), side)


@register
class Brushwork(keras.Layer):
    """See the module's description.

    Call arguments:
        photo: [N, H, W, 3].
        draft: [N, H/2, W/2, 3].
        tones, wanted: [N, 6], the mean of `measure` over the whole photo and over the painting.
        swatches, marks: `MARK_COUNT` rows each of what `collect` gives for the painting.
        noise: [N, H/16, W/16, 8].
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.built = True

    def measure(self, photo: Tensor, draft: Tensor) -> Tensor:
        """By cell: the draft's colour, and the energy of its broad luma and of the photo's detail."""
        middle, fine = bands.detail_of(photo)
        broad = bands.blurred(bands.luma(draft)) - 128
        fine_energy = bands.weighted(fine * fine, np.full((4, 1), 0.25))
        maps = [draft - 128, broad * broad, middle * middle, fine_energy]
        return ops.average_pool(ops.concatenate(maps, axis=-1), CELL // 2, CELL // 2)

    def collect(self, painting: Tensor) -> dict[str, Tensor]:
        """A painting's tones, and each patch's swatch (its broad look) and marks (its texture)."""
        half = bands.halved(painting)
        texture = ops.concatenate([half - bands.blurred(half), bands.detail_of(painting).fine], -1)

        def inner(cells: Tensor) -> Tensor:
            """Frames and signatures are near the border."""
            _, height, width, _ = ops.shape(cells)
            top, left = height // 14, width // 14
            return rows_of(_patches(cells[:, top : height - top, left : width - left]))

        marks = inner(space_to_depth(texture, CELL // 2))
        # Clipping keeps what fills a patch, such as strokes, and fades lone outlines and letters.
        limit = ops.minimum(MARK_CLIP * ops.mean(ops.abs(marks), axis=-1, keepdims=True), 127)
        marks = ops.minimum(ops.maximum(marks, -limit), limit) * _window(CELL // 2, 7)
        return {
            "tones": ops.mean(self.measure(painting, half), (1, 2)),
            "swatches": ops.cast(inner(_swatch_cells(half)) + 0.5, "uint8"),
            "marks": ops.cast(ops.round(marks), "int8"),
        }

    def _peers(self, cells: Tensor, swatches: Tensor, noise: Tensor, chunk: int | None) -> Tensor:
        queries = _descriptors(_patches(pad(cells, 1, "edge")), pad(noise, 1, "edge")[:, 1:, 1:])
        swatches = ops.expand_dims(swatches, 1)
        keys = _descriptors(swatches, _key_noise() + 0 * swatches[..., :1])
        found = nearest(rows_of(queries), ops.squeeze(keys, 1), 3, chunk)
        closeness, index = (ops.reshape(x, (*ops.shape(queries)[:3], 3)) for x in found)
        # Two peers, each by its lead over the third: a change of rank then changes nothing abruptly.
        return index, closeness[..., :2] - closeness[..., 2:] + 1

    def call(
        self,
        photo: Tensor,
        draft: Tensor,
        tones: Tensor,
        wanted: Tensor,
        swatches: Tensor,
        marks: Tensor,
        noise: Tensor,
        chunk: int | None = CHUNK,
    ) -> Tensor:
        (mean, contrast), (wanted_mean, wanted_contrast) = _split(tones), _split(wanted)
        gains = (wanted_contrast + _FLOORS[0]) / (contrast + _FLOORS[1])
        draft = (draft - mean) * ops.clip(gains[..., :1], 0.7, 1.2) + wanted_mean
        swatches, cells = ops.cast(swatches, "float32"), _swatch_cells(draft)
        index, lead = self._peers(cells, swatches, noise, chunk)

        weights = lead / ops.sum(lead, axis=-1, keepdims=True)
        colour = _laid(swatches * _window(CELL // 4, 3) ** 2, index, weights, CELL // 4)
        pull = ops.average_pool(colour - bands.halved(draft), 3, 1, "same")
        by_luma = np.tile(bands.LUMA[:, None], 3)
        pull = bands.weighted(pull, PEERS_HUE * (np.eye(3) - by_luma) + PEERS_LIGHT * by_luma)
        broad = bands.blurred(draft)

        # Unrelated textures add in energy, so their weights have unit length and not unit sum.
        weights = lead * ops.rsqrt(ops.sum(lead * lead, axis=-1, keepdims=True))
        texture = _laid(ops.cast(marks, "float32"), index, weights, CELL // 2)
        middle, fine = bands.detail_of(photo)
        energy = middle * middle + bands.weighted(fine * fine, np.full((4, 1), 0.25))
        energy = ops.average_pool(energy, 3, 1, "same")
        edge = energy / (energy + EDGE_ENERGY)
        texture = texture * (1 - MARKS_LOST_ON_EDGES * edge)

        gains = ops.minimum(gains[..., 1:] * np.float32(PHOTO_SHARE), 2.5)
        kept = DRAFT_SHARE[0] + (DRAFT_SHARE[1] - DRAFT_SHARE[0]) * edge
        lines = kept * bands.luma(draft - broad) + gains[..., :1] * middle
        half = broad + bands.doubled(pull) + lines + MARK_SHARE[0] * texture[..., :3]
        fine = gains[..., 1:] * fine + MARK_SHARE[1] * texture[..., 3:]
        grey = bands.weighted(fine, np.eye(4).repeat(3, axis=1))
        return depth_to_space(bands.bilinear_phases(half) + grey)


# Added to the painting's and the photo's contrast, so that a flat photo is not amplified.
_FLOORS = np.array([[1, 0, 0], [1, 1.5, 1.5]], np.float32)


def _split(tones: Tensor) -> tuple[Tensor, Tensor]:
    """The mean colour, and the deviations of broad, middle and fine luma; both [N, 1, 1, 3]."""
    tones = ops.reshape(tones, (-1, 1, 1, TONE_SIZE))
    colour = tones[..., :3]
    variances = [tones[..., 3:4] - ops.square(bands.luma(colour)), tones[..., 4:]]
    return colour + 128, ops.sqrt(ops.relu(ops.concatenate(variances, axis=-1)))
