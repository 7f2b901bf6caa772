"""Style codes of a collection, their t-SNE map, and what lies near a given picture."""

import csv
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.manifold import TSNE

from perfeat_tf.analysis.scoring import colour_histogram
from perfeat_tf.analysis.separation import neighbour_accuracy, separation
from perfeat_tf.checks import require, require_whole
from perfeat_tf.collection import Collection
from perfeat_tf.errors import PerfeatError
from perfeat_tf.inference.stylizer import Stylizer
from perfeat_tf.io import images
from perfeat_tf.io.files import PathLike, atomic
from perfeat_tf.io.seal import seal
from perfeat_tf.runtime.embedder import Embedder
from perfeat_tf.training.labelled import PHOTO_LABEL, labelled, read_each

MAX_IMAGES = 200_000
GLOBAL_CODE_SIDE = 128
WORKS_A_PAINTER = 3  # A painter's distance is the mean over this many of their nearest works.


@dataclass(frozen=True)
class Mark:
    """A picture that is shown on the map, and is in no class, score or table."""

    path: Path
    code: np.ndarray
    point: np.ndarray


@dataclass(frozen=True)
class Embedding:
    """What `embed` returns.

    Attributes:
        paths: The pictures that could be read.
        labels: [N], "photos" or a painter.
        codes: [N, G], an embedding's codes or a generator's global style codes.
        points: [N, 2], the map.
        histograms: [N, 512], colour histograms, which `separation` scores as a baseline.
        marks: The pictures that `embed` was asked to mark.
    """

    paths: list[Path]
    labels: np.ndarray
    codes: np.ndarray
    points: np.ndarray
    histograms: np.ndarray | None = None
    marks: tuple[Mark, ...] = ()

    def separation(self) -> dict[str, dict[str, float]]:
        """Scores in the full code space, for each grouping that has two classes to tell apart.

        Each has `accuracy`, `chance`, `silhouette`, and the colour `histogram`'s accuracy.
        """
        painted, every = self.labels != PHOTO_LABEL, slice(None)
        groupings = {
            "photos against paintings": (every, painted),
            "painters": (painted, self.labels),
        }
        if not painted.all() and len(set(self.labels)) > 2:
            groupings["photos and painters"] = (every, self.labels)
        scores = {}
        for name, (rows, all_labels) in groupings.items():
            labels = all_labels[rows]
            if 2 <= len(set(labels)) < len(labels):
                scores[name] = separation(self.codes[rows], labels)
                if self.histograms is not None:
                    scores[name]["histogram"] = neighbour_accuracy(self.histograms[rows], labels)
        return scores

    def nearest_paintings(self, mark: Mark, count: int = 5) -> list[tuple[Path, str, float]]:
        """The path, painter and distance of the paintings nearest to `mark`, other than itself."""
        distances = np.linalg.norm(self.codes - mark.code, axis=1)
        own = mark.path.resolve()
        others = (
            (self.paths[n], str(self.labels[n]), float(distances[n]))
            for n in np.argsort(distances, kind="stable")
            if self.labels[n] != PHOTO_LABEL and self.paths[n].resolve() != own
        )
        return list(itertools.islice(others, count))

    def nearest_painters(self, mark: Mark, count: int = 5) -> list[tuple[str, float]]:
        """The painters nearest to `mark`, by the mean distance of their three nearest works."""
        distances: dict[str, list[float]] = {}
        for _, painter, distance in self.nearest_paintings(mark, len(self.paths)):
            distances.setdefault(painter, []).append(distance)
        means = {name: float(np.mean(x[:WORKS_A_PAINTER])) for name, x in distances.items()}
        return sorted(means.items(), key=lambda item: item[1])[:count]

    def save_csv(self, path: PathLike) -> None:
        """Write a row of `path,label,x,y` for each image.

        Raises:
            PerfeatError: The file cannot be written.
        """
        self._save_table(path, ["x", "y"], self.points, decimals=4)

    def save_codes(self, path: PathLike) -> None:
        """Write a CSV with a row of `path,label,c0,c1,...` for each image.

        Raises:
            PerfeatError: The file cannot be written.
        """
        columns = [f"c{n}" for n in range(self.codes.shape[1])]
        self._save_table(path, columns, self.codes, decimals=6)

    def _save_table(
        self, path: PathLike, columns: list[str], numbers: np.ndarray, decimals: int
    ) -> None:
        with atomic(path) as staged:
            with staged.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
                writer = csv.writer(file)
                writer.writerow(["path", "label", *columns])
                for image, label, row in zip(self.paths, self.labels, numbers, strict=True):
                    cells = [f"{number:.{decimals}f}" for number in row.tolist()]
                    writer.writerow([_text_cell(str(image)), _text_cell(label), *cells])
            seal(staged)


def _text_cell(text: str) -> str:
    """Keeps a spreadsheet from running a name as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def printable(name: str) -> str:
    """A file's name with escapes in place of control characters and bytes that are not text."""
    return "".join(x if x.isprintable() else ascii(x)[1:-1] for x in name)


def project(codes: np.ndarray, seed: int = 0) -> np.ndarray:
    """t-SNE. Equal codes share a point, as t-SNE would cluster them by their place in the list."""
    distinct, places = np.unique(codes, axis=0, return_inverse=True)
    if len(distinct) <= 3:  # Their principal axes keep their distances exactly.
        left, lengths, _ = np.linalg.svd(distinct - distinct.mean(axis=0), full_matrices=False)
        return np.pad(left * lengths, [(0, 0), (0, 1)])[places, :2]
    perplexity = min(30.0, (len(distinct) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, max_iter=500, angle=0.7, random_state=seed, n_jobs=-1)
    return tsne.fit_transform(distinct)[places]


def _encoder(
    model: Stylizer | Embedder, size: int | None
) -> tuple[int, Callable[[np.ndarray], np.ndarray]]:
    """The side of the squares to read, and what gives a square its code."""
    if isinstance(model, Embedder):
        if size not in (None, model.side):
            raise PerfeatError(f"size is for global codes; this embedding reads {model.side} px")
        return model.side, model.encode_square
    size = GLOBAL_CODE_SIDE if size is None else size
    if size % 8 or not 24 <= size <= 1024:
        raise PerfeatError(f"size must be a multiple of 8 from 24 to 1024, not {size}")
    return size, lambda pixels: model.runtime("describe", pixels=pixels[None])["global_style"][0]


def embed(
    collection: Collection,
    stylizer: Stylizer | Embedder,
    size: int | None = None,
    seed: int = 0,
    progress: bool = False,
    marks: Sequence[PathLike] = (),
) -> Embedding:
    """Encode the central square of every image, and map the codes to the plane.

    Args:
        collection: The images. Those that cannot be read are logged and skipped.
        stylizer: An `Embedder`, or a `Stylizer` for its generator's global style codes.
        size: Pixels a side for global codes; 128 by default.
        seed: Decides the map.
        progress: Whether to show a progress bar.
        marks: Files of other pictures to place on the map.

    Raises:
        PerfeatError: If there are no images or too many, or a mark cannot be read.

    Example:
        embedding = embed(find_collection("data"), Embedder.from_preset("fast"), marks=["a.jpg"])
        embedding.nearest_painters(embedding.marks[0])
    """
    require_whole("seed", seed, 0)
    require(seed < 2**32, "seed", "below 2**32", seed)
    require(isinstance(marks, list | tuple), "marks", "a list of files", marks)
    side, encode = _encoder(stylizer, size)
    items = labelled(collection)
    if len(items) > MAX_IMAGES:
        raise PerfeatError(f"{len(items)} images are over the limit of {MAX_IMAGES} for one plot")
    mark_codes = [encode(images.square(path, side)) for path in marks]
    kept, codes, histograms = [], [], []
    for item, pixels in read_each(items, lambda path: images.square(path, side), progress):
        kept.append(item)
        codes.append(encode(pixels))
        histograms.append(colour_histogram(pixels).astype(np.float32))
    if not kept:
        raise PerfeatError("there are no images to embed")
    points, mark_points = np.split(project(np.array(codes + mark_codes), seed), [len(codes)])
    return Embedding(
        [item.path for item in kept],
        np.array([item.label for item in kept]),
        np.array(codes),
        points,
        np.array(histograms),
        tuple(map(Mark, map(Path, marks), mark_codes, mark_points)),
    )
