"""The Keras model that paints."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import keras
from keras import ops

from perfeat_tf.errors import PerfeatError
from perfeat_tf.io.files import PathLike
from perfeat_tf.layers import Brushwork
from perfeat_tf.layers.base import Tensor, register, taken
from perfeat_tf.layers.brushwork.sheets import sheet_of
from perfeat_tf.layers.pooling import chosen_paintings, thinned
from perfeat_tf.layers.resizing import fitted_style, mirrored_to, rounded_up
from perfeat_tf.models.codes import Pool, from_pixels, to_pixels
from perfeat_tf.models.generator import Generator
from perfeat_tf.presets import qualities
from perfeat_tf.presets.network import MOST_PAINTINGS, noise_tile

EncodedStyle = dict[str, Tensor]


@register
class StyleTransfer(keras.Model):
    """Repaints photos in the style of paintings: `model((content, style))`.

    Up to a megapixel this paints what `perfeat stylize` paints. Past that its strokes keep their
    size in pixels, where the command's grow with the picture.

    Args:
        generator: The network. `from_preset` loads a trained one.
        quality: "best", or "quick" for under half the time.
        boldness: From 0, near the photo, to 1, nearly all painting.
        seed: Another seed lays the strokes differently.

    Call arguments:
        images: `(content, style)`, each [N, H, W, 3] from 0 to 255, uint8 or float, of any size.
            There is one style for each content, or one for all.

    Returns:
        Float32 from 0 to 255, in the shape of `content`.

    Raises:
        PerfeatError: If an argument is out of range, or the images are not batches of RGB.

    Example:
        model = StyleTransfer.from_preset("fast", quality="quick")
        image = model((photos, paintings))
        style = model.encode_style(paintings[:1])
        image = model.apply_style(photos, style)
    """

    def __init__(
        self,
        generator: Generator,
        quality: str = "best",
        boldness: float = 0.5,
        seed: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        qualities.check_quality(quality)
        _check_boldness(boldness)
        self.generator, self.quality, self.boldness, self.seed = generator, quality, boldness, seed
        self.brushwork: Any = None
        if generator.network.traits.uses_brushwork:
            self.brushwork = Brushwork(quality, name="brushwork")
        self.built = True
        self._record_shapes()

    @classmethod
    def from_preset(cls, model: PathLike = "fast", **arguments: Any) -> "StyleTransfer":
        """Load "fast", a run folder, a model file or a `.keras` file, with any other `Args`."""
        return cls(Generator.from_preset(model), **arguments)

    def call(self, images: tuple[Tensor, Tensor]) -> Tensor:
        if not isinstance(images, tuple | list) or len(images) != 2:
            raise PerfeatError("expected a pair of batches, as in model((content, style))")
        content, style = images
        return self.apply_style(content, self.encode_style(style))

    def encode_style(self, style: Tensor) -> EncodedStyle:
        """Encode each image of [N, H, W, 3] as a style of its own: named tensors [N, ...]."""
        style = _checked(style, "style")
        return _for_each(lambda n: self.encode_set(_example(style, n)), style)

    def encode_set(self, styles: Tensor) -> EncodedStyle:
        """Encode all images of [N, H, W, 3] as one style: named tensors [1, ...]."""
        pool, paintings = self._described(styles)
        return pool | self.brushwork.encode(*paintings) if paintings else pool

    def compact_style(self, styles: Tensor) -> EncodedStyle:
        """Like `encode_set`, but without the large tables, so that it can be sent."""
        pool, paintings = self._described(styles)
        return pool | self.brushwork.encode.compact(*paintings) if paintings else pool

    def expand_style(self, compact: EncodedStyle) -> EncodedStyle:
        """What `encode_set` returns, from what `compact_style` returns."""
        pool = {name: compact[name] for name in Pool._fields}
        return pool if self.brushwork is None else pool | self.brushwork.encode.expand(compact)

    def _described(self, styles: Tensor) -> tuple[EncodedStyle, list[Tensor]]:
        """The network's pool of peers, and the arguments of the brushwork's `encode`, if any."""
        styles, traits = _checked(styles, "styles"), self.generator.network.traits
        if styles.shape[0] != 1:
            brightness = _for_each(lambda n: _brightness(_example(styles, n)), styles)
            styles = taken(styles, chosen_paintings(brightness, MOST_PAINTINGS))
        count = ops.shape(styles)[0]

        def describe(n: Tensor) -> dict[str, Tensor]:
            pixels = fitted_style(_example(styles, n), traits.style_side)
            pool = self.generator.pool(self.generator.encoder(from_pixels(pixels)))
            parts = {name: ops.cast(x, "float32") for name, x in pool._asdict().items()}
            for name in ("keys", "values"):
                parts[name] = thinned(parts[name], traits.pool_rows // count)
            if self.brushwork is not None:
                parts["sheets"], parts["boxes"] = sheet_of(pixels)
            return parts

        parts = _for_each(describe, styles)
        pool = {
            "keys": ops.reshape(parts["keys"], (1, -1, parts["keys"].shape[-1])),
            "values": ops.reshape(parts["values"], (1, -1, parts["values"].shape[-1])),
            "global_style": ops.mean(parts["global_style"], axis=0, keepdims=True),
        }
        if self.brushwork is None:
            return pool, []
        return pool, [parts["sheets"], parts["boxes"], ops.ones_like(parts["boxes"][:, 0])]

    def apply_style(self, content: Tensor, style: EncodedStyle, boldness: Tensor = None) -> Tensor:
        """Repaint [N, H, W, 3] in encoded styles: one for each content, or one for all.

        `boldness`, a number or a scalar tensor, takes the place of the model's own.
        """
        content = _checked(content, "content")
        boldness = self.boldness if boldness is None else boldness
        if isinstance(boldness, Real):
            _check_boldness(boldness)
        contents, styles = content.shape[0], style["keys"].shape[0]
        if contents and styles and styles not in (1, contents):
            raise PerfeatError(f"{contents} contents need 1 or {contents} styles, not {styles}")

        def paint(n: Tensor) -> Tensor:
            own = n % ops.shape(style["keys"])[0]
            own_style = {name: _example(x, own) for name, x in style.items()}
            return self._paint(_example(content, n), own_style, boldness)

        return _for_each(paint, content)

    def _paint(self, content: Tensor, style: EncodedStyle, boldness: Tensor) -> Tensor:
        network, (_, height, width, _) = self.generator.network, ops.shape(content)
        sides = (
            rounded_up(x, qualities.SIDE_MULTIPLE, qualities.SMALLEST_SIDE) for x in (height, width)
        )
        pixels = ops.cast(mirrored_to(content, *sides), "float32")
        if self.brushwork is None:
            image = self._network_picture(pixels, style)
        else:
            small = ops.average_pool(pixels, qualities.DRAFT_REDUCTION, qualities.DRAFT_REDUCTION)
            image = self.brushwork(
                pixels,
                self._network_picture(ops.floor(small + 0.5), style),
                ops.convert_to_tensor(network.draft_shares),
                style,
                ops.convert_to_tensor(qualities.jitter_table(self.seed)),
                ops.convert_to_tensor(boldness, "float32"),
            )
        return ops.clip(image[:, :height, :width], 0, 255)

    def _network_picture(self, pixels: Tensor, style: EncodedStyle) -> Tensor:
        pool = Pool(*(style[name] for name in Pool._fields))
        codes = self.generator.encoder(from_pixels(pixels))
        return to_pixels(self.generator.repaint(codes, pool, tile=noise_tile(self.seed)))

    def _record_shapes(self) -> None:
        """Call the parts on placeholders, from which `summary` reads their output shapes."""
        image = keras.KerasTensor((None, None, None, 3))
        self.generator((image, image))
        if self.brushwork is not None:
            self.brushwork(image, None, None, None, None, None)

    def compute_output_spec(self, images: tuple[Tensor, Tensor]) -> Tensor:
        return keras.KerasTensor(images[0].shape, "float32")

    def get_config(self) -> dict[str, Any]:
        generator = keras.saving.serialize_keras_object(self.generator)
        arguments = {"quality": self.quality, "boldness": self.boldness, "seed": self.seed}
        return {"name": self.name, "generator": generator, **arguments}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "StyleTransfer":
        generator = keras.saving.deserialize_keras_object(config["generator"])
        return cls(**{**config, "generator": generator})


def _check_boldness(boldness: Any) -> None:
    if not 0 <= boldness <= 1:
        raise PerfeatError(f"boldness must be from 0 to 1, not {boldness}")


def _checked(images: Tensor, name: str) -> Tensor:
    images = ops.convert_to_tensor(images)
    shape = tuple(images.shape)
    if len(shape) != 4 or shape[3] != 3 or 0 in shape:
        raise PerfeatError(f"{name} must be a batch of RGB images [N, H, W, 3], not {shape}")
    return images


def _brightness(image: Tensor) -> Tensor:
    return ops.mean(ops.cast(image, "float32"), axis=(1, 2, 3))


def _example(batch: Tensor, n: Tensor) -> Tensor:
    """Example `n`, as a batch of one."""
    return batch if batch.shape[0] == 1 else ops.expand_dims(batch[n], 0)


def _for_each(work: Callable[[Tensor], Any], batch: Tensor) -> Any:
    """Join the batches of one that `work` makes from each example's number."""
    if batch.shape[0] == 1:
        return work(0)

    def unbatched(n: Tensor) -> Any:
        return keras.tree.map_structure(lambda x: ops.squeeze(x, 0), work(n))

    return ops.map(unbatched, ops.arange(ops.shape(batch)[0], dtype="int32"))
