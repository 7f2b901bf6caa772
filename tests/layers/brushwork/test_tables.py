"""Descriptors, and the tables that are built from them."""

import numpy as np
import pytest

from perfeat_tf.layers.brushwork.descriptors import described
from perfeat_tf.layers.brushwork.encode import EncodeSheets
from perfeat_tf.layers.brushwork.tables import key_grid, key_of_sources, key_sources, key_tables
from perfeat_tf.presets.qualities import QUALITIES
from tests.layers.brushwork import plain
from tests.layers.brushwork.plain import assert_close, batch, sample

GREY = plain.descriptor(np.full((8, 8, 3), 0.5))
BOX = batch([8, 16, 96, 128])


@pytest.mark.parametrize("stride", [2, 4])
def test_descriptors_are_the_windowed_cosines_of_each_patch(stride):
    x = sample("harvest", 16, 8)
    wide = np.pad(x, [(4, 4), (4, 4), (0, 0)], "reflect")
    wanted = [
        [plain.descriptor(wide[y : y + 8, x : x + 8]) for x in range(0, 17, stride)]
        for y in range(0, 9, stride)
    ]
    assert_close(described(batch(x), stride), wanted - GREY + 128, 1e-2)


def test_keys_are_spread_over_the_boxes_by_their_shares():
    boxes = np.float32([[4, 8, 36, 40], [10, 10, 20, 60]])
    sources = np.asarray(key_sources(boxes, np.float32([0.75, 0.25]), 64, 256))
    sheet, y, x = np.unravel_index(sources, (2, 64, 64))
    assert np.bincount(sheet).tolist() == [192, 64]
    places = np.stack([y, x], axis=1)
    assert np.all((boxes[sheet, :2] <= places) & (places < boxes[sheet, 2:]))
    counts = np.histogram2d(y[:192], x[:192], 4, [(4, 36), (8, 40)])[0]
    assert np.abs(counts - 12).max() <= 3


def test_tables_describe_every_source_and_name_its_nearest_key():
    sheet, box = sample("night-cafe", 32, 32), np.float32([[1, 2, 30, 28]])
    made = key_tables(batch(sheet), box, np.ones(1, "float32"), 128)
    made["key_of"] = key_of_sources(key_grid(made, batch(sheet), step=2), box, 128, step=2)
    made = {name: np.asarray(table)[0] for name, table in made.items()}
    patches, key_of = made["patches"].reshape(32, 32, 32), made["key_of"].reshape(32, 32)
    for y, x in [(4, 4), (9, 20), (28, 27)]:
        wanted = plain.descriptor(sheet[y - 4 : y + 4, x - 4 : x + 4]) - GREY + 128
        np.testing.assert_allclose(patches[y, x], wanted, atol=0.51)

    keys = made["patches"][made["sources"]].astype(float)
    scale = 1 / np.sqrt(keys.var(axis=0).sum())
    np.testing.assert_allclose(made["keys"], (keys - keys.mean(axis=0)) * scale, atol=1e-4)

    allowed = np.zeros((32, 32), bool)
    allowed[5:26, 6:24] = True
    np.testing.assert_array_equal(key_of < 128, allowed)
    for y, x in np.argwhere(allowed):
        distances = np.square((keys - patches[y | 1, x | 1]) * scale).sum(axis=1)
        assert distances[key_of[y, x]] < distances.min() + 3e-3


def test_a_styles_statistics_and_paint_are_those_of_its_painting():
    x = sample("cafe-terrace", 128, 128)
    sheets = np.rint(255 * x).astype(np.uint8)[None]
    style = EncodeSheets(QUALITIES["quick"])(sheets, BOX, batch(2))
    half = plain.halved(x)
    mean, covariance = plain.moments(half[4:48, 8:])
    assert_close(style["colour_mean"], mean)
    assert_close(style["colour_covariance"], covariance)
    light = plain.luma(half)
    bands = [(plain.luma(x) - plain.doubled(light))[8:96, 16:]]
    bands.append((light - plain.blurred(light))[4:48, 8:])
    assert_close(style["band_contrast"], [plain.rms(band) for band in bands])
    assert float(style["detail_contrast"][0, 0]) == pytest.approx(
        plain.rms(plain.detail(light)[4:48, 8:]), rel=0.02
    )
    # Source (y, x) of octave 1 stands for the 2x2 pixels at (2y, 2x).
    paint = np.asarray(style["paint_1_0"]).reshape(64, 64, 2, 2, 3)
    np.testing.assert_array_equal(paint.swapaxes(1, 2).reshape(sheets.shape), sheets)


@pytest.mark.parametrize("quality", QUALITIES)
def test_the_compact_form_expands_to_the_same_tables_without_searching(quality, monkeypatch):
    dark = np.rint(90 * sample("cafe-terrace", 128, 128)).astype(np.uint8)  # It gets stretched.
    layer, paintings = EncodeSheets(QUALITIES[quality]), (dark[None], BOX, batch(2))
    wanted, compact = layer(*paintings), layer.compact(*paintings)
    assert sum(np.asarray(x).nbytes for x in compact.values()) < 1.3 * dark.nbytes
    monkeypatch.delattr("perfeat_tf.layers.brushwork.encode.key_grid")
    made = layer.expand(compact)
    assert made.keys() == wanted.keys()
    for name, table in wanted.items():
        np.testing.assert_array_equal(made[name], table, name)
