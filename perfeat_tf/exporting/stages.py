"""The generator cut into the stages that the `Stylizer` runs, in Keras or in LiteRT.

Cutting it lets tiles share statistics and lets styles be blended between the stages.
"""

from keras import ops

from perfeat_tf.config import NOISE_CHANNELS
from perfeat_tf.exporting.litert import Endpoint
from perfeat_tf.layers.base import Tensor
from perfeat_tf.models import Generator
from perfeat_tf.models.generator import SMALLEST_SIDE

PIXELS = ("uint8", (1, None, None, 3))


def to_unit(pixels: Tensor) -> Tensor:
    return ops.cast(pixels, "float32") * (1 / 127.5) - 1


def to_pixels(image: Tensor) -> Tensor:
    return ops.cast(ops.clip(image * 127.5 + 128, 0, 255), "uint8")


def stages(generator: Generator) -> dict[str, Endpoint]:
    """Each stage by name. Sides of pixels are multiples of 8."""
    tiles = generator.network.tiles
    blank = generator.encoder(ops.zeros((1, SMALLEST_SIDE, SMALLEST_SIDE, 3)))
    key_size, detail_size = blank.content.shape[-1], blank.detail.shape[-1]
    value_size, global_size = generator.offered(blank).shape[-1], blank.global_style.shape[-1]

    def normalized(code: Tensor, moments: Tensor) -> Tensor:
        return generator.encoder.norm(code, moments=(moments[0], moments[1])) if tiles else code

    def describe(pixels: Tensor) -> dict[str, Tensor]:
        return generator.pool(generator.encoder(to_unit(pixels)))._asdict()

    def encode(pixels: Tensor) -> dict[str, Tensor]:
        if tiles:
            codes = generator.encoder(to_unit(pixels), normalize=False)
            return {"content": codes.content, "detail": codes.detail}
        content = generator.encoder(to_unit(pixels)).content
        return {"content": content, "detail": content[..., :1]}  # This decoder reads no detail.

    def match(content: Tensor, moments: Tensor, keys: Tensor, values: Tensor) -> dict[str, Tensor]:
        return {"mixed": generator.perfeat(normalized(content, moments), keys, values, chunk=None)}

    def decode(
        content: Tensor,
        moments: Tensor,
        detail: Tensor,
        detail_moments: Tensor,
        mixed: Tensor,
        global_style: Tensor,
        noise: Tensor,
    ) -> dict[str, Tensor]:
        content, detail = normalized(content, moments), normalized(detail, detail_moments)
        codes = generator.restyled(content, detail, mixed, global_style)
        return {"pixels": to_pixels(generator.decoder(codes, noise))}

    def floats(*shape: int | None) -> tuple[str, tuple[int | None, ...]]:
        return "float32", shape

    detail_size = detail_size if tiles else 1
    content = {"content": floats(1, None, None, key_size), "moments": floats(2, key_size)}
    pool = {"keys": floats(1, None, key_size), "values": floats(1, None, value_size)}
    rest = {
        "detail": floats(1, None, None, detail_size),
        "detail_moments": floats(2, detail_size),
        "mixed": floats(1, None, None, value_size),
        "global_style": floats(1, global_size),
        "noise": floats(1, None, None, NOISE_CHANNELS),
    }
    return {
        "describe": Endpoint(describe, {"pixels": PIXELS}),
        "encode": Endpoint(encode, {"pixels": PIXELS}),
        "match": Endpoint(match, content | pool),
        "decode": Endpoint(decode, content | rest),
    }
