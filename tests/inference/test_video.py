"""Steady paint. Where a test must know the right picture, the painter is one that copies."""

import weakref
from concurrent.futures import Future

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from experiments.benchmarks.flicker import (
    BEND,
    flicker,
    noisy_still,
    pan,
    sharpness,
    sharpness_change,
    sway_flicker,
    swaying,
    uneven_pan,
)
from perfeat_tf import Blend, Region, Stylizer
from perfeat_tf.errors import PerfeatError
from perfeat_tf.inference.brush_painter import BrushPainter
from perfeat_tf.inference.continuity import FrameLink
from perfeat_tf.inference.controls import Controls
from perfeat_tf.inference.steady import drawing, maps, steadied
from perfeat_tf.inference.steady.coat import Coat
from perfeat_tf.inference.steady.shots import Step
from perfeat_tf.models import Generator
from perfeat_tf.presets.network import Network
from perfeat_tf.runtime.keras_runtime import KerasRuntime
from tests.helpers import gap, perfeat, picture

SCENE = np.asarray(picture("coffee", 320, 160))
VIEW = SCENE[:, :224]


def painted(stylizer, frames, style, **controls):
    made = stylizer.stylize_frames(map(Image.fromarray, frames), style, **controls)
    return [np.asarray(frame) for frame in made]


def steady(frames, paint=lambda photo: photo):
    """The steadied frames, and how many were painted."""
    calls = []

    def painter(photo, link):
        calls.append(link)
        return paint(photo)

    made = [np.asarray(x) for _, (x,) in steadied(map(Image.fromarray, frames), [painter])]
    return made, len(calls)


def daylight(photo):
    """Like a real painter, it gives every frame the same brightness and contrast."""
    pixels = np.asarray(photo, float)
    levels = 128 + 40 * (pixels - pixels.mean()) / (pixels.std() + 1e-3)
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def faded(frames, gains, colour=0):
    pairs = zip(frames, gains, strict=True)
    return [
        np.rint(colour + g * (x.astype(float) - colour)).clip(0, 255).astype("u1") for x, g in pairs
    ]


def means(frames):
    return np.array([frame.mean() for frame in frames])


def worst_patch(a, b):
    """The largest gap over squares of 8 pixels."""
    return np.abs(np.subtract(*(Image.fromarray(x).reduce(8) for x in (a, b)), dtype=int)).max()


@pytest.mark.parametrize("quality", ["quick", "best"])
@pytest.mark.parametrize(("scene", "shift", "limit"), [(noisy_still, 0, 0.5), (pan, 4, 1.7)])
def test_paint_does_not_flicker(stylizer, style, quality, scene, shift, limit):
    assert flicker(painted(stylizer, scene(SCENE, 17), style, quality=quality), shift) < limit


@pytest.mark.parametrize(("bend", "limit"), [(0, 1.8), (BEND, 3.2)])
def test_paint_follows_a_drift_of_less_than_a_pixel_without_jitter(stylizer, style, bend, limit):
    assert sway_flicker(painted(stylizer, swaying(SCENE, 13, bend), style), bend) < limit


@settings(max_examples=8)
@given(st.floats(-3, 3), st.floats(-3, 3))
def test_paint_is_drawn_at_its_exact_place_and_equally_sharp_at_any(across, down):
    def waves(x, y):
        return 128 + 50 * np.sin(1.1 * x + 0.3 * y) + 50 * np.sin(0.2 * x - 0.9 * y)

    def drawn(pixels, shift):
        ones = np.ones(pixels.shape[:2], np.float32)
        shifts, same = ones[..., None] * np.float32(shift), np.zeros(pixels.shape, np.float32)
        layer = drawing.Layer(Future(), shifts, same, ones, ones)
        layer.paint.set_result(drawing.doubled(pixels))
        return drawing.picture_of([layer])[8:-8, 8:-8]

    y, x = np.indices((64, 96))
    made = drawn(np.dstack([np.rint(waves(x, y)).astype(np.uint8)] * 3), (across, down))
    wanted = waves(x + across, y + down)[8:-8, 8:-8]
    assert np.corrcoef(made[..., 0].ravel(), wanted.ravel())[0, 1] > 0.9995
    rough = np.asarray(picture("harvest", 200, 200))
    assert sharpness_change([drawn(rough, (0, 0)), drawn(rough, (across, down))]) < 0.05


def test_an_inverted_shift_leads_back():
    places = maps.places(40, 60)
    matrix = np.float32([[1.05, 0.1], [-0.1, 0.95]])
    inverse = maps.inverted(places @ matrix + np.float32([1, -2]) - places)
    wanted = (places - [1, -2]) @ np.linalg.inv(matrix) - places
    np.testing.assert_allclose(inverse[10:-10, 10:-10], wanted[10:-10, 10:-10], atol=0.02)


def test_a_paper_models_paint_is_steady_too():
    generator = Generator(Network("paper", width=0.05))
    stylizer, frames = Stylizer(KerasRuntime(generator)), pan(SCENE, 9)
    own = stylizer.encode_style("harvest")
    made, alone = painted(stylizer, frames, own), [stylizer.stylize(x, own) for x in frames]
    assert flicker(made, 4) < 0.5 * flicker(alone, 4)
    assert gap(made[0], alone[0]) < 0.5 * gap(frames[0], alone[0])


@pytest.mark.parametrize("scene", [pan, uneven_pan])
def test_every_frame_of_a_pan_is_as_crisp_as_a_still(stylizer, style, scene):
    frames = scene(SCENE, 25)
    made = painted(stylizer, frames, style)
    still = stylizer.stylize(frames[-1], style, quality="quick")
    assert sharpness_change(made) < 0.05
    assert sharpness(made[-1]) == pytest.approx(sharpness(still), rel=0.15)


def test_a_long_zoom_stays_crisp(stylizer, style):
    photo = picture("astronaut", 512, 512)
    margins = 256 - 256 / 1.02 ** np.arange(36)
    frames = [np.asarray(photo.resize((192, 192), box=(x, x, 512 - x, 512 - x))) for x in margins]
    made = painted(stylizer, frames, style)
    assert min(map(sharpness, made)) > 0.65 * sharpness(made[0])


def test_few_frames_of_a_calm_scene_are_painted():
    assert steady(noisy_still(VIEW, 20))[1] == 1
    frames = pan(SCENE, 25)
    made, count = steady(frames)
    assert count <= 5 and max(map(worst_patch, made, frames)) < 25


@pytest.mark.parametrize(("side", "speed"), [(64, 2), (64, 13), (8, 13)])
def test_a_moving_thing_leaves_no_trail(side, speed):
    frames = [VIEW.copy() for _ in range(12)]
    for n, frame in enumerate(frames):
        frame[48 : 48 + side, n * speed : n * speed + side] = picture("rocket", side, side)
    # In a negative, shading cannot stand in for paint.
    made, _ = steady(frames, ImageOps.invert)
    assert max(worst_patch(255 - a, b) for a, b in zip(made, frames, strict=True)) < 30


def test_strokes_travel_with_a_moving_thing(stylizer, style):
    frames = [SCENE.copy() for _ in range(8)]
    for n, frame in enumerate(frames):
        frame[16:144, 20 + 3 * n : 148 + 3 * n] = picture("astronaut", 128, 128)

    def on_thing(made):
        return flicker([x[40:120, 44 + 3 * n : 124 + 3 * n] for n, x in enumerate(made)], 0)

    alone = [np.asarray(stylizer.stylize(x, style, quality="quick")) for x in frames]
    made = painted(stylizer, frames, style)
    assert on_thing(made) < 0.3 * on_thing(alone)
    assert flicker([x[:, 220:] for x in made], 0) < 0.1


def test_a_wide_thing_before_a_plain_wall_is_not_taken_for_the_camera():
    y, x = np.indices((180, 320))
    wall = np.dstack([170 + 12 * np.sin(x / 40) + 12 * np.sin(y / 25)] * 3).astype(np.float32)
    before, after = wall.copy(), wall.copy()
    before[70:100, 40:264], after[73:103, 42:266] = VIEW[60:90], VIEW[60:90]
    shift = Step(before, after).backward
    assert np.abs(shift[:20]).mean() < 0.1 and np.abs(shift[-20:]).mean() < 0.1
    np.testing.assert_allclose(np.median(shift[80:96, 60:240], (0, 1)), (-2, -3), atol=0.2)


@pytest.mark.parametrize("quality", ["quick", "best"])
def test_a_repainted_frame_keeps_the_earlier_strokes(stylizer, style, quality):
    def change(remembers):
        link = FrameLink()
        link.shot, link.shift = SCENE[::4, ::4], np.full((160, 224, 2), (10, 0), np.float32)
        painter, made = BrushPainter(stylizer.tables, link=link), []
        for view in (SCENE[:, :224], SCENE[:, 10:234]):
            link.sources = link.sources if remembers else {}
            shares, controls = Blend([style], [1]).shares, Controls(quality=quality)
            made.append(painter.paint(Image.fromarray(view), shares, controls))
        return flicker(made, 10)

    assert change(remembers=True) < 0.75 * change(remembers=False)


def test_colours_are_those_of_the_shot(stylizer, style):
    """A dark corner is painted dark, though a still of it would use all of the palette."""
    dark, link = VIEW // 3, FrameLink()
    link.shot, link.shift = SCENE[::4, ::4], np.zeros((8, 8, 2), np.float32)
    inputs = Image.fromarray(dark), Blend([style], [1]).shares, Controls(quality="quick")
    in_shot, alone = (BrushPainter(stylizer.tables, link=x).paint(*inputs) for x in (link, None))
    assert np.mean(in_shot) < 0.8 * np.mean(alone)


def test_the_command_keeps_a_fade_to_black(tmp_path):
    gains = np.interp(np.arange(20), [5, 17], [1, 0])
    first, *rest = map(Image.fromarray, faded(pan(SCENE, 20), gains))
    first.save(tmp_path / "in.apng", save_all=True, append_images=rest, duration=40)
    assert perfeat("stylize", tmp_path / "in.apng", "harvest", "-o", tmp_path / "out.mp4") == 0
    with av.open(tmp_path / "out.mp4") as file:
        levels = means([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)])
    np.testing.assert_allclose(levels[:18] / levels[0], gains[:18], atol=0.08)
    assert levels[-1] < 2


@pytest.mark.parametrize("colour", [0, 255])
def test_fades_in_and_out_survive(colour):
    gains = np.interp(np.arange(34), [2, 12, 20, 30], [0, 1, 1, 0])
    made, _ = steady(faded([VIEW] * 34, gains, colour), daylight)
    np.testing.assert_allclose(means(made), colour + gains * (128 - colour), atol=8)


def test_a_fade_in_that_is_longer_than_the_look_ahead_rises_to_full_light():
    gains = np.interp(np.arange(66), [0, 60], [0, 1])
    levels = means(steady(faded([VIEW] * 66, gains), daylight)[0])
    assert levels[0] == 0 and levels[30] < 90 and np.diff(levels).min() > -2
    assert levels[-1] == pytest.approx(128, abs=8)


@pytest.mark.parametrize(("gain", "level"), [(0.4, 0.4 * 128), (1.6, 256 - 256 * 0.5**1.6)])
def test_a_change_of_light_shows_when_it_happens(gain, level):
    """Brighter light levels off towards white."""
    gains = [0.6] * 28 + [0.6 * gain] * 3 + [0.6] * 2
    levels = means(steady(faded([VIEW] * 33, gains), daylight)[0])
    np.testing.assert_allclose(levels[[*range(28), 32]], 128, atol=4)
    np.testing.assert_allclose(levels[28:31], level, atol=8)


def test_a_star_in_a_black_sky_stays_bright():
    sky = np.zeros_like(VIEW)
    sky[80:84, 100:104] = 255
    (made,), _ = steady([sky], daylight)
    assert np.median(made) < 30 and made[81, 101].min() > 220


def test_turning_to_a_plain_wall_is_no_fade():
    wall = np.random.default_rng(0).normal(150, 3, SCENE.shape).astype(np.uint8)
    frames = [np.hstack([SCENE, wall])[:, 16 * n : 16 * n + 224] for n in range(26)]
    made, _ = steady(frames, ImageOps.invert)
    assert gap(255 - made[-1], frames[-1]) < 4


def test_each_shot_is_painted_as_if_it_stood_alone(stylizer, style):
    dark = np.asarray(picture("rocket", 224, 160)) // 2
    shots = [[VIEW] * 3, [np.asarray(picture("astronaut", 224, 160))], [dark] * 3]
    together = painted(stylizer, [frame for shot in shots for frame in shot], style)
    apart = [frame for shot in shots for frame in painted(stylizer, shot, style)]
    np.testing.assert_array_equal(together, apart)


def test_a_painters_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        steady(pan(SCENE, 12), lambda photo: 1 / 0)


def test_memory_does_not_grow_with_the_clip(monkeypatch):
    frames, coats, advance = [], weakref.WeakSet(), Coat.advance
    monkeypatch.setattr(Coat, "advance", lambda coat, x: (coats.add(coat), advance(coat, x)))

    def clip():
        for n in range(90):
            frame = Image.fromarray(VIEW[:96, :128]).rotate(4 * n)
            frames.append(weakref.ref(frame))
            yield frame

    for _ in steadied(clip(), [lambda photo, link: photo.copy()]):
        assert sum(frame() is not None for frame in frames) <= 36 and len(coats) <= 7
    assert len(frames) == 90


@pytest.mark.parametrize(
    "control",
    [
        {"strength": 0.4},
        {"boldness": 1},
        {"brush": 2},
        {"keep_colors": True},
        {"seed": 3},
        {"bare": True},
        {"quality": "best"},
    ],
    ids=str,
)
def test_a_control_changes_video_as_it_does_a_still(stylizer, style, control):
    plain = painted(stylizer, [VIEW] * 2, style)[1]
    made = painted(stylizer, [VIEW] * 2, style, **control)[1]
    still = stylizer.stylize(VIEW, style, **{"quality": "quick"} | control)
    assert gap(made, plain) > 1 and gap(made, still) < gap(plain, still)


def test_masks_and_transparency_stay_in_place(stylizer, style, other_style):
    left, right, alpha = np.zeros((3, 160, 300), np.uint8)
    left[:, :100], right[:, 200:], alpha[20:] = 255, 255, 255
    frames = [np.dstack([x, alpha]) for x in pan(SCENE, 6)]
    regions = [Region(style, left), Region(Blend([style, other_style], [1, 3]), right)]
    made, last = painted(stylizer, frames, regions)[-1], frames[-1]
    np.testing.assert_array_equal(made[..., 3], alpha)
    np.testing.assert_array_equal(made[20:, 100:200], last[20:, 100:200])
    for columns in (slice(100), slice(200, None)):
        assert gap(made[20:, columns], last[20:, columns]) > 10


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (2, 301), (1001, 9), (1400, 900)])
def test_frames_of_any_size_are_painted(stylizer, style, size):
    frame = np.asarray(picture("coffee", *size))
    made = painted(stylizer, [frame, np.roll(frame, 5, axis=1)], style)
    assert [x.shape for x in made] == [frame.shape] * 2 and gap(made[1], frame) > 5


def test_the_longest_side_is_drawn_and_a_longer_one_is_refused():
    frame = np.zeros((2, drawing.LONGEST_SIDE + 1, 3), np.uint8) + 90
    assert gap(steady([frame[:, 1:]])[0][0], frame[:, 1:]) == 0
    with pytest.raises(PerfeatError, match="16384x2 have a side past 16383"):
        steady([frame])


def test_size_sets_the_longer_side_and_an_empty_clip_is_empty(stylizer, style):
    assert painted(stylizer, [VIEW], style, size=112)[0].shape == (80, 112, 3)
    assert painted(stylizer, [], style) == []
