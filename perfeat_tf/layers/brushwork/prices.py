"""A surcharge on the keys that too many nodes want, so that all of the painting gets used."""

import math

from keras import ops

from perfeat_tf.layers.base import Tensor, taken
from perfeat_tf.layers.resizing import evenly_spaced

TEMPERATURE = 0.04
SINKHORN_STEPS = 4
LEAST_LOG_LIKING = -30.0
LEAST_SUPPLY = 2.0**-14  # The smallest normal float16.


def key_prices(queries: Tensor, keys: Tensor, balance: Tensor, samples: int) -> Tensor:
    """Fit prices [K] to a sample of queries [P, C], by Sinkhorn's steps.

    A `balance` of 0 makes every key free, and 1 makes all keys equally wanted.
    """
    queries = taken(queries, evenly_spaced(samples, ops.shape(queries)[0]))
    halves = ops.sum(keys * keys, axis=1, keepdims=True) / 2
    # Up to a term that one query's keys share, this is minus the distance over the temperature.
    liking = ops.matmul(
        ops.pad(queries, [(0, 0), (0, 1)], constant_values=-1.0)[None] * (2 / TEMPERATURE),
        ops.transpose(ops.concatenate([keys, halves], axis=1))[None],
    )
    liking = ops.maximum(liking - ops.max(liking, -1, keepdims=True), LEAST_LOG_LIKING)
    # Each key's greatest liking is kept apart, as a logarithm, so that the rest fits float16.
    greatest = ops.max(liking, axis=1, keepdims=True)
    liking = ops.exp(liking - greatest)
    log_weight = 0.0
    for _ in range(SINKHORN_STEPS):
        supply = ops.sum(liking * ops.exp(greatest + log_weight), axis=2, keepdims=True)
        demand = ops.mean(liking * (1 / ops.maximum(supply, LEAST_SUPPLY)), axis=1, keepdims=True)
        log_weight = -balance * (ops.log(demand) + (greatest + math.log(keys.shape[0])))
    return ops.reshape(-TEMPERATURE * log_weight, (-1,))
