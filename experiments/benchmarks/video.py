"""Benchmarks of video: how steady the paint is, and how fast the command is."""

import statistics
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import av
import numpy as np
from PIL import Image

from experiments.benchmarks.flicker import (
    BEND,
    PAN_SPEED,
    bending,
    flicker,
    noisy_still,
    pan,
    sharpness_change,
    sway_flicker,
    swaying,
    uneven_pan,
)
from experiments.benchmarks.harness import command, load_peer, report
from perfeat_tf import Stylizer
from perfeat_tf.io import images
from perfeat_tf.io.sources import pictures_in

SIDE, FRAMES = 448, 17  # Of the scenes that steadiness is measured on.
CLIP_SIZE, CLIP_FRAMES = (1280, 720), 73
FLICKER_MEASURES: dict[Callable, Callable | None] = {
    noisy_still: partial(flicker, shift=0),
    pan: partial(flicker, shift=PAN_SPEED),
    uneven_pan: None,
    swaying: sway_flicker,
    bending: partial(sway_flicker, bend=BEND),
}


def steadiness(given: Namespace, scratch: Path) -> None:
    """Flicker, as the mean of four pairs, and change of sharpness, as their worst."""
    stylizer = Stylizer.from_preset("fast")
    peer = load_peer(given.peer).Magenta(SIDE, "int8") if given.peer else None
    pairs = list(zip(pictures_in(given.content)[::3], pictures_in(given.style)[2::4], strict=False))

    def painted(scene: Callable, photo: Path, painting: Path) -> dict[str, list]:
        frames = [x[:SIDE, :SIDE] for x in scene(images.square(photo, 512), FRAMES)]
        style = stylizer.encode_style(painting)
        steady = partial(stylizer.stylize_frames, list(map(Image.fromarray, frames)), style)
        made: dict[str, list] = {
            "quick": list(steady(quality="quick")),
            "best": list(steady(quality="best")),
            "quick_frames_alone": [stylizer.stylize(x, style, quality="quick") for x in frames],
        }
        if peer:
            code = peer.encode_style(painting)
            made["magenta"] = [peer.stylize(x[None] / np.float32(255), code) for x in frames]
        return made

    for scene, measure in FLICKER_MEASURES.items():
        flickers: dict[str, list[float]] = {}
        changes: dict[str, list[float]] = {}
        for photo, painting in pairs:
            for name, frames in painted(scene, photo, painting).items():
                changes.setdefault(name, []).append(100 * sharpness_change(frames))
                if measure:
                    flickers.setdefault(name, []).append(measure(frames))
        if flickers:
            means = {name: statistics.mean(each) for name, each in flickers.items()}
            report("flicker", scene=scene.__name__, **means)
        worst = {name: max(each) for name, each in changes.items()}
        report("sharpness_change_percent", scene=scene.__name__, **worst)


def video(given: Namespace, scratch: Path) -> None:
    """The whole command on 720p: a pan, and a zoom with a fast, spinning object crossing it."""
    photo, other = (images.load(path) for path in pictures_in(given.content)[:2])
    photo, painting = photo.resize((1800, 1200)), pictures_in(given.style)[0]
    for name, frames in {"pan": _panning(photo), "busy": _busy(photo, other)}.items():
        _write_clip(frames, scratch / "in.mp4")
        for quality in ("quick", "best"):
            out = scratch / f"{name}_{quality}.mp4"
            run = command("stylize", scratch / "in.mp4", painting, "-o", out, "--quality", quality)
            rate = CLIP_FRAMES / run["seconds"]
            report("video", scene=name, quality=quality, frames_per_second=rate, **run)


def _panning(photo: Image.Image) -> Iterator[Image.Image]:
    width, height = CLIP_SIZE
    for n in range(CLIP_FRAMES):
        yield photo.crop((PAN_SPEED * n, 0, width + PAN_SPEED * n, height))


def _busy(photo: Image.Image, other: Image.Image) -> Iterator[Image.Image]:
    for n in range(CLIP_FRAMES):
        frame = photo.resize(CLIP_SIZE, box=(4 * n, 2 * n, 1800 - 4 * n, 1012 - 2 * n))
        frame.paste(other.resize((300, 400)).rotate(n), (16 * n, 200))
        yield frame


def _write_clip(frames: Iterable[Image.Image], path: Path) -> None:
    width, height = CLIP_SIZE
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", 24, {"preset": "ultrafast"}, width=width, height=height)
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_image(frame)))
        file.mux(stream.encode())
