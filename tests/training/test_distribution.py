"""Every way of running the step gives the update of one TensorFlow replica."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import python

SCRIPT = Path(__file__).with_name("one_step.py")


def one_step(data, folder, replicas=1, **environment):
    done = python(SCRIPT, data, folder / "step.npz", replicas, env=os.environ | environment)
    assert done.returncode == 0, done.stderr[-3000:]
    return dict(np.load(folder / "step.npz"))


@pytest.fixture(scope="module")
def wanted(data, tmp_path_factory):
    return one_step(data, tmp_path_factory.mktemp("single"))


def assert_same_update(made, wanted, replicas):
    assert made["replicas"] == replicas
    # Both objectives were clipped to norm 1.
    assert np.linalg.norm(wanted["moves"]) == pytest.approx(np.sqrt(2), rel=1e-3)
    assert np.linalg.norm(made["moves"] - wanted["moves"]) < 3e-3
    np.testing.assert_allclose(made["average"], wanted["average"], atol=3e-4)


def test_two_replicas(data, tmp_path, wanted):
    assert_same_update(one_step(data, tmp_path, replicas=2), wanted, 2)


def test_jax_without_tensorflow(data, tmp_path, wanted):
    assert_same_update(one_step(data, tmp_path, KERAS_BACKEND="jax"), wanted, 1)


def test_two_workers(data, tmp_path, wanted):
    """TensorFlow's workers listen on every interface, so they get a network with loopback only."""
    isolate = ["unshare", "--map-root-user", "--net"]
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.call([*isolate, "true"]):
        pytest.skip("needs Linux network namespaces and the ip command")
    cluster = {"worker": ["127.0.0.1:23456", "127.0.0.1:23457"]}
    configs = {
        f"W{n}": json.dumps({"cluster": cluster, "task": {"type": "worker", "index": n}})
        for n in range(2)
    }
    worker = 'timeout 300 "$@"'
    both = f'ip link set lo up; TF_CONFIG="$W1" {worker} & TF_CONFIG="$W0" {worker} && wait $!'
    command = [
        *isolate,
        "sh",
        "-c",
        both,
        "sh",
        sys.executable,
        SCRIPT,
        data,
        tmp_path / "step.npz",
        "1",
    ]
    done = subprocess.run(command, env=os.environ | configs, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    assert_same_update(np.load(tmp_path / "step.npz"), wanted, 2)
