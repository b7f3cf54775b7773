import kilnblas
import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest


@pytest.fixture(scope="session")
def queue():
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    device = next(device for device in devices if device.name.strip() == kilnblas.default_device())
    return cl.CommandQueue(cl.Context([device]))


@pytest.fixture
def random():
    generator = np.random.default_rng(1)

    def make(*shape, dtype=np.float32):
        values = generator.uniform(-1, 1, shape)
        if np.dtype(dtype).kind == "c":
            values = values + 1j * generator.uniform(-1, 1, shape)
        return values.astype(dtype)

    return make


@pytest.fixture(params=["numpy", "pyopencl"])
def put(request, queue):
    """Copies a NumPy array to where the test's operands live."""
    if request.param == "numpy":
        return lambda array: array.copy("K")
    return lambda array: cl.array.to_device(queue, array)
