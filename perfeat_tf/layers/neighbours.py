"""Nearest-neighbour searches by `top_k`, in bounded memory."""

from collections.abc import Callable, Sequence

import numpy as np
from keras import ops

from perfeat_tf.layers.base import Tensor, taken

# How many queries meet the keys at a time: when unrolled, and in a loop, where they fit a cache.
UNROLLED_CHUNK, LOOP_CHUNK = 4096, 512
KEY_GROUP = 128
TIE_BREAK = 2e-3  # Later keys cost up to this much more, so that equal keys have a single best.


def rows_of(x: Tensor) -> Tensor:
    """A map [N, H, W, C] as [N, H * W, C]."""
    examples, height, width, channels = ops.shape(x)
    return ops.reshape(x, (examples, height * width, channels))


def _in_chunks(
    search: Callable[[Tensor], Sequence[Tensor]], queries: Tensor, k: int, dtypes: Sequence[str]
) -> list[Tensor]:
    """Apply `search` to pieces of queries [N, P, C], and join its results, each [N, P, k]."""
    examples, count, _ = ops.shape(queries)
    if isinstance(count, int):
        starts = range(0, count, UNROLLED_CHUNK)
        parts = [search(queries[:, start : start + UNROLLED_CHUNK]) for start in starts]
        return [ops.concatenate(list(part), axis=1) for part in zip(*parts, strict=True)]

    # A loop's state must keep its shape, so each chunk's results push as many placeholders out.
    def step(start: Tensor, *results: Tensor) -> tuple[Tensor, ...]:
        rows = ops.minimum(start + ops.arange(LOOP_CHUNK, dtype="int32"), count - 1)
        found = zip(results, search(taken(queries, rows, axis=1)), strict=True)
        joined = (ops.concatenate([old[:, LOOP_CHUNK:], new], axis=1) for old, new in found)
        return start + LOOP_CHUNK, *joined

    whole_chunks = (count + LOOP_CHUNK - 1) // LOOP_CHUNK * LOOP_CHUNK
    blanks = [ops.zeros((examples, whole_chunks, k), dtype) for dtype in dtypes]
    state = (ops.convert_to_tensor(0, "int32"), *blanks)
    _, *results = ops.while_loop(lambda start, *_: start < count, step, state)
    return [result[:, :count] for result in results]


def nearest(queries: Tensor, keys: Tensor, k: int) -> list[Tensor]:
    """Find each query's `k` nearest keys, within its own example.

    Args:
        queries: [N, P, C], float32.
        keys: [N, Q, C], float32.
        k: At most Q.

    Returns:
        Closeness and index, both [N, P, k], nearest first. Closeness is |p|^2 - |p - q|^2: minus
        the squared distance, up to a term that all peers of one query share.
    """
    doubled = 2 * ops.transpose(keys, (0, 2, 1))
    lengths = ops.expand_dims(ops.sum(keys * keys, axis=-1), 1)

    def search(some: Tensor) -> Sequence[Tensor]:
        return ops.top_k(ops.matmul(some, doubled) - lengths, k)

    return _in_chunks(search, queries, k, ("float32", "int32"))


def cheapest(queries: Tensor, keys: Tensor, prices: Tensor) -> Tensor:
    """Each query's key of the least squared distance plus price.

    `top_k` over all keys would take far longer than their distances, so it chooses among groups
    of keys by each group's best.

    Args:
        queries: [P, C], of a length about 1.
        keys: [K, C], with K a multiple of `KEY_GROUP`.
        prices: [K].

    Returns:
        Indices, int32 [P].
    """
    # One more column carries each key's own term, so that a single product gives the scores.
    prices = prices + np.linspace(0, TIE_BREAK, keys.shape[0], dtype=np.float32)
    own_term = ops.expand_dims(-ops.sum(keys * keys, axis=1) - prices, 1)
    groups = ops.concatenate([2 * keys, own_term], axis=1)
    groups = ops.transpose(ops.reshape(groups, (-1, KEY_GROUP, groups.shape[1])), (0, 2, 1))
    queries = ops.pad(queries, [(0, 0), (0, 1)], constant_values=1.0)

    def search(some: Tensor) -> Sequence[Tensor]:
        scores = ops.matmul(some, groups)  # [groups, queries, KEY_GROUP]
        best, group = ops.top_k(ops.transpose(ops.max(scores, axis=2)), 1)
        count = scores.shape[1]
        rows = ops.squeeze(group, 1) * count + np.arange(count, dtype=np.int32)
        in_group = taken(ops.reshape(scores, (-1, KEY_GROUP)), rows)
        # Its place in the group is where that score is. `ops.argmax` would add slow ops.
        is_best = ops.relu(1 - ops.ceil(best - in_group))
        within = ops.max(is_best * np.arange(KEY_GROUP, dtype="f4"), axis=1, keepdims=True)
        return [ops.expand_dims(group * KEY_GROUP + ops.cast(within, "int32"), 0)]

    return ops.reshape(_in_chunks(search, ops.expand_dims(queries, 0), 1, ("int32",))[0], (-1,))


def gather(table: Tensor, index: Tensor) -> Tensor:
    """Look up index [N, ...] in each example's own table [N, Q, C], giving [N, ..., C]."""
    examples, rows, channels = ops.shape(table)
    if table.shape[0] != 1:
        starts = ops.arange(examples, dtype="int32") * rows
        index = index + ops.reshape(starts, (-1,) + (1,) * (len(index.shape) - 1))
    return taken(ops.reshape(table, (-1, channels)), index)
