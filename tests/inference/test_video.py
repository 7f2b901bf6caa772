from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from experiments.benchmarks.flicker import flicker, noisy_still, pan
from perfeat_tf import PerfeatError
from perfeat_tf.inference.steady import KEY_INTERVAL, steadied
from perfeat_tf.inference.video import repaint_video
from tests.helpers import gap, perfeat, picture

TIMES = [0, 40, 80, 200, 240, 280, 320, 500, 540]


def write_clip(path, pixels, rotation=0, **options):
    with av.open(str(path), "w", options=options) as file:
        video = file.add_stream("libx264", 25, {"crf": "10"}, width=150, height=100)
        video.time_base = video.codec_context.time_base = Fraction(1, 1000)
        video.set_display_rotation(rotation)
        sound = file.add_stream("aac", 48000, layout="mono")
        for time in TIMES:
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            file.mux(video.encode(frame))
        tone = np.sin(np.arange(24000, dtype="float32") * 2 * np.pi * 440 / 48000)[None] / 2
        frame = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
        frame.sample_rate, frame.pts = 48000, 0
        file.mux(sound.encode(frame) + sound.encode() + video.encode())


@pytest.mark.parametrize("suffix", ["mp4", "webm"])
def test_sound_timing_rotation_and_colour_are_kept(tmp_path, photo, suffix):
    write_clip(tmp_path / "in: 1.mp4", photo, rotation=90)
    repaint_video(tmp_path / "in: 1.mp4", tmp_path / f"out.{suffix}", lambda frame: frame)
    with av.open(str(tmp_path / f"out.{suffix}")) as file:
        frames = list(file.decode(video=0))
    times = np.array([1000 * frame.time for frame in frames])
    np.testing.assert_allclose(times - times[0], TIMES, atol=1)
    assert gap(frames[3].to_ndarray(format="rgb24"), np.rot90(photo)) < 6
    with av.open(str(tmp_path / f"out.{suffix}")) as file:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
    assert np.abs(np.fft.rfft(samples, 48000)).argmax() == pytest.approx(440, abs=3)


def test_an_animated_gif_keeps_its_delays_and_transparency(tmp_path, stylizer, style):
    frames = [picture("coffee", 90 + n, 60).crop((0, 0, 81, 60)).convert("RGBA") for n in range(3)]
    for frame in frames:
        frame.paste((0, 0, 0, 0), (0, 0, 10, 10))
    frames[0].save(
        tmp_path / "a.gif",
        save_all=True,
        append_images=frames[1:],
        duration=[50, 200, 120],
        disposal=2,
    )
    assert perfeat("stylize", tmp_path / "a.gif", "cafe-terrace", "-o", tmp_path / "b.gif") == 0
    with Image.open(tmp_path / "b.gif") as image:
        made = [
            (f.info["duration"], np.array(f.convert("RGBA"))) for f in ImageSequence.Iterator(image)
        ]
    assert [delay for delay, _ in made] == [50, 200, 120]
    assert all(x[:10, :10, 3].max() == 0 and x[10:, :, 3].min() == 255 for _, x in made)
    assert gap(made[0][1][10:], np.asarray(stylizer.stylize(frames[0], style))[10:]) < 14


def test_damaged_videos_leave_no_output(tmp_path, photo):
    write_clip(tmp_path / "whole.mp4", photo, movflags="faststart")
    data = (tmp_path / "whole.mp4").read_bytes()
    (tmp_path / "cut.mp4").write_bytes(data[: len(data) * 3 // 4])
    (tmp_path / "text.mp4").write_text("hello")
    for name in ("cut.mp4", "text.mp4", "absent.mp4"):
        with pytest.raises(PerfeatError, match=name):
            repaint_video(tmp_path / name, tmp_path / "out.mp4", lambda frame: frame)
    assert not (tmp_path / "out.mp4").exists()


@pytest.mark.parametrize(("scene", "shift"), [(noisy_still, 0), (pan, 4)])
def test_steadying_halves_flicker(stylizer, style, scene, shift):
    frames = [Image.fromarray(x) for x in scene(np.asarray(picture("coffee", 300, 200)), 13)]
    alone = [stylizer.stylize(frame, style) for frame in frames]
    steady = [x for _, x in steadied(enumerate(frames), lambda x: stylizer.stylize(x, style))]
    assert flicker(steady, shift) < 0.5 * flicker(alone, shift)


def test_a_cut_leaves_no_ghost_and_few_frames_are_held():
    shots = [picture(name, 160, 120) for name in ("coffee", "astronaut", "rocket")]
    frames, read = [shots[0]] * 3 + [shots[1]] + [shots[2]] * 12, []
    source = (read.append(n) or (n, frame) for n, frame in enumerate(frames))
    for n, made in steadied(source, lambda frame: frame):
        assert gap(made, frames[n]) < 2 and len(read) <= n + KEY_INTERVAL
