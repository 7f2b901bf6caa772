"""One forward pass over a batch of crops. Each value is computed when a loss first asks for it."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from perfeat_tf.layers import seeded
from perfeat_tf.layers.base import Tensor
from perfeat_tf.models import Codes, Generator
from perfeat_tf.training.batches import Batch
from perfeat_tf.training.losses import pyramid
from perfeat_tf.training.objectives import METRIC_TERMS, PROJECTION_TERMS
from perfeat_tf.training.recipes import Recipe
from perfeat_tf.training.recolour import recolour
from perfeat_tf.training.replicas import Replicas

# Of this many examples, one is reconstructed by the `identity` and `auxiliary` terms.
RECONSTRUCTION_STRIDE = 4
RECOLOUR_CHANCE = {"photo": 0.15, "painting": 0.3}


class Networks(NamedTuple):
    """The networks that a forward pass runs. Some recipes have no auxiliary decoder."""

    generator: Generator
    discriminator: Any
    auxiliary: Any

    def rebuild(self, content: Codes, style: Codes, seeds: Tensor) -> Tensor:
        """The auxiliary decoder's image, from a style that lines up with the content."""
        generator = self.generator
        values = generator.peer_values(style._replace(content=content.content))
        codes = generator.restyled(content.content, content.detail, values, style.global_style)
        return ops.cast(self.auxiliary(codes, generator.noise(codes.content, seeds)), "float32")

    def repaint(self, content: Codes, style: Codes, seeds: Tensor) -> Tensor:
        """The main decoder's image, the paper's D(content, style)."""
        image = self.generator.repaint(content, self.generator.pool(style), seeds)
        return ops.cast(image, "float32")


class cached:
    """`functools.cached_property` without its lock, on which replicas' threads would deadlock."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self.compute = compute

    def __get__(self, instance: Any, owner: type) -> Any:
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value


def in_one_pass(network: Callable[..., Any], calls: Mapping[str, tuple]) -> dict[str, Any]:
    """The result of `network(*arguments)` for each of `calls`, from one larger batch.

    That takes each weight's gradient once, and not once for each call.
    """
    if len(calls) == 1:
        return {name: network(*arguments) for name, arguments in calls.items()}
    joined = keras.tree.map_structure(lambda *each: ops.concatenate(each), *calls.values())
    result = network(*joined)
    ends = np.cumsum([keras.tree.flatten(arguments)[0].shape[0] for arguments in calls.values()])
    pieces = [ops.split(x, ends[:-1].tolist()) for x in keras.tree.flatten(result)]
    return {
        name: keras.tree.pack_sequence_as(result, [piece[n] for piece in pieces])
        for n, name in enumerate(calls)
    }


class Forward:
    """What the loss terms are computed from. Images are float32 [N, S, S, 3] in [-1, 1].

    In the paper's symbols `photo` is x_i, `painting` x_t, and `fake` D(z_i, z_t).

    Args:
        recipe: Its terms decide which images share a pass through a network.
        networks: What to run.
        batch: This replica's share of a batch of crops; see `batches`.
        replicas: The way to the other shares.
    """

    def __init__(
        self, recipe: Recipe, networks: Networks, batch: Batch, replicas: Replicas
    ) -> None:
        self.recipe, self.networks, self.batch, self.replicas = recipe, networks, batch, replicas
        self.encoder, self.discriminator = networks.generator.encoder, networks.discriminator

    def seeds(self, purpose: str) -> Tensor:
        """A seed for each example, [N]."""
        return seeded.fork(self.batch["seed"], purpose)

    def shared_seed(self, purpose: str) -> Tensor:
        """One seed for the whole batch, [1]."""
        return seeded.fork(self.batch["step_seed"][:1], purpose)

    def _has_term(self, *terms: str) -> bool:
        return any(term in self.recipe.weights for term in terms)

    def _image(self, key: str) -> Tensor:
        image = ops.cast(self.batch[key], "float32") / 127.5 - 1
        if not self.recipe.recolour:
            return image
        kind = key.removesuffix("2")  # Both pictures of a kind change in the same way.
        return recolour(image, self.seeds(kind), RECOLOUR_CHANCE[kind], grey=0.03)

    @cached
    def photo(self) -> Tensor:
        return self._image("photo")

    @cached
    def painting(self) -> Tensor:
        return self._image("painting")

    @cached
    def painting2(self) -> Tensor:
        return self._image("painting2")

    # The encoder's and the decoder's passes.

    @cached
    def _codes(self) -> dict[str, Codes]:
        images = {"photo": self.photo, "painting": self.painting}
        if self._has_term(*METRIC_TERMS):
            images["painting2"] = self.painting2
        if self._has_term("style_metric"):
            images["photo2"] = self._image("photo2")
        if self._has_term("auxiliary"):
            images["recoloured"] = recolour(self.originals, self._original_seeds, chance=1.0)
        return in_one_pass(self.encoder, {name: (image,) for name, image in images.items()})

    @property
    def photo_codes(self) -> Codes:
        return self._codes["photo"]

    @property
    def photo2_codes(self) -> Codes:
        return self._codes["photo2"]

    @property
    def painting_codes(self) -> Codes:
        return self._codes["painting"]

    @property
    def painting2_codes(self) -> Codes:
        return self._codes["painting2"]

    @cached
    def _painted(self) -> dict[str, Tensor]:
        calls = {"fake": (self.photo_codes, self.painting_codes, self.seeds("fake"))}
        if self._has_term("identity"):
            calls["originals"] = (self._original_codes, self._original_codes, self._original_seeds)
        return in_one_pass(self.networks.repaint, calls)

    @cached
    def fake(self) -> Tensor:
        return self._painted["fake"]

    @cached
    def fake_codes(self) -> Codes:
        return self.encoder(self.fake)

    @cached
    def fake_codes_by_fixed_encoder(self) -> Codes:
        """Gradients reach the image, and not the encoder's weights."""
        fixed = [(weight, ops.stop_gradient(weight.value)) for weight in self.encoder.weights]
        fake = self.fake
        with keras.StatelessScope(fixed):
            return self.encoder(fake)

    @cached
    def pyramids(self) -> dict[str, list[Tensor]]:
        images = {"photo": self.photo, "painting": self.painting, "fake": self.fake}
        return {name: pyramid(image) for name, image in images.items()}

    # The discriminator's passes.

    @cached
    def fake_features(self) -> list[Tensor]:
        return self.discriminator(self.fake, self.seeds("fake features"))

    @cached
    def _real_and_condition_features(self) -> dict[str, list[Tensor]]:
        """The fake has a pass of its own, as the generator's gradient goes back through that."""
        calls = {"real": (self.painting2, self.seeds("real features"))}
        if self.recipe.recolour:
            image = recolour(self.painting, self.seeds("condition"), 0.8, shift=0.12)
            calls["condition"] = (image, self.seeds("condition features"))
        return in_one_pass(self.discriminator, calls)

    @property
    def real_features(self) -> list[Tensor]:
        return self._real_and_condition_features["real"]

    @cached
    def painting_features(self) -> list[Tensor]:
        return self.discriminator(self.painting, self.seeds("painting features"))

    @cached
    def condition(self) -> list[Tensor]:
        if not self.recipe.recolour:
            return self.discriminator.condition(self.painting_features)
        return self.discriminator.condition(self._real_and_condition_features["condition"])

    @cached
    def fake_logits(self) -> list[Tensor]:
        return self.discriminator.logits(self.fake_features, self.condition)

    @cached
    def real_logits(self) -> list[Tensor]:
        return self.discriminator.logits(self.real_features, self.condition)

    @cached
    def whole_batch(self) -> dict[str, list[Tensor]]:
        """The discriminator's maps, averaged over positions, for every replica's examples."""
        maps = {"fake_logits": self.fake_logits, "real_logits": self.real_logits}
        vectors = {}
        if self._has_term(*PROJECTION_TERMS):
            maps["fake_features"] = self.fake_features[1:]
            maps["real_features"] = self.real_features[1:]
            vectors["condition"] = self.condition
        for name, by_scale in maps.items():
            vectors[name] = [ops.mean(x, (1, 2)) for x in by_scale]
        return self.replicas.gather(vectors)

    # The `fast` recipe reconstructs every fourth photo and painting of the whole batch.

    @cached
    def _original_rows(self) -> Tensor:
        """Those in this replica's share. The last may lie beyond it, so that all take as many."""
        share = self.batch["seed"].shape[0]
        first = (-self.replicas.index * share) % RECONSTRUCTION_STRIDE
        return first + ops.arange(0, share, RECONSTRUCTION_STRIDE, dtype="int32")

    def _chosen(self, photos: Tensor, paintings: Tensor) -> Tensor:
        rows = ops.minimum(self._original_rows, photos.shape[0] - 1)
        return ops.concatenate([ops.take(x, rows, axis=0) for x in (photos, paintings)])

    @cached
    def originals(self) -> Tensor:
        return self._chosen(self.photo, self.painting)

    @cached
    def original_shares(self) -> Tensor:
        """The weight of each of `originals` in a mean over the batch: 0 beyond the share."""
        share, count = self.batch["seed"].shape[0], self.replicas.count
        inside = ops.cast(self._original_rows < share, "float32")
        total = 2 * math.ceil(share * count / RECONSTRUCTION_STRIDE)
        return ops.concatenate([inside, inside]) * (count / total)

    @cached
    def _original_codes(self) -> Codes:
        return keras.tree.map_structure(self._chosen, self.photo_codes, self.painting_codes)

    @cached
    def _original_seeds(self) -> Tensor:
        return self._chosen(self.seeds("own photo"), self.seeds("own painting"))

    @property
    def originals_repainted(self) -> Tensor:
        """By the main decoder, each in its own style."""
        return self._painted["originals"]

    @cached
    def originals_rebuilt(self) -> Tensor:
        """By the auxiliary decoder, from the content code of a recoloured copy."""
        content = self._codes["recoloured"]
        return self.networks.rebuild(content, self._original_codes, self._original_seeds)

    # The `paper` recipe reconstructs every photo and painting.

    def _reconstructed(self, decode: Callable[..., Tensor], purpose: str) -> list[Tensor]:
        return [
            decode(codes, codes, self.seeds(f"{purpose} {n}"))
            for n, codes in enumerate([self.photo_codes, self.painting_codes])
        ]

    @cached
    def repainted(self) -> list[Tensor]:
        """D(z_i, z_i) and D(z_t, z_t)."""
        return self._reconstructed(self.networks.repaint, "repainted")

    @cached
    def repainted_codes(self) -> list[Codes]:
        return [self.encoder(image) for image in self.repainted]

    @cached
    def rebuilt(self) -> list[Tensor]:
        """The auxiliary decoder's D~(z_i) and D~(z_t)."""
        return self._reconstructed(self.networks.rebuild, "rebuilt")

    @cached
    def rebuilt_codes(self) -> list[Codes]:
        return [self.encoder(image) for image in self.rebuilt]
