"""Training through `model.fit`, on the TensorFlow or the JAX backend."""

from perfeat_tf.collection import find_collection
from perfeat_tf.recipes import Recipe
from perfeat_tf.settings import Settings
from perfeat_tf.training.data import Pairs
from perfeat_tf.training.run import train
from perfeat_tf.training.schedule import Schedule
from perfeat_tf.training.trainer import Trainer

__all__ = ["Pairs", "Recipe", "Schedule", "Settings", "Trainer", "find_collection", "train"]
