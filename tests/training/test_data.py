import shutil
from collections import Counter

import numpy as np
from PIL import Image

from perfeat_tf.training import Pairs, Recipe, find_collection

FAST, PAPER = (
    Recipe.from_preset(p, batch_size=4, crop_size=64, image_size=64) for p in ("fast", "paper")
)


def test_painters_are_balanced_and_photos_visited_in_turn(tmp_path):
    folders = {"photos": range(8), "paintings/many": range(100, 109), "paintings/few": [200, 201]}
    for folder, levels in folders.items():
        (tmp_path / folder).mkdir(parents=True)
        for level in levels:
            Image.new("L", (70, 90), level).save(tmp_path / folder / f"{level}.png")
    pairs = Pairs(find_collection(tmp_path), PAPER)
    seen = {
        key: np.concatenate([pairs[n][0][key][:, 0, 0, 0] for n in range(8)])
        for key in ("photo", "photo2", "painting", "painting2")
    }
    assert sorted(seen["photo"][:8]) == list(range(8)) and np.all(seen["photo"] != seen["photo2"])
    assert Counter(seen["painting"] // 100) == {1: 16, 2: 16}
    assert np.all(seen["painting"] // 100 == seen["painting2"] // 100)
    assert np.all(seen["painting"] != seen["painting2"])


def test_a_batch_depends_on_seed_and_step_alone(data):
    collection = find_collection(data)
    (wanted,) = Pairs(collection, FAST, seed=3)[5]
    uncached = Pairs(collection, FAST, seed=3, start=5, cache_bytes=0)
    np.testing.assert_equal(uncached[0][0], wanted)
    assert not uncached.cache and len(set(wanted["seed"])) == 4
    assert not np.array_equal(Pairs(collection, FAST, seed=4)[5][0]["photo"], wanted["photo"])


def test_a_truncated_file_is_skipped_and_reported_once(data, tmp_path, caplog):
    root = shutil.copytree(data, tmp_path / "data")
    (root / "photos/2.png").write_bytes((root / "photos/2.png").read_bytes()[:900])
    pairs = Pairs(find_collection(root), FAST)
    assert all(pairs[n][0]["photo"].std(axis=(1, 2, 3)).min() > 5 for n in range(6))
    assert caplog.text.count("2.png") == 1
