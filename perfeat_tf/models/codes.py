"""The values that pass between the parts of a generator."""

from typing import NamedTuple

from perfeat_tf.layers.base import Tensor


class Codes(NamedTuple):
    """The paper's z for a batch of images."""

    content: Tensor  # (z)_C, [N, h, w, C]
    detail: Tensor  # [N, 2h, 2w, D]: more of the content code in `fast`, and z' in `paper`
    local_style: Tensor  # (z)_S^loc, [N, h, w, C]
    global_style: Tensor  # (z)_S^glob, [N, G]


class Pool(NamedTuple):
    """A style as the positions that content may choose its peers from."""

    keys: Tensor  # [N, Q, C]
    values: Tensor  # [N, Q, V]
    global_style: Tensor  # [N, G]
