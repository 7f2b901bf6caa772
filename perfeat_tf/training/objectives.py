"""Weighted sums of loss terms, and the parts that each of them moves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from perfeat_tf.checks import is_number, is_sequence, require, require_choice

PARTS = ("encoder", "perfeat", "decoder", "auxiliary", "discriminator")
AUXILIARY_TERMS = ("auxiliary", "aux_cycle", "aux_identity")
METRIC_TERMS = ("metric", "style_metric")
PROJECTION_TERMS = ("mismatch", "contrast", "real_contrast")
# The keys of `terms.TERMS`, which cannot be imported without Keras.
TERM_NAMES = (
    *AUXILIARY_TERMS,
    *METRIC_TERMS,
    *PROJECTION_TERMS,
    *("adversarial", "critic", "feature_moments", "feature_gram"),
    *("identity", "main_identity", "latent_cycle", "main_cycle"),
    *("palette", "texture", "structure", "edges", "tone", "range"),
)


@dataclass(frozen=True)
class Objective:
    """A weighted sum of loss terms, whose gradient reaches the parts in `trains` and no others.

    Attributes:
        trains: Some of `PARTS`.
        terms: The weight of each term, by its name in `TERM_NAMES`.

    Raises:
        PerfeatError: If a part or a term is unknown, or a weight is negative.

    Example:
        Objective(("discriminator",), {"critic": 1})
    """

    trains: tuple[str, ...]
    terms: dict[str, float]

    def __post_init__(self) -> None:
        require(is_sequence(self.trains), "trains", "a tuple of parts", self.trains)
        for part in self.trains:
            require_choice("each part in trains", part, PARTS)
        require(isinstance(self.terms, Mapping), "terms", "a dict of weights", self.terms)
        for term, weight in self.terms.items():
            require_choice("each loss term", term, TERM_NAMES)
            require_weight(term, weight)


def require_weight(term: str, weight: Any) -> None:
    """Raise a `PerfeatError` unless `weight` is a number from 0 up."""
    require(is_number(weight) and weight >= 0, f"the weight of {term}", "0 or more", weight)
