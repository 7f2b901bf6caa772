"""Recipes and settings, which need no Keras."""

import ast
import graphlib
from dataclasses import fields
from pathlib import Path

import pytest

from perfeat_tf import PerfeatError, training
from perfeat_tf.presets.network import Network
from perfeat_tf.training import Recipe, Settings
from perfeat_tf.training.objectives import Objective
from perfeat_tf.training.recipes import PRESETS
from tests.helpers import python

NAN = float("nan")
BAD_FIELDS = {
    "network": ["fast"],
    "discriminator": ["Patch"],
    "objectives": [(), ({"palette": 1},)],
    "style_class": ["painters"],
    "recolour": ["no"],
    "optimizer": ["Adam", "sgd", None],
    "learning_rate": [1e-4, (1e-4,), (1e-4, 0), (NAN, 1e-4)],
    "momentum": [0.9, (1, 0.5), (-0.1, 0.5)],
    "warmup_steps": [-1, 1.5],
    "decay": ["false"],
    "clip_norm": [-1, NAN],
    "average": [1.1, -0.1, None],
    "batch_size": [3, 4.5, "4"],
    "crop_size": [48, 100, 128.0],
    "image_size": [0, None],
    "cpu_batch_size": [2],
    "cpu_crop_size": [100],
    "rate_follows_batch": [None],
    "warm_start_rate": [0],
    "epochs": [0],
}


@pytest.mark.parametrize("name", [field.name for field in fields(Recipe)])
def test_every_field_refuses_bad_values_by_name(name):
    for value in BAD_FIELDS[name]:
        with pytest.raises(PerfeatError, match=f"^{name} must be"):
            Recipe.from_preset("fast", **{name: value})


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: Recipe.from_preset(weights={"tone": -1}), "weight of tone"),
        (lambda: Recipe.from_preset(weights={"tone": None}), "weight of tone"),
        (lambda: Recipe.from_preset(weights={"tones": 1}), "no loss term tones"),
        (lambda: Recipe.from_preset(width="1"), "width must be"),
        (lambda: Recipe.from_preset(ablation="none"), "ablation must be"),
        (lambda: Recipe.from_preset(discriminator="patch"), "mismatch needs discriminator"),
        (lambda: Recipe.from_preset("paper", style_class="painting", batch_size=4), "style_metric"),
        (lambda: Recipe.from_preset(objectives=[Objective(("encoder",), {"auxiliary": 1})]), "aux"),
        (lambda: Objective(("decoders",), {"tone": 1}), "each part"),
        (lambda: Objective(("decoder",), {"tones": 1}), "each loss term"),
        (lambda: Settings(learning_rate="1e-4"), "learning_rate must be"),
        (lambda: Settings(batch_size=4.5), "batch_size must be"),
        (lambda: Settings(seed=2**32), "seed must be"),
        (lambda: Settings(weights=[1]), "weights must be"),
    ],
)
def test_other_mistakes_are_named(make, message):
    with pytest.raises(PerfeatError, match=message):
        make()


def test_ablations_are_settings():
    no_aux = Recipe.from_preset("paper", ablation="no-aux").objectives
    assert [(o.trains, set(o.terms)) for o in no_aux[:2]] == [
        (("encoder",), {"style_metric"}),
        (("decoder", "encoder", "perfeat"), {"adversarial", "main_cycle", "main_identity"}),
    ]
    no_ml = Recipe.from_preset("paper", ablation="no-ml")
    assert PRESETS["paper"].weights.keys() - no_ml.weights.keys() == {"style_metric"}
    assert not Recipe.from_preset("paper", ablation="no-sep").network.separate


@pytest.mark.parametrize(
    "settings, gpu, wanted",
    [
        (Settings(), True, (16, 192, 6e-4, 100_000)),
        (Settings(), False, (4, 128, 3e-4, 100_000)),
        (Settings(init="fast", batch_size=64), False, (64, 128, 1.5e-4, 2000)),
        (Settings(preset="paper", batch_size=4), False, (4, 256, 2e-4, 1500)),
        (Settings(preset="paper", init="run", minutes=1), True, (1, 256, 2e-4, None)),
    ],
)
def test_the_documented_defaults(settings, gpu, wanted):
    resolved, recipe = settings.resolve(gpu, photo_count=30)
    made = (recipe.batch_size, recipe.crop_size, recipe.learning_rate[0], resolved.steps)
    assert made == pytest.approx(wanted)


def test_a_run_adopts_the_whole_network_that_it_starts_from():
    network = Network("paper", 0.5, peers=3, separate=False, draft_colour=0.6, draft_detail=0.2)
    resolved, recipe = Settings(init=Path("run")).resolve(False, 10, network)
    assert recipe.network == network and recipe.discriminator == "patch"
    assert (resolved.preset, resolved.width, resolved.init) == ("paper", 0.5, "run")


def test_recipes_and_settings_import_no_backend():
    code = "import sys, perfeat_tf.cli.train; print({'keras', 'tensorflow'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"


def test_no_modules_import_each_other_in_a_circle():
    root = Path(training.__file__).parent
    imports = {}
    for path in root.rglob("*.py"):
        parts = path.relative_to(root.parent.parent).with_suffix("").parts
        imports[".".join(parts).removesuffix(".__init__")] = ast.parse(path.read_text())

    def targets(tree):
        for node in ast.walk(tree):  # This also finds imports in functions and for type checkers.
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                full = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (name if name in imports else node.module for name in full)

    graph = {name: set(targets(tree)) & imports.keys() for name, tree in imports.items()}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("perfeat_tf.training.forward") < order.index("perfeat_tf.training.trainer")
