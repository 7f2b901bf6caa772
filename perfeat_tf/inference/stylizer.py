"""The Python API for painting."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from perfeat_tf.errors import PerfeatError
from perfeat_tf.inference import compositing
from perfeat_tf.inference.brush_painter import BrushPainter
from perfeat_tf.inference.continuity import FrameLink
from perfeat_tf.inference.controls import Controls
from perfeat_tf.inference.network_painter import NetworkPainter
from perfeat_tf.inference.scales import with_longer_side
from perfeat_tf.inference.style import SUFFIX, Blend, Style
from perfeat_tf.inference.style_reading import read_style
from perfeat_tf.inference.style_tables import StyleTables
from perfeat_tf.io import images
from perfeat_tf.io.files import PathLike
from perfeat_tf.io.masks import load_mask
from perfeat_tf.io.sources import pictures_in
from perfeat_tf.presets.bundle import find_picture
from perfeat_tf.runtime.opening import Runtime, open_runtime

StyleSource = Style | images.Source | Sequence[images.Source]


@dataclass(frozen=True)
class Region:
    """Paint `style` where `mask` is white. What no region covers stays the photo.

    Example:
        stylizer.stylize("photo.jpg", [Region("a.jpg", "sky.png"), Region("b.jpg", "land.png")])
    """

    style: StyleSource | Blend
    mask: images.Source


StyleChoice = StyleSource | Blend | Region | Sequence[Region]


class Stylizer:
    """Repaints pictures of any size. On a CPU it does not import TensorFlow.

    A picture is a path, a bundled name, a PIL image, or an array or tensor [H, W, C] from 0 to 255.

    Example:
        stylizer = Stylizer.from_preset("fast")
        style = stylizer.encode_style(["a.jpg", "b.jpg"])
        stylizer.stylize("photo.jpg", style).save("painted.png")
    """

    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.tables = runtime, StyleTables(runtime)

    @classmethod
    def from_preset(cls, model: PathLike = "fast", device: str = "cpu") -> "Stylizer":
        """Open a model.

        Args:
            model: "fast", a run folder, a model file or a `.keras` file.
            device: "cpu" or "gpu".

        Raises:
            PerfeatError: If there is no such model or device.
        """
        return cls(open_runtime(model, device))

    def encode_style(self, pictures: StyleSource) -> Style:
        """Make one style, to apply many times or to save.

        Args:
            pictures: A picture, a folder, or a list of them; or else one saved style.

        Raises:
            PerfeatError: If a picture that is named cannot be read. Those in folders are skipped.
        """
        given: list[Any] = list(pictures) if isinstance(pictures, list | tuple) else [pictures]
        sources = [_as_source(picture, "styles") for picture in given]
        for source in sources:
            saved = isinstance(source, Path) and source.suffix.lower() == SUFFIX
            if saved or isinstance(source, Style):
                name = source if saved else "the style"
                if len(sources) > 1:
                    raise PerfeatError(f"{name}: is encoded already; blend it by giving weights")
                style = source if isinstance(source, Style) else Style.load(source)
                if not style.paintings and style.model != self.runtime.fingerprint:
                    raise PerfeatError(
                        f"{name}: holds only the codes of another model; encode it with this one"
                    )
                return style
        folders = [x for x in sources if isinstance(x, Path) and x.is_dir()]
        named = [x for x in sources if not (isinstance(x, Path) and x in folders)]
        return read_style(self.runtime, named, [x for f in folders for x in pictures_in(f)])

    def stylize(
        self,
        content: images.Source,
        style: StyleChoice,
        *,
        strength: float = 1.0,
        boldness: float = 0.5,
        quality: str | None = None,
        brush: float = 1.0,
        size: int | None = None,
        keep_colors: bool = False,
        seed: int = 0,
        bare: bool = False,
    ) -> Image.Image:
        """Repaint a picture, keeping its transparency.

        Args:
            content: The picture.
            style: What `encode_style` takes or returns, a `Blend`, a `Region`, or a list of those.
            strength: Fades from the photo itself, 0, to the painted picture, 1.
            boldness: From 0, near the photo's shapes, to 1, nearly all painting.
            quality: "best" (the default) or "quick".
            brush: Multiplies the size of the strokes, from 0.1 to 8.
            size: The result's longer side. The default is the photo's.
            keep_colors: Take only light and shade from the style.
            seed: Another seed lays the strokes differently.
            bare: The network alone, without the brushwork, so without boldness and quality.

        Returns:
            An RGB image, or RGBA if `content` has transparency.

        Raises:
            PerfeatError: If a picture cannot be read, or a control is out of range.
        """
        controls = Controls(strength, boldness, quality, brush, size, keep_colors, seed, bare)
        photo = images.load(_as_source(content, "photos"))
        info = dict(photo.info)
        photo = with_longer_side(photo, size)
        alpha = photo.getchannel("A") if photo.mode == "RGBA" else None
        photo = compositing.without_alpha(photo)
        layers = self._layers(style)
        painted = (self._paint(blend, controls, photo) for blend, _ in layers)
        result = _composed(photo, alpha, painted, [mask for _, mask in layers], controls)
        result.info = info
        return result

    def stylize_video(
        self,
        source: PathLike,
        style: StyleChoice,
        out: PathLike,
        progress: bool = False,
        **controls: Any,
    ) -> None:
        """Repaint a video or an animated picture into `out`. It needs the [video] extra.

        The controls are those of `stylize`, except that the default quality is "quick".

        Raises:
            PerfeatError: If the video cannot be read or written.
        """
        from perfeat_tf.io.video import transcode

        size, ready = Controls(**controls).size, self.prepare(style)
        controls["size"] = None  # The reader resizes the frames.

        def repaint(frames: Iterator[Image.Image]) -> Iterator[Image.Image]:
            return self.stylize_frames(frames, ready, **controls)

        transcode(source, out, repaint, progress, size)

    def stylize_frames(
        self, frames: Iterable[Image.Image], style: StyleChoice, **controls: Any
    ) -> Iterator[Image.Image]:
        """Repaint a clip's RGB or RGBA frames with steady paint. It needs the [video] extra.

        The controls are those of `stylize_video`. Up to 34 frames are read ahead.

        Example:
            painted = list(stylizer.stylize_frames(frames, "harvest", strength=0.8))
        """
        from perfeat_tf.inference.steady import steadied

        checked, layers = Controls(**controls), self._layers(style)
        checked = replace(checked, quality=checked.quality or "quick")
        frames = (with_longer_side(frame, checked.size) for frame in frames)
        if not checked.strength:
            yield from frames
            return
        painters = [partial(self._paint, blend, checked) for blend, _ in layers]
        masks = [mask for _, mask in layers]
        for frame, painted in steadied(frames, painters):
            alpha = frame.getchannel("A") if frame.mode == "RGBA" else None
            yield _composed(compositing.without_alpha(frame), alpha, painted, masks, checked)

    def prepare(self, style: StyleChoice) -> StyleChoice:
        """The same choice with its paintings and masks read, to apply many times."""
        layers = self._layers(style)
        return [Region(blend, mask) for blend, mask in layers if mask] or layers[0][0]

    def _layers(self, choice: Any) -> list[tuple[Blend, Image.Image | None]]:
        parts = list(choice) if isinstance(choice, list | tuple) else [choice]
        if parts and all(isinstance(part, Region) for part in parts):
            return [(self._blend_of(x.style), load_mask(_as_source(x.mask))) for x in parts]
        return [(self._blend_of(choice), None)]

    def _blend_of(self, style: StyleSource | Blend) -> Blend:
        if isinstance(style, Blend):
            return Blend([self.encode_style(each) for each in style.styles], style.weights)
        return Blend([self.encode_style(style)], [1])

    def _paint(
        self, blend: Blend, controls: Controls, photo: Image.Image, link: FrameLink | None = None
    ) -> Image.Image:
        bare = controls.bare or not self.runtime.network.traits.uses_brushwork
        painter = NetworkPainter(self.tables) if bare else BrushPainter(self.tables, link=link)
        return painter.paint(photo, blend.shares, controls)


def _composed(
    photo: Image.Image,
    alpha: Image.Image | None,
    painted: Iterable[Image.Image],
    masks: list[Image.Image | None],
    controls: Controls,
) -> Image.Image:
    """The result, from each layer's picture and mask. At strength 0 no picture is asked for."""
    result = photo
    if controls.strength:
        if controls.keep_colors:
            painted = map(partial(compositing.with_colours_of, photo), painted)
        pictures = list(painted)
        covered = [(x, mask) for x, mask in zip(pictures, masks, strict=True) if mask]
        result = compositing.masked(photo, covered) if covered else pictures[0]
    if controls.strength < 1:
        result = Image.blend(photo, result, controls.strength)
    if alpha:
        result.putalpha(alpha)
    return result


def _as_source(picture: Any, bundled_kind: str | None = None) -> Any:
    """A name as its path, and a tensor as uint8 pixels. Anything else is left as it is."""
    if isinstance(picture, str | os.PathLike):
        return find_picture(picture, bundled_kind) if bundled_kind else picture
    if not hasattr(picture, "shape"):
        return picture
    pixels = np.asarray(picture)
    if pixels.ndim == 4 and len(pixels) == 1:
        pixels = pixels[0]
    if pixels.dtype.kind != "f" or not pixels.size or not bundled_kind:
        return pixels
    low, high = pixels.min(), pixels.max()
    if not (low >= 0 and high <= 255) or 0 < high <= 1:
        raise PerfeatError(f"float pixels must run from 0 to 255; these run from {low} to {high}")
    return np.rint(pixels).astype(np.uint8)
