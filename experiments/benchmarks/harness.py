"""Timing, and loading the peer."""

import importlib.util
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any


def report(name: str, **figures: Any) -> None:
    rounded = {key: round(x, 2) if isinstance(x, float) else x for key, x in figures.items()}
    print(json.dumps({"benchmark": name, **rounded}), flush=True)


def side_by_side(calls: Mapping[str, Callable[[], object]], runs: int = 9) -> dict[str, float]:
    """Median warm milliseconds. The calls take turns, so that a busy spell slows them all."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(runs + 1):
        for name, call in calls.items():
            time.sleep(0.05)  # The last runtime's threads spin for a moment after their work.
            start = time.perf_counter()
            call()
            times[name].append(1e3 * (time.perf_counter() - start))
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def process(*arguments: object) -> dict[str, float]:
    """Run Python with these arguments, and return its wall time and peak memory."""
    start = time.perf_counter()
    # Linux starts a child's peak at its parent's size, so a small process stands between.
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=2); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", script, sys.executable, *map(str, arguments)]
    peak = subprocess.check_output(command, env=os.environ)
    return {"seconds": time.perf_counter() - start, "peak_mb": int(peak) * 1024 / 1e6}


def command(*arguments: object) -> dict[str, float]:
    return process("-m", "perfeat_tf", *arguments)


def load_peer(script: Path) -> Any:
    """A module with `Magenta(size, variant)`, whose `stylize` takes float pixels in [0, 1]."""
    spec = importlib.util.spec_from_file_location("peer", script)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
