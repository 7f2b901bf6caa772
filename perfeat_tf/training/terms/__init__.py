"""Every loss term that a recipe may name, as a function of the forward pass."""

from collections.abc import Callable

from perfeat_tf.layers.base import Tensor
from perfeat_tf.training.forward import Forward
from perfeat_tf.training.terms import adversarial, fast, paper

TERMS: dict[str, Callable[[Forward], Tensor]] = {**adversarial.TERMS, **fast.TERMS, **paper.TERMS}
