"""Each loss term against a NumPy statement of it, and which weights it moves."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.lib.stride_tricks import sliding_window_view

from perfeat_tf.layers import seeded
from perfeat_tf.models import Codes
from perfeat_tf.training import Pairs, Trainer, find_collection, losses
from perfeat_tf.training.forward import Forward, Networks
from perfeat_tf.training.objectives import TERM_NAMES
from perfeat_tf.training.recipes import PRESETS
from perfeat_tf.training.recolour import recolour
from perfeat_tf.training.replicas import Replicas
from perfeat_tf.training.terms import TERMS

SPACE = (1, 2)


def plain(value):
    return keras.tree.map_structure(lambda x: np.asarray(x, float), value)


def tensors(value):
    return keras.tree.map_structure(lambda x: tf.constant(np.asarray(x, "float32")), value)


class Values:
    """What the terms are about, as float64 arrays.

    Each comes from the batch by a plain call of one network, and none through `Forward`.
    """

    def __init__(self, trainer, batch):
        self.trainer, self.batch = trainer, batch
        self.photo, self.painting = self.image("photo", 0.15), self.image("painting", 0.3)
        self.painting2 = self.image("painting2", 0.3)
        self.photo_codes, self.painting_codes = self.encode(self.photo), self.encode(self.painting)
        self.painting2_codes = self.encode(self.painting2)
        self.fake = self.repaint(self.photo_codes, self.painting_codes, self.seeds("fake"))
        self.fake_codes = self.encode(self.fake)
        self.fake_features = self.features(self.fake, "fake features")
        self.real_features = self.features(self.painting2, "real features")
        self.painting_features = self.condition_features = self.features(
            self.painting, "painting features"
        )
        if trainer.recipe.recolour:
            image = recolour(tensors(self.painting), self.seeds("condition"), 0.8, shift=0.12)
            self.condition_features = self.features(image, "condition features")
        self.fake_logits = self.logits(self.fake_features, self.condition_features)
        self.real_logits = self.logits(self.real_features, self.condition_features)
        if trainer.recipe.style_class == "painter":
            self.photo2_codes = self.encode(self.image("photo2", 0.15))
            own = list(enumerate([self.photo_codes, self.painting_codes]))
            self.repainted = [self.repaint(z, z, self.seeds(f"repainted {n}")) for n, z in own]
            self.rebuilt = [self.rebuild(z, z, self.seeds(f"rebuilt {n}")) for n, z in own]
            self.repainted_codes = list(map(self.encode, self.repainted))
            self.rebuilt_codes = list(map(self.encode, self.rebuilt))

    def seeds(self, purpose):
        return seeded.fork(self.batch["seed"], purpose)

    def image(self, key, chance):
        image = np.asarray(self.batch[key]) / 127.5 - 1
        if not self.trainer.recipe.recolour:
            return image
        return plain(recolour(tensors(image), self.seeds(key.rstrip("2")), chance, grey=0.03))

    def encode(self, image):
        return plain(self.trainer.generator.encoder(tensors(image)))

    def repaint(self, content, style, seeds):
        generator = self.trainer.generator
        return plain(generator.repaint(tensors(content), generator.pool(tensors(style)), seeds))

    def rebuild(self, content, style, seeds):
        generator, content, style = self.trainer.generator, tensors(content), tensors(style)
        codes = Codes(
            content.content, content.detail, generator.peer_values(style), style.global_style
        )
        return plain(self.trainer.auxiliary(codes, generator.noise(codes.content, seeds)))

    def features(self, image, purpose):
        return plain(self.trainer.discriminator(tensors(image), self.seeds(purpose)))

    def condition(self, features):
        return self.trainer.discriminator.condition(tensors(features))

    def logits(self, candidate, condition_features):
        condition = self.condition(condition_features)
        return plain(self.trainer.discriminator.logits(tensors(candidate), condition))


def huber(d):
    return np.where(np.abs(d) < 1, d**2 / 2, np.abs(d) - 0.5)


def f(a, b):
    return huber(a - b).sum(-1).reshape(len(a), -1).mean(1)


def style(a, b):
    return f(a.local_style, b.local_style) + f(a.global_style, b.global_style)


def lsgan(reals, fakes):
    both = zip(reals, fakes, strict=True)
    return (
        np.mean(
            [((r - k.mean() - 1) ** 2).mean() + ((k - r.mean() + 1) ** 2).mean() for r, k in both]
        )
        / 2
    )


def shrunk(x, by):
    n, h, w, c = x.shape
    return x.reshape(n, h // by, by, w // by, by, c).mean((2, 4))


def luma(x):
    return x @ [0.299, 0.587, 0.114]


def pearson(a, b):
    return np.mean([np.corrcoef(x.ravel(), y.ravel())[0, 1] for x, y in zip(a, b, strict=True)])


def sliced(v, level, size, count, lowest, stride):
    seed = seeded.fork(v.batch["step_seed"][:1], f"sliced {level} {size}")
    filters = plain(losses.random_filters(seed, size, count))
    np.testing.assert_allclose((filters**2).sum((0, 1, 2)), 1, rtol=1e-5)
    assert size == 1 or np.abs(filters.mean((0, 1))).max() < 1e-6
    u = plain(seeded.uniform(seeded.fork(seed, "levels"), (count,), lowest, 2))[0]
    windows = (
        sliding_window_view(shrunk(x, 2**level), (size, size), SPACE) for x in (v.fake, v.painting)
    )
    made, wanted = (
        np.einsum("nyxcij,ijcf->nyxf", w[:, ::stride, ::stride], filters, optimize=True)
        for w in windows
    )
    t = (wanted.mean(SPACE) + u * wanted.std(SPACE))[:, None, None]
    excess = np.maximum(made - t, 0).mean(SPACE) - np.maximum(wanted - t, 0).mean(SPACE)
    return np.mean(np.abs(excess) / (wanted.std(SPACE) + 0.05))


def structure(v):
    gaps = []
    for by in (1, 2, 4, 8, 16):
        a, b = (
            sliding_window_view(luma(shrunk(x, by)), (4, 4), SPACE)[:, ::2, ::2]
            for x in (v.fake, v.photo)
        )
        covariance = (a * b).mean((3, 4)) - a.mean((3, 4)) * b.mean((3, 4))
        gaps.append(
            1 - np.mean(covariance / np.sqrt((a.var((3, 4)) + 1e-3) * (b.var((3, 4)) + 1e-3)))
        )
    return np.average(gaps, weights=[0.5, 1, 1, 1, 1])


def edge_map(x):
    squares = (x[:, :-1, :-1] - x[:, 1:, 1:]) ** 2 + (x[:, :-1, 1:] - x[:, 1:, :-1]) ** 2
    return (squares.mean(-1) + 1e-3) ** 0.35


def contrast(v, features):
    entropies = []
    for e, x in zip(plain(v.condition(v.condition_features)), features[1:], strict=True):
        scores = np.exp(4 * e @ x.mean(SPACE).T)
        entropies.append(-np.log(np.diag(scores) / scores.sum(1)).mean())
    return np.mean(entropies)


def gram(v):
    gaps = []
    for pair in zip(v.fake_features, v.painting_features, strict=True):
        for a, b in zip(*(np.einsum("nyxc,nyxd->ncd", x, x) for x in pair), strict=True):
            gaps.append(np.linalg.norm(a - b) / np.hypot(np.linalg.norm(a), np.linalg.norm(b)))
    return np.mean(gaps)


def moments(v):
    return np.mean(
        [
            np.mean(
                (abs(a.mean(SPACE) - b.mean(SPACE)) + abs(a.std(SPACE) - b.std(SPACE))).mean(1)
                / b.std(SPACE).mean(1)
            )
            for a, b in zip(v.fake_features, v.painting_features, strict=True)
        ]
    )


def metric(v):
    y = v.painting_codes.global_style
    far = sum(
        np.maximum(0, 4 - f(y, other)) for other in (y[[1, 2, 3, 4, 0]], v.photo_codes.global_style)
    )
    return f(y, v.painting2_codes.global_style) + far


def own_style(v, auxiliary):
    images = np.concatenate([v.photo[::4], v.painting[::4]])
    seeds = tf.concat([v.seeds("own photo")[::4], v.seeds("own painting")[::4]], 0)
    codes = v.encode(images)
    if auxiliary:
        content = v.encode(recolour(tensors(images), seeds, 1))
        return np.abs(v.rebuild(content, codes, seeds) - images)
    return np.abs(v.repaint(codes, codes, seeds) - images)


def style_metric(v):
    i1, i2, t1, t2 = v.photo_codes, v.photo2_codes, v.painting_codes, v.painting2_codes
    return style(i1, i2) + style(t1, t2) + np.maximum(0, 4 - style(i1, t1) - style(i2, t2))


def cycle(v, again, content_kept):
    i, t = v.photo_codes, v.painting_codes
    middle = f(again[0].detail, i.detail) + f(again[1].detail, t.detail)
    return (
        sum(f(z.content, i.content) for z in content_kept)
        + style(again[0], i)
        + style(again[1], t)
        + middle
    )


def mismatch(v):
    others = [np.roll(x, -1, 0) for x in v.condition_features]
    return lsgan(v.real_logits, v.logits(v.real_features, others))


REFERENCES = {
    "adversarial": lambda v: lsgan(v.fake_logits, v.real_logits),
    "critic": lambda v: lsgan(v.real_logits, v.fake_logits),
    "mismatch": mismatch,
    "contrast": lambda v: contrast(v, v.fake_features),
    "real_contrast": lambda v: contrast(v, v.real_features),
    "feature_moments": moments,
    "feature_gram": gram,
    "identity": lambda v: own_style(v, False),
    "auxiliary": lambda v: own_style(v, True),
    "latent_cycle": lambda v: (
        huber(v.fake_codes.content - v.photo_codes.content).mean()
        + huber(v.fake_codes.global_style - v.painting_codes.global_style).mean()
    ),
    "metric": metric,
    "palette": lambda v: sliced(v, 2, 1, 128, -1, 1),
    "texture": lambda v: [sliced(v, n, 5, 64, 0, stride) for n, stride in enumerate([2, 2, 1, 1])],
    "structure": structure,
    "edges": lambda v: [
        1 - pearson(*(edge_map(shrunk(x, by)) for x in (v.fake, v.photo))) for by in (2, 4, 8)
    ],
    "tone": lambda v: 1 - pearson(luma(shrunk(v.fake, 8)), luma(shrunk(v.photo, 8))),
    "range": lambda v: np.maximum(0, np.abs(v.fake) - 1),
    "style_metric": style_metric,
    "aux_cycle": lambda v: cycle(
        v, v.rebuilt_codes, [v.rebuilt_codes[0], v.fake_codes, v.repainted_codes[0]]
    ),
    "main_cycle": lambda v: (
        cycle(v, v.repainted_codes, [v.fake_codes, v.repainted_codes[0]])
        + style(v.fake_codes, v.painting_codes)
    ),
    "aux_identity": lambda v: f(v.rebuilt[0], v.photo) + f(v.rebuilt[1], v.painting),
    "main_identity": lambda v: f(v.repainted[0], v.photo) + f(v.repainted[1], v.painting),
}
GENERATOR = {"encoder", "perfeat", "decoder"}
MOVES = {
    "fast": dict.fromkeys(PRESETS["fast"].weights, GENERATOR)
    | dict.fromkeys(["critic", "mismatch", "real_contrast"], {"discriminator"})  # noqa: RUF024
    | {"auxiliary": {"encoder", "auxiliary"}, "metric": {"encoder"}},
    "paper": dict.fromkeys(["adversarial", "main_cycle", "main_identity"], {"perfeat", "decoder"})  # noqa: RUF024
    | dict.fromkeys(["aux_cycle", "aux_identity"], {"encoder", "auxiliary"})  # noqa: RUF024
    | {"style_metric": {"encoder"}, "critic": {"discriminator"}},
}


@pytest.fixture(scope="module", params=["fast", "paper"])
def step(request, data):
    keras.utils.set_random_seed(0)
    trainer = Trainer.from_preset(
        request.param, width=0.125, batch_size=5, crop_size=64, image_size=72
    )
    out = trainer.generator.decoder.out.kernel
    out.assign(out * 3)  # So that some pixels leave the range.
    batch = keras.tree.map_structure(
        tf.constant, Pairs(find_collection(data), trainer.recipe)[0][0]
    )
    networks = Networks(trainer.generator, trainer.discriminator, trainer.auxiliary)
    forward = Forward(trainer.recipe, networks, batch, Replicas())
    with tf.GradientTape(persistent=True) as tape:
        terms = {name: TERMS[name](forward) for name in trainer.recipe.weights}
    return request.param, trainer, forward, tape, terms


def test_each_term_is_its_equation(step):
    _, trainer, forward, _, terms = step
    values = Values(trainer, forward.batch)
    wanted = {name: np.mean(REFERENCES[name](values)) for name in terms}
    assert {name: float(x) for name, x in terms.items()} == pytest.approx(wanted, rel=2e-4)
    assert min(wanted.values()) > 0 and REFERENCES.keys() == TERMS.keys() == set(TERM_NAMES)


def test_each_term_moves_exactly_its_parts(step):
    preset, trainer, _, tape, terms = step
    parts = trainer.generator.parts | trainer.companions
    owner = {id(v): name for name, part in parts.items() for v in part.weights}
    moved = {}
    for objective, variables in zip(
        trainer.recipe.objectives, trainer.variables_by_objective(), strict=True
    ):
        for name in objective.terms:
            gradients = zip(variables, tape.gradient(terms[name], variables), strict=True)
            moved[name] = {owner[id(v)] for v, g in gradients if g is not None and np.any(g)}
    assert moved == MOVES[preset]


def test_the_fixed_encoder_passes_gradients_to_the_image_alone(step):
    _, trainer, forward, _, _ = step
    probe = Forward(trainer.recipe, forward.networks, forward.batch, Replicas())
    probe.fake = tf.constant(forward.fake.numpy())
    with tf.GradientTape() as tape:
        tape.watch(probe.fake)
        total = tf.reduce_sum(probe.fake_codes_by_fixed_encoder.global_style)
    by_image, *by_weights = tape.gradient(total, [probe.fake, *trainer.generator.encoder.weights])
    assert np.any(by_image) and all(g is None for g in by_weights)


def test_recolouring_keeps_greys_grey_and_does_nothing_at_chance_0(photo):
    image, seeds = np.stack([photo / 255 - 0.5] * 2).astype("float32"), np.int32([1, 2])
    np.testing.assert_allclose(recolour(image, seeds, 0), image, atol=1e-5)
    assert np.ptp(recolour(image, seeds, 0, grey=1), axis=-1).max() < 1e-5
    changed = recolour(image, seeds, 1).numpy()
    assert (
        np.abs(changed[0] - changed[1]).mean() > 0.02 and pearson(luma(changed), luma(image)) > 0.99
    )
