"""The fields of the recipes that come with the package. `Recipe` says what each means."""

from typing import Any

from perfeat_tf.presets.network import Network
from perfeat_tf.training.objectives import Objective

# One for each architecture, under its name.
PRESET_FIELDS: dict[str, dict[str, Any]] = {
    "fast": {
        "network": Network("fast"),
        "discriminator": "projection",
        "objectives": (
            Objective(
                ("encoder", "perfeat", "decoder", "auxiliary"),
                {
                    "adversarial": 1,
                    "identity": 4,
                    "auxiliary": 4,
                    "latent_cycle": 0.5,
                    "metric": 0.1,
                    "palette": 8,
                    "texture": 8,
                    "feature_moments": 3,
                    "feature_gram": 2,
                    "contrast": 0.05,
                    "structure": 2.5,
                    "edges": 0.8,
                    "tone": 0.7,
                    "range": 2,
                },
            ),
            Objective(("discriminator",), {"critic": 1, "mismatch": 0.5, "real_contrast": 0.3}),
        ),
        "style_class": "painting",
        "recolour": True,
        "optimizer": "muon",
        "learning_rate": (6e-4, 4e-4),
        "momentum": (0.8, 0.5),
        "warmup_steps": 150,
        "decay": True,
        "clip_norm": 10.0,
        "average": 0.998,
        "batch_size": 16,
        "crop_size": 192,
        "image_size": 256,
        "cpu_batch_size": 4,
        "cpu_crop_size": 128,
        "rate_follows_batch": True,
        "warm_start_rate": 0.25,
    },
    "paper": {
        "network": Network("paper", global_moments=True),
        "discriminator": "patch",
        "objectives": (
            Objective(
                ("encoder", "auxiliary"), {"style_metric": 4, "aux_cycle": 1, "aux_identity": 25}
            ),
            Objective(
                ("perfeat", "decoder"), {"adversarial": 1, "main_cycle": 1, "main_identity": 25}
            ),
            Objective(("discriminator",), {"critic": 1}),
        ),
        "style_class": "painter",
        "recolour": False,
        "optimizer": "adam",
        "learning_rate": (2e-4, 2e-4),
        "momentum": (0.5, 0.5),
        "warmup_steps": 0,
        "decay": False,
        "clip_norm": None,
        "average": 0.0,
        "batch_size": 1,
        "crop_size": 256,
        "image_size": 256,
        "epochs": 200,
    },
}
