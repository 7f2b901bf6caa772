"""The terms of the `fast` recipe that need no discriminator."""

from keras import ops

from perfeat_tf.layers import seeded
from perfeat_tf.layers.base import Tensor
from perfeat_tf.training import losses
from perfeat_tf.training.forward import Forward
from perfeat_tf.training.recolour import luma, recolour


def identity(f: Forward) -> Tensor:
    images, codes, seeds = f.originals
    return ops.mean(ops.abs(f.repaint(codes, codes, seeds) - images))


def auxiliary(f: Forward) -> Tensor:
    """The content comes from a recoloured copy, so colour has to travel in the style codes."""
    images, codes, seeds = f.originals
    content = f.encode(recolour(images, seeds, chance=1.0))
    return ops.mean(ops.abs(f.rebuild(content, codes, seeds) - images))


def latent_cycle(f: Forward) -> Tensor:
    again = f.fake_codes_by_fixed_encoder
    pairs = [
        (again.content, f.photo_codes.content),
        (again.global_style, f.painting_codes.global_style),
    ]
    return sum(ops.mean(losses.smooth_l1(a, ops.stop_gradient(b))) for a, b in pairs)


def metric(f: Forward) -> Tensor:
    anchor = f.painting_codes.global_style
    strangers = [f.replicas.following(anchor), f.photo_codes.global_style]
    pushes = sum(ops.relu(losses.MARGIN - losses.distance(anchor, other)) for other in strangers)
    return ops.mean(losses.distance(anchor, f.painting2_codes.global_style) + pushes)


def _sliced(f: Forward, level: int, size: int, count: int, lowest: float, stride: int) -> Tensor:
    seed = f.shared_seed(f"sliced {level} {size}")
    return losses.sliced(
        f.pyramids["fake"][level],
        f.pyramids["painting"][level],
        losses.random_filters(seed, size, count),
        seeded.uniform(seeded.fork(seed, "levels"), (count,), lowest, 2)[0],
        stride,
    )


def palette(f: Forward) -> Tensor:
    return _sliced(f, level=2, size=1, count=128, lowest=-1, stride=1)


def texture(f: Forward) -> Tensor:
    return losses.average(
        [_sliced(f, n, size=5, count=64, lowest=0, stride=2 if n < 2 else 1) for n in range(4)]
    )


def structure(f: Forward) -> Tensor:
    finest, *rest = map(losses.structure_gap, f.pyramids["fake"], f.pyramids["photo"])
    return (0.5 * finest + sum(rest)) / (0.5 + len(rest))


def edges(f: Forward) -> Tensor:
    fakes, photos = (map(losses.edge_map, f.pyramids[name][1:4]) for name in ("fake", "photo"))
    return losses.average(list(map(losses.correlation_gap, fakes, photos)))


def tone(f: Forward) -> Tensor:
    return losses.correlation_gap(luma(f.pyramids["fake"][3]), luma(f.pyramids["photo"][3]))


def out_of_range(f: Forward) -> Tensor:
    return ops.mean(ops.relu(ops.abs(f.fake) - 1))


TERMS = {"range": out_of_range} | {
    term.__name__: term
    for term in (
        identity,
        auxiliary,
        latent_cycle,
        metric,
        palette,
        texture,
        structure,
        edges,
        tone,
    )
}
