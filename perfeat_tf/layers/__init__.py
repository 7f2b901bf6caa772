"""Keras layers, written in `keras.ops` so that they train on any backend and convert to LiteRT."""

from perfeat_tf.layers.brushwork import Brushwork
from perfeat_tf.layers.convolutions import Conv, TransposedConv, UpConv
from perfeat_tf.layers.film import Film
from perfeat_tf.layers.instance_norm import InstanceNorm
from perfeat_tf.layers.perfeat import PeRFeaT

__all__ = ["Brushwork", "Conv", "Film", "InstanceNorm", "PeRFeaT", "TransposedConv", "UpConv"]
