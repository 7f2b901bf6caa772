"""The signatures of the LiteRT files that users ship."""

from typing import Any

import numpy as np
from keras import ops

from perfeat_tf.exporting.gpu_forms import rewrite_for_gpu
from perfeat_tf.layers.base import Tensor
from perfeat_tf.layers.resizing import to_bytes
from perfeat_tf.models import StyleTransfer
from perfeat_tf.runtime import conversion
from perfeat_tf.runtime.endpoints import PIXELS, Endpoint, Outputs

FIXED_STYLE_SIDE = 512
OLDEST_RUNTIME = "2.7.0"  # The first that reads a file with several signatures.


def _held_to_shape(pixels: Tensor) -> Tensor:
    """Make a fixed-size graph fail on another size, which it would otherwise silently crop."""
    _, height, width, _ = pixels.shape
    if height is None:
        return pixels
    image = ops.cast(pixels, "float32")
    for shape in [(height, 1, 1), (width, 1)]:
        # No pixel changes, but the sides must broadcast. Equal limits would be folded away.
        image = ops.minimum(image, 256 + np.arange(shape[0], dtype=np.float32).reshape(shape))
    return image


def _with_no_constant(style: Outputs) -> Outputs:
    """LiteRT.js returns zeros for a constant output, so single numbers are computed at run time."""
    zero = ops.minimum(ops.abs(style["global_style"][0, :1]), 0)
    return {
        name: x + ops.cast(zero, x.dtype) if x.shape == (1,) else x for name, x in style.items()
    }


def convert(model: StyleTransfer, size: tuple[int, int] | None = None) -> bytes:
    """The float32 file, with the signatures `stylize`, `encode_style` and `apply_style`.

    `size` fixes the content's height and width, and the style's at `FIXED_STYLE_SIDE`.
    """
    content = ("uint8", (1, *size, 3)) if size else PIXELS
    style = ("uint8", (1, FIXED_STYLE_SIDE, FIXED_STYLE_SIDE, 3)) if size else PIXELS

    def encode_style(style: Tensor) -> Outputs:
        encoded = model.encode_style(_held_to_shape(style))
        if model.brushwork is not None:
            # LiteRT has no optional inputs. This way a caller may pass it on, or replace it.
            encoded["boldness"] = ops.convert_to_tensor([model.boldness], "float32")
        return _with_no_constant(encoded)

    def apply_style(content: Tensor, **style: Tensor) -> Outputs:
        boldness = ops.clip(style.pop("boldness"), 0, 1)[0] if "boldness" in style else None
        return {"image": to_bytes(model.apply_style(_held_to_shape(content), style, boldness))}

    def stylize(content: Tensor, style: Tensor) -> Outputs:
        return apply_style(content, **encode_style(style))

    encoding = Endpoint(encode_style, {"style": style})
    endpoints = {
        "stylize": Endpoint(stylize, {"content": content, "style": style}),
        "encode_style": encoding,
        "apply_style": Endpoint(apply_style, {"content": content}, after=encoding),
    }
    converted = conversion.convert_unpacked(model.generator, endpoints)
    if size:
        rewrite_for_gpu(converted)
    _declare_true_runtime(converted)
    return conversion.packed(converted)


def _declare_true_runtime(model: Any) -> None:
    """The converter declares what the ops need, and overlooks that there are several signatures."""
    (entry,) = (x for x in model.metadata if x.name == b"min_runtime_version")
    buffer = model.buffers[entry.buffer]
    declared = bytes(buffer.data).rstrip(b"\0").decode()
    needed = max(declared, OLDEST_RUNTIME, key=lambda text: [int(n) for n in text.split(".")])
    buffer.data = np.frombuffer(needed.encode().ljust(len(buffer.data), b"\0"), np.uint8)
