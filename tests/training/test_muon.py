import keras
import numpy as np

from perfeat_tf.training.muon import Muon
from perfeat_tf.training.schedule import rate_factor

RANDOM = np.random.default_rng(0)


def test_convolution_kernels_get_an_orthogonal_update():
    kernel = keras.Variable(np.zeros((3, 3, 32, 40), "float32"))
    gradient = (RANDOM.normal(size=(288, 40)) * np.linspace(1, 10, 40)).astype("float32")
    Muon(0.01, warmup_steps=10).apply([keras.ops.reshape(gradient, kernel.shape)], [kernel])
    update = -kernel.numpy().reshape(288, 40) / 0.001
    left, _, right = np.linalg.svd(gradient, full_matrices=False)
    assert np.corrcoef(update.ravel(), (left @ right).ravel())[0, 1] > 0.97
    np.testing.assert_allclose(np.sqrt(np.mean(update**2)), 0.4, rtol=1e-3)


def test_other_weights_follow_keras_adam():
    ours, theirs = (keras.Variable(np.ones((3, 3, 3, 32), "float32")) for _ in range(2))
    muon, adam = Muon(0.01, 0.8), keras.optimizers.Adam(0.01, 0.8, 0.99, epsilon=1e-9)
    for _ in range(3):
        gradient = keras.ops.convert_to_tensor(RANDOM.normal(size=ours.shape), "float32")
        muon.apply([gradient], [ours])
        adam.apply([gradient], [theirs])
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-5)


def test_rates_fall_to_3_percent_over_the_second_half():
    np.testing.assert_allclose([rate_factor(x) for x in (0, 0.5, 0.75, 1)], [1, 1, 0.515, 0.03])
