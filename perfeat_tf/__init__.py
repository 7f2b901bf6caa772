"""Repaint a photo in the style of a few paintings. Importing this does not import TensorFlow."""

from perfeat_tf.errors import PerfeatError
from perfeat_tf.inference.style import Blend, Style
from perfeat_tf.inference.stylizer import Region, Stylizer

__version__ = "0.1.0"
__all__ = ["Blend", "PerfeatError", "Region", "Style", "Stylizer"]
