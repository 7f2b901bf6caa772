"""The ImageNet networks behind `perfeat evaluate`. They come from huggingface.co on first use."""

from importlib.resources import files

import numpy as np
import timm
import torch
from skimage.metrics import structural_similarity
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch.nn import functional

from perfeat_tf.analysis.scoring import Features
from perfeat_tf.errors import PerfeatError

_LUMA = np.array([0.299, 0.587, 0.114])


class Pretrained:
    def __init__(self) -> None:
        try:
            vgg = timm.create_model("vgg16.tv_in1k", pretrained=True).features
            self.inception = timm.create_model("inception_v3.tv_in1k", True, num_classes=0).eval()
        except (OSError, RuntimeError) as error:
            raise PerfeatError(f"cannot fetch the scoring networks: {error}") from error
        pools = [n for n, layer in enumerate(vgg) if isinstance(layer, torch.nn.MaxPool2d)]
        self.stages = [vgg[start:end] for start, end in zip([0, *pools], pools, strict=False)]
        vgg.eval().to(memory_format=torch.channels_last)
        weights = torch.load(str(files("lpips") / "weights/v0.1/vgg.pth"), "cpu", weights_only=True)
        self.importance = [weights[key].sqrt() for key in sorted(weights)]

    @torch.inference_mode()
    def __call__(self, pixels: np.ndarray) -> Features:
        scaled = (pixels / 255 - IMAGENET_DEFAULT_MEAN) / IMAGENET_DEFAULT_STD
        x = torch.tensor(scaled[None], dtype=torch.float32).permute(0, 3, 1, 2)
        semantics = self.inception(functional.interpolate(x, 299, mode="bicubic", antialias=True))
        textures, perception = [], []
        for n, (stage, importance) in enumerate(zip(self.stages, self.importance, strict=True)):
            first_relu = 3 if n else 2
            x = stage[:first_relu](x)
            if n < 4:
                deviation, mean = torch.std_mean(x, (0, 2, 3), correction=0)
                textures.append(torch.cat([mean, deviation]).numpy())
            x = stage[first_relu:](x)
            unit = functional.normalize(x, dim=1) * (importance / x[0, 0].numel() ** 0.5)
            perception.append(unit.numpy())
        return Features(semantics[0].numpy(), textures, perception)

    def similarity(self, a: np.ndarray, b: np.ndarray) -> float:
        return float(structural_similarity(a @ _LUMA, b @ _LUMA, data_range=255))
