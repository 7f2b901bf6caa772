"""Why `paper`'s global codes collapse: its encoder, trained on the metric loss alone."""

import argparse
import json
from pathlib import Path
from typing import Any
from unittest import mock

import keras
import numpy as np
from keras import ops

from experiments.ablation import code_scores
from experiments.split import COLLECTIONS
from perfeat_tf.analysis.separation import separation
from perfeat_tf.collection import Collection, find_collection
from perfeat_tf.io import images
from perfeat_tf.models.codes import from_pixels
from perfeat_tf.models.paper import PaperEncoder
from perfeat_tf.presets.network import Network
from perfeat_tf.training import Pairs, Recipe, Trainer
from perfeat_tf.training.labelled import PHOTO_LABEL, labelled
from perfeat_tf.training.objectives import Objective
from perfeat_tf.training.terms import paper

WIDTH, SIDE = 0.125, 64
TRIALS: dict[str, dict[str, Any]] = {
    "as written": {"moments": False},
    "no last ReLU": {"moments": False, "relu": False},
    # Distances that are means over channels, and not sums, come to the same.
    "margin times the channels": {"moments": False, "margin": paper.MARGIN * 256 * WIDTH},
    "moments, no last ReLU": {"moments": True},
}


def collection_in(folder: Path) -> Collection:
    painters = [folder / "paintings" / name for name in COLLECTIONS]
    return find_collection(photos=folder / "photos", paintings=painters)


def trained_encoder(
    data: Collection, steps: int, moments: bool, relu: bool = True, margin: float = paper.MARGIN
) -> PaperEncoder:
    recipe = Recipe.from_preset(
        "paper",
        network=Network("paper", WIDTH, global_moments=moments or not relu),
        objectives=(Objective(("encoder",), {"style_metric": 1}),),
        batch_size=2,
        crop_size=SIDE,
        image_size=72,
        learning_rate=(1e-3, 1e-3),
    )
    keras.utils.set_random_seed(0)
    trainer = Trainer(recipe)
    encoder = trainer.generator.encoder
    if not moments and not relu:  # The network that has no last ReLU, with its moments shut off.
        encoder.moments_out.kernel.assign(ops.zeros_like(encoder.moments_out.kernel))
        encoder.moments_out.trainable = False
    trainer.compile()
    with mock.patch.object(paper, "MARGIN", margin):
        trainer.fit(Pairs(data, recipe, steps), shuffle=False, verbose=0)
    return encoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path, help="a folder that experiments.split wrote")
    parser.add_argument("--steps", type=int, default=1200)
    given = parser.parse_args()
    data = collection_in(given.split / "train")
    validation = labelled(collection_in(given.split / "validation"))
    pixels = np.stack([images.square(item.path, SIDE) for item in validation])
    is_painting = np.array([item.label != PHOTO_LABEL for item in validation])
    for name, trial in TRIALS.items():
        encoder = trained_encoder(data, given.steps, **trial)
        codes = ops.convert_to_numpy(encoder(from_pixels(pixels)).global_style)
        scores = separation(codes, is_painting) | code_scores(codes, is_painting)
        print(json.dumps({"trial": name} | {k: round(x, 3) for k, x in scores.items()}), flush=True)


if __name__ == "__main__":
    main()
