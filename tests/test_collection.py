import shutil

import pytest

from perfeat_tf import PerfeatError
from perfeat_tf.collection import find_collection


def counts(collection):
    return len(collection.photos), {name: len(x) for name, x in collection.paintings.items()}


def test_layouts(data):
    assert counts(find_collection(data)) == (6, {"anna": 4, "bo": 2})
    apart = find_collection(photos=data / "photos", paintings=data / "paintings")
    assert apart == find_collection(data)
    assert counts(find_collection(paintings=data / "paintings/bo")) == (0, {"bo": 2})


def test_cyclegan_sets_are_merged_with_their_photos_counted_once(data, tmp_path):
    for painter in ("anna", "bo"):
        shutil.copytree(data / "paintings" / painter, tmp_path / f"{painter}2photo/trainA")
        for part in ("trainB", "testB"):
            shutil.copytree(data / "photos", tmp_path / f"{painter}2photo" / part)
    assert counts(find_collection(tmp_path)) == (6, {"anna": 4, "bo": 2})
    assert find_collection(sorted(tmp_path.iterdir())) == find_collection(tmp_path)


def test_other_files_are_skipped_and_reported_once(data, tmp_path, caplog):
    root = shutil.copytree(data, tmp_path / "data")
    for name in ("notes.txt", "broken.jpg", ".DS_Store", "._0.png"):
        (root / "photos" / name).write_text("x")
    (root / "photos/loop").symlink_to(root / "photos")
    assert counts(find_collection(root))[0] == 6
    assert len(caplog.records) == 1 and "skipped 2" in caplog.text and "broken.jpg" in caplog.text


def test_missing_and_empty_folders_are_refused(data, tmp_path):
    with pytest.raises(PerfeatError, match="absent: no such folder"):
        find_collection(tmp_path / "absent")
    with pytest.raises(PerfeatError, match="holds no readable images"):
        find_collection(photos=tmp_path)
    with pytest.raises(PerfeatError, match="no photos"):
        find_collection(data / "paintings").require_both()
