import threading
import time
from concurrent.futures import ThreadPoolExecutor

import kilnblas
import numpy as np
import pyopencl as cl
import pytest
from support import assert_close

COMPLETE = cl.command_execution_status.COMPLETE


def out_of_order(queue):
    return cl.CommandQueue(queue.context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)


def test_calls_wait_for_their_arrays_events_and_never_block(queue, random):
    unordered = out_of_order(queue)
    values = random(9) / 20
    x, y = cl.array.to_device(queue, 0 * values), cl.array.to_device(queue, 0 * values)
    gate = cl.UserEvent(queue.context)
    x.add_event(cl.enqueue_copy(unordered, x.data, values, wait_for=[gate], is_blocking=False))
    for _ in range(20):
        kilnblas.axpy(x, y, queue=unordered)
    pending = [event.command_execution_status for event in y.events]
    gate.set_status(COMPLETE)
    assert len(pending) <= 2  # The upload's, and the last call's.
    assert pending[-1] != COMPLETE
    assert_close(y, 20 * values)


def test_the_gil_is_free_while_a_call_waits(queue):
    gate = cl.UserEvent(queue.context)
    opener = threading.Timer(0.5, gate.set_status, [COMPLETE])
    opener.start()
    assert kilnblas.nrm2(np.float32([3, 4]), queue=queue, wait_for=[gate]) == 5
    assert gate.command_execution_status == COMPLETE


@pytest.mark.parametrize("overwrite", [lambda a: kilnblas.scal(a, alpha=0), lambda a: a.fill(0, wait_for=a.events)])
@pytest.mark.parametrize("reads", [1, 30])
def test_a_write_waits_for_earlier_reads(queue, random, overwrite, reads):
    values = random(8, 8)
    a = cl.array.to_device(queue, values).with_queue(out_of_order(queue))
    gate = cl.UserEvent(queue.context)
    products = [kilnblas.matmul(a, a, wait_for=[gate] if index == 0 else None) for index in range(reads)]
    overwrite(a)
    a.queue.flush()
    time.sleep(0.1)
    gate.set_status(COMPLETE)
    for product in products:
        assert_close(product, values @ values)
    assert not a.get().any()


def test_a_read_does_not_wait_for_other_reads(queue, random):
    values = random(8)
    x = cl.array.to_device(queue, values)
    gate = cl.UserEvent(queue.context)
    held = kilnblas.nrm2(x, queue=cl.CommandQueue(queue.context), wait_for=[gate])
    free = kilnblas.asum(x)
    with ThreadPoolExecutor() as pool:
        try:
            assert_close(pool.submit(free.get).result(timeout=120), np.abs(values).sum())
        finally:
            gate.set_status(COMPLETE)
    assert_close(held, np.linalg.norm(values))


def test_the_last_event_covers_every_launch_of_a_call(queue, random):
    profiled = cl.CommandQueue(queue.context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    x = cl.array.to_device(profiled, random(480))
    kilnblas.trmv(cl.array.to_device(profiled, random(480, 480)), x)
    seconds = kilnblas.last_event().seconds()
    last_launch = x.events[-1].profile
    assert seconds > (last_launch.end - last_launch.start) * 1e-9

    kilnblas.nrm2(x, queue=queue)
    with pytest.raises(ValueError, match="profiling"):
        kilnblas.last_event()


def test_the_default_queue_can_profile(random):
    kilnblas.set_default_device(profiling=True)
    try:
        kilnblas.nrm2(random(100000))
        assert kilnblas.last_event().seconds() > 0
    finally:
        kilnblas.set_default_device()
