import numpy as np
from PIL import Image

from perfeat_tf.layers import bands, brushwork
from tests.helpers import picture


def test_doubling_matches_pillows_bilinear():
    x = np.random.default_rng(0).uniform(0, 255, (6, 7)).astype("float32")
    wanted = Image.fromarray(x).resize((14, 12), Image.Resampling.BILINEAR)
    np.testing.assert_allclose(bands.doubled(x[None, ..., None])[0, ..., 0], wanted, atol=1e-3)


def test_overlapping_patches_add_back_to_their_picture():
    half = np.asarray(picture("harvest", 48, 40), "float32")[None]
    patches = brushwork._patches(brushwork._swatch_cells(half)).numpy()
    table = patches.reshape(1, 20, -1) * brushwork._window(4, 3) ** 2
    index = np.arange(20, dtype="int32").reshape(1, 4, 5, 1)
    laid = brushwork._laid(table, index, np.ones((1, 4, 5, 1), "float32"), 4)
    np.testing.assert_allclose(laid, bands.halved(half)[:, 4:-4, 4:-4], atol=1e-2)


def test_the_direction_of_the_paintings_strokes_is_carried_over(stylizer):
    hatching = np.random.default_rng(0).integers(60, 200, (128, 1, 1), np.uint8)
    across = np.tile(hatching, (1, 128, 3))
    for painting, axis in [(across, 0), (across.swapaxes(0, 1), 1)]:
        painted = np.asarray(stylizer.stylize(np.full((96, 96, 3), 128, np.uint8), painting), float)
        change = [np.abs(np.diff(painted, axis=n)).mean() for n in range(2)]
        assert change[axis] > 3 * change[1 - axis]


def test_a_plain_area_does_not_repeat_one_patch(stylizer, style):
    painted = np.asarray(stylizer.stylize(np.full((256, 256, 3), 230, np.uint8), style), float)
    texture = np.diff(painted[..., 1], axis=1)
    assert np.corrcoef(texture[16:].ravel(), texture[:-16].ravel())[0, 1] < 0.3
