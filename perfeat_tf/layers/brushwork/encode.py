"""Turns sheets of paintings into the tables of an encoded style."""

from typing import Any

from keras import ops

from perfeat_tf.layers.base import Tensor
from perfeat_tf.layers.brushwork import colour, filters
from perfeat_tf.layers.brushwork.sheets import pixel_weights, with_views
from perfeat_tf.layers.brushwork.step import Step, Tables
from perfeat_tf.layers.brushwork.tables import key_grid, key_of_sources, key_tables, paint_table
from perfeat_tf.layers.resizing import to_bytes
from perfeat_tf.presets.qualities import PATCH, Quality

STATISTICS = ("colour_mean", "colour_covariance", "band_contrast", "detail_contrast")


def paint_name(octave: int, laid_octave: int) -> str:
    return f"paint_{octave}_{laid_octave}"


def tables_of_octave(style: Tables, octave: int) -> Tables:
    prefix = f"octave{octave}_"
    return {name.removeprefix(prefix): x for name, x in style.items() if name.startswith(prefix)}


class EncodeSheets(Step):
    """Call arguments:
        sheets: Pixels [N, S, S, 3], from `sheet_of`.
        boxes: [N, 4].
        shares: [N], each painting's share of the keys. Only their ratios matter.

    Returns:
        Named tables, each with a first axis of 1.
    """

    def __init__(self, quality: Quality, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.quality = quality

    def call(self, sheets: Tensor, boxes: Tensor, shares: Tensor) -> Tables:
        return self.expand(self._prepared(sheets, boxes, shares))

    def compact(self, sheets: Tensor, boxes: Tensor, shares: Tensor) -> Tables:
        """A form to send: the sheets, and those results that are small but slow to make."""
        prepared = self._prepared(sheets, boxes, shares)
        return prepared | self._tables_and_grids(prepared)[1]

    def expand(self, compact: Tables) -> Tables:
        """What a call returns, from what `compact` returns."""
        return self._tables_and_grids(compact)[0]

    def _prepared(self, sheets: Tensor, boxes: Tensor, shares: Tensor) -> Tables:
        side, shares = ops.shape(sheets)[1], shares / ops.sum(shares)
        weights = {n: pixel_weights(boxes / 2**n, shares, side // 2**n) for n in (1, 2, 3)}
        sheets = ops.cast(sheets, "float32") * (1 / 255)
        moments = colour.colour_moments(sheets[:, ::4, ::4], weights[2])
        sheets = ops.clip(colour.stretched(sheets, *moments), 0, 1)
        stretched = {"sheets": to_bytes(255 * sheets), "boxes": boxes, "shares": shares}
        return stretched | self._statistics(sheets, weights)

    def _tables_and_grids(self, known: Tables) -> tuple[Tables, Tables]:
        """The style, and each octave's `key_grid`. A grid that is `known` is not made again."""
        quality, grids = self.quality, {}
        sheets = ops.cast(known["sheets"], "float32") * (1 / 255)
        style = {name: known[name] for name in STATISTICS}
        style["side"] = ops.reshape(ops.convert_to_tensor(ops.shape(sheets)[1], "int32"), (1,))

        sheets, boxes, shares = with_views(sheets, known["boxes"], known["shares"], quality.views)
        octaves = {0: sheets} | filters.pyramid(filters.halved(sheets))
        for n, keys in quality.keys.items():
            tables = key_tables(octaves[n], boxes / 2**n, shares, keys)
            name, square = f"grid{n}", PATCH // 2**n
            grids[name] = known[name] if name in known else key_grid(tables, octaves[n], square)
            tables["key_of"] = key_of_sources(grids[name], boxes / 2**n, keys, square)
            style |= {f"octave{n}_{part}": table for part, table in tables.items()}
        for step, laid in zip(quality.passes, quality.laid_octaves, strict=True):
            zoom = 2 ** (step.octave - laid)
            style[paint_name(step.octave, laid)] = paint_table(octaves[laid], zoom)
        return style, grids

    def _statistics(self, sheets: Tensor, weights: dict[int, Tensor]) -> Tables:
        def contrast(band: Tensor, octave: int) -> Tensor:
            return ops.sqrt(ops.mean(filters.block_mean(band * band) * weights[octave]))

        half = filters.halved(sheets)
        mean, covariance = colour.colour_moments(half, weights[1])
        light = filters.pyramid(filters.luma(half))
        bands = [filters.fine_band(sheets, light[1]), light[1] - filters.blurred(light[1])]
        details = [contrast(filters.detail(x), octave) for octave, x in light.items()]
        return {
            "colour_mean": mean[None],
            "colour_covariance": covariance[None],
            "band_contrast": ops.stack([contrast(band, 1) for band in bands])[None],
            "detail_contrast": ops.stack(details)[None],
        }
