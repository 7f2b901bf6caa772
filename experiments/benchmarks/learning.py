"""Benchmarks of training and embedding."""

import csv
import time
from argparse import Namespace
from pathlib import Path

from experiments.benchmarks.harness import command, report
from perfeat_tf.collection import find_collection


def _train(given: Namespace, run: Path, preset: str, batch: int, crop: int, steps: int) -> None:
    flags = ["--preset", preset, "--batch-size", batch, "--crop-size", crop, "--steps", steps]
    figures = command("train", given.data, "--out", run, *flags)
    last = list(csv.DictReader((run / "losses.csv").read_text().splitlines()))[-1]
    # The clock starts after the first step, which compiles.
    rate = (steps - 1) * batch / float(last["seconds"])
    report("train", preset=preset, batch=batch, crop=crop, pairs_per_second=rate, **figures)


def train_fast(given: Namespace, scratch: Path) -> None:
    _train(given, scratch / "fast_run", "fast", 4, 128, 21)


def train_paper(given: Namespace, scratch: Path) -> None:
    _train(given, scratch / "paper_run", "paper", 1, 256, 2)


def feeding(given: Namespace, scratch: Path) -> None:
    """Pairs a second from one thread, at batch 16 and 192 px: decoding, and then from the cache."""
    from perfeat_tf.training import Pairs, Recipe

    pairs, rates = Pairs(find_collection(given.data), Recipe.from_preset("fast")), {}
    for name in ("decoding", "cached"):
        start = time.perf_counter()
        count = sum(len(pairs[step][0]["seed"]) for step in range(30))
        rates[name] = count / (time.perf_counter() - start)
    report("feeding", **rates)


def embedding(given: Namespace, scratch: Path) -> None:
    figures = command("embed", given.data, "-o", scratch / "plot.png")
    report("embed", images=len((scratch / "plot.csv").read_text().splitlines()) - 1, **figures)
