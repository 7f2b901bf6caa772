"""How several paintings share one style: which of them are used, and which of their positions."""

from keras import ops

from perfeat_tf.layers.base import Tensor, taken
from perfeat_tf.layers.resizing import evenly_spaced, smaller


def chosen_paintings(brightness: Tensor, most: Tensor) -> Tensor:
    """Indices of at most `most` paintings, spread from the palest to the darkest.

    The order in which the paintings were given so makes no difference.
    """
    count = ops.shape(brightness)[0]
    _, order = ops.top_k(brightness, count)
    return taken(order, evenly_spaced(smaller(count, most), count))


def thinned(table: Tensor, most: Tensor) -> Tensor:
    """At most `most` different rows of [N, Q, C], from all over it. Every row that fits is kept."""
    rows = ops.shape(table)[1]
    return taken(table, evenly_spaced(smaller(rows, most), rows), axis=1)
