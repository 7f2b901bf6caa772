"""Training recipes as data: which terms, with what weights, move which parts."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from perfeat_tf.checks import (
    is_number,
    is_sequence,
    require,
    require_choice,
    require_positive,
    require_whole,
)
from perfeat_tf.errors import PerfeatError
from perfeat_tf.presets.network import Network
from perfeat_tf.training.objectives import (
    AUXILIARY_TERMS,
    METRIC_TERMS,
    PROJECTION_TERMS,
    Objective,
    require_weight,
)
from perfeat_tf.training.preset_recipes import PRESET_FIELDS

ABLATIONS = ("no-aux", "no-ml", "no-sep")


@dataclass(frozen=True)
class Recipe:
    """Everything that decides an update. `Recipe.from_preset` makes one.

    Attributes:
        network: The generator's shape.
        discriminator: "projection" or "patch".
        objectives: What is minimized, and by which parts.
        style_class: What shares a style: two crops of one "painting", or two works of a "painter".
        recolour: Whether images and the discriminator's condition are recoloured at random.
        optimizer: "muon" or "adam".
        learning_rate, momentum: For the generator, and then for the discriminator.
        warmup_steps: Muon's rate rises from 0 over this many steps.
        decay: Whether `Schedule` lowers the rates to 3% over the second half of the run.
        clip_norm: The limit on each objective's gradient norm, or None.
        average: The momentum of the moving average that is saved as the model.
        batch_size: Pairs in each batch that `Pairs` makes, over all replicas.
        crop_size: The side of the square crops that the networks see.
        image_size: The short side that `Pairs` resizes images to before it crops them.

    The rest are defaults of `perfeat train`, which `Settings.resolve` applies:
        cpu_batch_size, cpu_crop_size: The sizes without a GPU, if they differ.
        rate_follows_batch: Whether a smaller batch lowers the rates, by the root of the ratio.
        warm_start_rate: The factor on the rates of a run that starts from a trained model.
        epochs: A run from scratch visits each photo this often. None gives a fixed step count.

    Raises:
        PerfeatError: If a field has the wrong type or range, or a term lacks a part that it needs.

    Example:
        Recipe.from_preset("fast", crop_size=128, weights={"texture": 12})
    """

    network: Network
    discriminator: str
    objectives: tuple[Objective, ...]
    style_class: str
    recolour: bool
    optimizer: str
    learning_rate: tuple[float, float]
    momentum: tuple[float, float]
    warmup_steps: int
    decay: bool
    clip_norm: float | None
    average: float
    batch_size: int
    crop_size: int
    image_size: int
    cpu_batch_size: int | None = None
    cpu_crop_size: int | None = None
    rate_follows_batch: bool = False
    warm_start_rate: float = 1.0
    epochs: int | None = None

    def __post_init__(self) -> None:
        require(isinstance(self.network, Network), "network", "a Network", self.network)
        require_choice("discriminator", self.discriminator, ("projection", "patch"))
        require_choice("style_class", self.style_class, ("painting", "painter"))
        for name in ("recolour", "decay", "rate_follows_batch"):
            value = getattr(self, name)
            require(value in (True, False), name, "True or False", value)
        self._check_optimization()
        self._check_sizes()
        self._check_objectives()

    def _check_optimization(self) -> None:
        require_choice("optimizer", self.optimizer, ("muon", "adam"))
        for name in ("learning_rate", "momentum"):
            pair = getattr(self, name)
            is_pair = is_sequence(pair) and len(pair) == 2 and all(map(is_number, pair))
            require(is_pair, name, "two numbers, the generator's and the discriminator's", pair)
        require(min(self.learning_rate) > 0, "learning_rate", "above 0", self.learning_rate)
        in_range = all(0 <= momentum < 1 for momentum in self.momentum)
        require(in_range, "momentum", "at least 0 and below 1", self.momentum)
        in_range = is_number(self.average) and 0 <= self.average <= 1
        require(in_range, "average", "from 0 to 1", self.average)
        require_whole("warmup_steps", self.warmup_steps, 0)
        require_positive("warm_start_rate", self.warm_start_rate)
        if self.clip_norm is not None:
            in_range = is_number(self.clip_norm) and self.clip_norm >= 0
            require(in_range, "clip_norm", "a number above 0, or None", self.clip_norm)

    def _check_sizes(self) -> None:
        _require_crop_size("crop_size", self.crop_size)
        require_whole("batch_size", self.batch_size, self.smallest_batch)
        require_whole("image_size", self.image_size, 1)
        if self.cpu_crop_size is not None:
            _require_crop_size("cpu_crop_size", self.cpu_crop_size)
        if self.cpu_batch_size is not None:
            require_whole("cpu_batch_size", self.cpu_batch_size, self.smallest_batch)
        if self.epochs is not None:
            require_whole("epochs", self.epochs, 1)

    def _check_objectives(self) -> None:
        objectives = self.objectives
        valid = is_sequence(objectives) and all(isinstance(o, Objective) for o in objectives)
        require(valid and bool(self.weights), "objectives", "Objectives with terms", objectives)
        if len(self.weights) < sum(len(objective.terms) for objective in objectives):
            raise PerfeatError("objectives must not share a loss term")
        needs = [
            (PROJECTION_TERMS, self.discriminator == "projection", 'discriminator="projection"'),
            (("style_metric",), self.style_class == "painter", 'style_class="painter"'),
            (AUXILIARY_TERMS, self.has_auxiliary, 'an objective that trains "auxiliary"'),
        ]
        for terms, met, need in needs:
            for term in terms:
                if term in self.weights and not met:
                    raise PerfeatError(f"the loss term {term} needs {need}")

    @property
    def smallest_batch(self) -> int:
        """Terms that contrast one painting with the others in its batch need others."""
        return 4 if self.style_class == "painting" else 1

    @property
    def has_auxiliary(self) -> bool:
        """Whether there is an auxiliary decoder."""
        return any("auxiliary" in objective.trains for objective in self.objectives)

    @property
    def weights(self) -> dict[str, float]:
        """The weight of every term, over all objectives."""
        return {term: w for objective in self.objectives for term, w in objective.terms.items()}

    @classmethod
    def from_preset(
        cls,
        preset: str = "fast",
        *,
        ablation: str | None = None,
        width: float | None = None,
        weights: Mapping[str, float] | None = None,
        **fields: Any,
    ) -> "Recipe":
        """A preset with changes.

        Args:
            preset: A key of `PRESETS`.
            ablation: One of `ABLATIONS`.
            width: Replaces the network's width.
            weights: New weights for some terms. 0 removes a term.
            fields: New values for any fields.

        Raises:
            PerfeatError: If a name is unknown or a value is out of range.
        """
        require_choice("preset", preset, PRESETS)
        if unknown := fields.keys() - cls.__dataclass_fields__.keys():
            raise PerfeatError(f"a recipe has no setting {', '.join(sorted(unknown))}")
        recipe = PRESETS[preset]
        if "objectives" in fields:
            recipe = replace(recipe, **fields)._reweighted(weights or {})
        else:  # Weights go first, as a new field may rule out a term that they remove.
            recipe = replace(recipe._reweighted(weights or {}), **fields)
        if width is not None:
            require_positive("width", width)
            recipe = replace(recipe, network=replace(recipe.network, width=width))
        return recipe._ablated(ablation) if ablation else recipe

    @classmethod
    def for_network(
        cls, network: Network | None, preset: str | None, /, **changes: Any
    ) -> "Recipe":
        """`from_preset` for a run that starts from a model with this `network`, if from any.

        The recipe takes that whole network, and by default the preset of its architecture.
        """
        preset = preset or (network or Network()).architecture
        if network and network.architecture == preset:
            changes.setdefault("network", network)
        return cls.from_preset(preset, **changes)

    def _reweighted(self, weights: Mapping[str, float]) -> "Recipe":
        require(isinstance(weights, Mapping), "weights", "a dict of numbers by term", weights)
        if unknown := weights.keys() - self.weights.keys():
            raise PerfeatError(
                f"no loss term {', '.join(sorted(unknown))}; there are {', '.join(self.weights)}"
            )
        for term, weight in weights.items():
            require_weight(term, weight)
        merged = {**self.weights, **weights}
        objectives = []
        for objective in self.objectives:
            terms = {term: merged[term] for term in objective.terms if merged[term]}
            if terms:
                objectives.append(Objective(objective.trains, terms))
        return replace(self, objectives=tuple(objectives))

    def _without(self, terms: tuple[str, ...]) -> "Recipe":
        return self._reweighted({term: 0 for term in terms if term in self.weights})

    def _ablated(self, ablation: str) -> "Recipe":
        require_choice("ablation", ablation, ABLATIONS)
        if ablation == "no-ml":
            return self._without(METRIC_TERMS)
        if ablation == "no-sep":
            return replace(self, network=replace(self.network, separate=False))
        objectives = []
        for objective in self._without(AUXILIARY_TERMS).objectives:
            parts = set(objective.trains) - {"auxiliary"}
            parts |= {"encoder"} if "decoder" in parts else set()
            objectives.append(Objective(tuple(sorted(parts)), objective.terms))
        return replace(self, objectives=tuple(objectives))

    def to_dict(self) -> dict[str, Any]:
        """The recipe as plain values, for JSON."""
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Recipe":
        """The inverse of `to_dict`."""
        nested = {
            "network": Network(**fields["network"]),
            "objectives": tuple(
                Objective(tuple(o["trains"]), dict(o["terms"])) for o in fields["objectives"]
            ),
            "learning_rate": tuple(fields["learning_rate"]),
            "momentum": tuple(fields["momentum"]),
        }
        return cls(**{**fields, **nested})


def _require_crop_size(name: str, size: Any) -> None:
    require_whole(name, size, 1)
    require(size >= 64 and size % 16 == 0, name, "a multiple of 16 from 64", size)


PRESETS = {name: Recipe(**fields) for name, fields in PRESET_FIELDS.items()}
