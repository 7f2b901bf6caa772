"""Repaint a photo in the style of a few paintings. Importing this does not import TensorFlow."""

__version__ = "0.1.0"
