"""Lets a loss see the whole batch when it is split over devices.

Every term is written so that its mean over the replicas is its value on one device.
"""

from typing import Any

from keras import ops

from perfeat_tf.layers.base import Tensor


class Replicas:
    """One replica's view of the batch, given `tf.distribute`'s replica context, if any."""

    def __init__(self, context: Any = None) -> None:
        self.context = context
        self.count = context.num_replicas_in_sync if context else 1

    def whole(self, x: Tensor) -> Tensor:
        """Every replica's rows, in order. Gradients flow back to the replica that made them."""
        if self.count == 1:
            return x
        gathered = self.context.all_gather(x, axis=0)
        gathered.set_shape([None, *x.shape[1:]])  # Gathering forgets the static shape.
        return gathered

    def share(self, x: Tensor) -> Tensor:
        """This replica's part of rows that all replicas hold, or all if they do not divide."""
        if self.count == 1:
            return x
        rows = ops.shape(x)[0]
        divides = ops.cast(ops.equal(rows % self.count, 0), "int32")
        size = rows - divides * (rows - rows // self.count)
        start = divides * size * ops.cast(self.context.replica_id_in_sync_group, "int32")
        return x[start : start + size]

    def following(self, x: Tensor) -> Tensor:
        """For each of this replica's examples, the row of the next example in the batch."""
        return self.share(ops.roll(self.whole(x), -1, axis=0))

    def mean(self, x: Tensor) -> Tensor:
        """The mean over replicas, of a tensor or of each in a list."""
        return x if self.count == 1 else self.context.all_reduce("MEAN", x)
