"""The networks. Importing this registers them for `keras.models.load_model`."""

from perfeat_tf.models.codes import Codes, Pool
from perfeat_tf.models.generator import Generator

__all__ = ["Codes", "Generator", "Pool"]
