"""Runs a saved style embedding in LiteRT, without importing TensorFlow."""

import hashlib
import threading
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from perfeat_tf.errors import PerfeatError
from perfeat_tf.io import archive, images
from perfeat_tf.io.files import PathLike
from perfeat_tf.presets.bundle import find_embedding
from perfeat_tf.runtime.lite_runtime import open_interpreter


def file_digests(paths: Iterable[Path]) -> np.ndarray:
    """A uint64 for each file, which identifies it by its bytes under any name."""
    digests = [hashlib.sha256(path.read_bytes()).digest()[:8] for path in paths]
    return np.frombuffer(b"".join(digests), "<u8")


class Embedder:
    """Gives a picture a style code, which is near those of the same painter's other works.

    Args:
        graph: A `StyleEmbedding`, converted for LiteRT.
        side: The side of the squares that it takes.
        seen: The `file_digests` of the pictures that it was trained on.

    Example:
        embedder = Embedder.from_preset("fast")
        similarity = embedder.encode("a.jpg") @ embedder.encode("b.jpg")
    """

    def __init__(self, graph: bytes, side: int, seen: np.ndarray) -> None:
        self.side, self._seen = side, seen
        self._run = open_interpreter(graph, threads=1).get_signature_runner()
        self._lock = threading.Lock()

    @classmethod
    def from_preset(cls, embedding: PathLike = "fast") -> "Embedder":
        """Open the bundled embedding, an embedding file, or the one in a run folder.

        Raises:
            PerfeatError: If there is no such embedding, or its file is damaged.
        """
        path = find_embedding(embedding)
        header, arrays = archive.read(path, "embedding")
        try:
            return cls(arrays["tflite"].tobytes(), header["side"], arrays["seen"])
        except (KeyError, ValueError) as error:
            raise PerfeatError(f"{path}: damaged, or not a perfeat embedding") from error

    def encode(self, picture: images.Source) -> np.ndarray:
        """The code of a picture's central square, as float32 of unit length.

        Raises:
            PerfeatError: If the picture cannot be read.
        """
        return self.encode_square(images.square(picture, self.side))

    def encode_square(self, pixels: np.ndarray) -> np.ndarray:
        """`encode` for uint8 pixels that are [side, side, 3] already."""
        with self._lock:
            return self._run(pixels=pixels[None])["code"][0]

    def has_seen(self, paths: Iterable[Path]) -> np.ndarray:
        """For each file, whether it or an exact copy was trained on."""
        return np.isin(file_digests(paths), self._seen)
