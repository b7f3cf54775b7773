import threading

import numpy as np
import pyopencl as cl
from support import assert_close

import kilnblas

COMPLETE = cl.command_execution_status.COMPLETE


def test_calls_wait_for_their_arrays_events_and_never_block(queue, random):
    unordered = cl.CommandQueue(queue.context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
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
