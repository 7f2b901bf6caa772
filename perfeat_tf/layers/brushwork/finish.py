"""Draws the photo's edges and small shapes back in, and matches the painting's fine contrast."""

from typing import Any

from keras import ops

from perfeat_tf.layers.base import Tensor
from perfeat_tf.layers.brushwork import filters, grade
from perfeat_tf.layers.brushwork.guide import Guides
from perfeat_tf.layers.brushwork.step import Step, above_zero
from perfeat_tf.presets.qualities import Quality

BAND_CONTRAST = (1.0, 0.95)  # Of the finished fine and middle bands, against the painting's.
PHOTO_GAIN_LIMITS, BOOST_LIMITS, SHAPE_GAIN_LIMITS = (0.4, 2.5), (0.6, 1.8), (0.5, 1.5)
OUTLINE_GAIN_LIMITS = (0.6, 2.0)
SKIN_CALM = 0.3  # On skin, marks lose this share and the photo's lines gain it,
SKIN_SHAPES = 0.5  # and small shapes return this much further.


class Finish(Step):
    """Works at half size, where the finest band is folded.

    Call arguments:
        picture: [1, H, W, 3], as laid.
        guides: Of the photo.
        wanted: [2], the contrast of the painting's fine and middle bands.
        daring: Boldness, from -1 to 1.
    """

    def __init__(self, quality: Quality, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.quality = quality

    def call(self, picture: Tensor, guides: Guides, wanted: Tensor, daring: Tensor) -> Tensor:
        quality, photo = self.quality, guides.light[1]
        half = filters.halved(picture)
        light = filters.luma(half)
        marks = [filters.fine_band(picture, light), light - filters.blurred(light)]
        lines = [guides.fine, photo - filters.blurred(photo)]
        energy = filters.block_mean(lines[0] * lines[0]) + 0.6 * lines[1] * lines[1]
        edge = filters.edge_strength(filters.blurred(energy, 1))
        near = filters.edge_strength(filters.blurred(1.5 * energy, 6))

        on_plain = ops.clip(quality.photo_on_plain - 0.5 * daring, 0, 1)
        marks_kept = 1 - quality.marks_lost * edge
        lines_kept = on_plain + above_zero(1 - on_plain) * edge
        if guides.skin:
            marks_kept = marks_kept * (1 - SKIN_CALM * guides.skin[1])
            lines_kept = lines_kept * (1 + SKIN_CALM * guides.skin[1])
            near = near * (1 + SKIN_SHAPES * guides.skin[1])
        changes, gains = [], [wanted[n] / filters.contrast_of(lines[n]) for n in range(2)]
        for n in range(2):
            share = quality.photo_share[n] * (1 - 0.55 * daring)
            drawn = lines[n] * (share * ops.clip(gains[n], *PHOTO_GAIN_LIMITS) * lines_kept)
            band = marks[n] * marks_kept + drawn
            boost = ops.clip(
                BAND_CONTRAST[n] * wanted[n] / filters.contrast_of(band), *BOOST_LIMITS
            )
            changes.append(ops.power(boost, 0.8) * band - marks[n])

        luma_pull, chroma_pull = (above_zero(share - 0.2 * daring) for share in quality.pull)
        astray = filters.blurred(guides.pictures[1] - half, block=2)
        light_astray = filters.luma(astray)
        light_change = changes[1] + luma_pull * light_astray
        shapes = quality.shapes * (1 - 0.6 * daring) * near
        light_change = light_change + shapes * _shapes_astray(light + light_change, photo)
        if quality.graded:
            outlines = grade.outlines(photo, edge) * ops.clip(gains[1], *OUTLINE_GAIN_LIMITS)
            light_change = light_change + outlines + grade.clarity(guides.pictures[2])
        change = chroma_pull * astray + filters.grey(light_change - chroma_pull * light_astray)
        if quality.graded:
            change = grade.graded(half + change) - half
        return picture + filters.unfolded(filters.folded_double(change) + filters.grey(changes[0]))


def _shapes_astray(light: Tensor, photo: Tensor) -> Tensor:
    """The change that would make shapes of 4 to 32 pixels the photo's: eyes, mouths, limbs."""
    own, true = (x - filters.softened(x, 3) for x in (light, photo))
    gain = ops.clip(filters.contrast_of(own) / filters.contrast_of(true), *SHAPE_GAIN_LIMITS)
    return 1.2 * gain * true - own
