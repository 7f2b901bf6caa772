"""Painting with a trained model. On a CPU none of this imports TensorFlow."""
