"""One plain record for each architecture.

To add one, write `models/<name>.py` with an `ENCODER` and a `DECODER`, a record here, and a
recipe in `training/preset_recipes.py`.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    """What the rest of the package needs to know about a network.

    Attributes:
        stride: Pixels for each position of the content code.
        style_side: Larger style images are reduced to the area of a square of this side.
        pool_rows: The most positions that an encoded style keeps as peers.
        peers_by_distance: Whether nearer peers weigh more. See `layers.PeRFeaT`.
        global_style_in_peers: Whether the global code travels with each peer's local one.
        can_tile: Whether tiles can be painted alone, given the moments of the content codes.
        uses_brushwork: Whether the network only drafts, and `layers.Brushwork` paints.
        request_pixels: The largest picture that the SavedModel takes, which bounds its memory.
    """

    stride: int
    style_side: int
    pool_rows: int
    peers_by_distance: bool
    global_style_in_peers: bool
    can_tile: bool
    uses_brushwork: bool
    request_pixels: int


ARCHITECTURES = {
    "fast": Architecture(
        stride=8,
        style_side=512,
        pool_rows=1024,
        peers_by_distance=True,
        global_style_in_peers=False,
        can_tile=True,
        uses_brushwork=True,
        request_pixels=4096 * 4096,
    ),
    "paper": Architecture(
        stride=4,
        style_side=256,
        pool_rows=4096,
        peers_by_distance=False,
        global_style_in_peers=True,
        can_tile=False,  # Every layer is normalized over the whole image.
        uses_brushwork=False,
        request_pixels=1280 * 1024,
    ),
}
