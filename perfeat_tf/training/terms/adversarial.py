"""The terms that go through the discriminator."""

from keras import ops

from perfeat_tf.layers.base import Tensor
from perfeat_tf.training import losses
from perfeat_tf.training.forward import Forward


def _above(f: Forward, high: list[Tensor], low: list[Tensor]) -> Tensor:
    pairs = zip(high, low, strict=True)
    return losses.average([losses.relativistic(a, b, f.replicas.mean) for a, b in pairs])


def adversarial(f: Forward) -> Tensor:
    """Eq. 10."""
    return _above(f, f.fake_logits, f.real_logits)


def critic(f: Forward) -> Tensor:
    """Eq. 14."""
    return _above(f, f.real_logits, f.fake_logits)


def mismatch(f: Forward) -> Tensor:
    """A real painting under another painting's condition counts as a fake."""
    other = [f.replicas.following(ops.mean(x, (1, 2), keepdims=True)) for x in f.condition]
    return _above(f, f.real_logits, f.discriminator.logits(f.real_features, other))


def _contrast(f: Forward, features: list[Tensor]) -> Tensor:
    whole = f.replicas.whole
    pairs = zip(f.discriminator.directions(f.condition), features[1:], strict=True)
    return losses.average([losses.contrast(whole(e), whole(ops.mean(x, (1, 2)))) for e, x in pairs])


def contrast(f: Forward) -> Tensor:
    return _contrast(f, f.fake_features)


def real_contrast(f: Forward) -> Tensor:
    return _contrast(f, f.real_features)


def feature_moments(f: Forward) -> Tensor:
    return losses.average(list(map(losses.moment_gap, f.fake_features, f.painting_features)))


def feature_gram(f: Forward) -> Tensor:
    return losses.average(list(map(losses.gram_gap, f.fake_features, f.painting_features)))


TERMS = {
    term.__name__: term
    for term in (
        adversarial,
        critic,
        mismatch,
        contrast,
        real_contrast,
        feature_moments,
        feature_gram,
    )
}
