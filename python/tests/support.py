import numpy as np


def get(array):
    return array.get() if hasattr(array, "queue") else array


def assert_close(actual, expected):
    """For sums of a few dozen terms that are each at most about 1."""
    actual = get(actual)
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=32 * np.finfo(actual.dtype).eps)
