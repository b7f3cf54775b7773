import kilnblas
import numpy as np
import pytest
from support import assert_close, get

VIEWS = {
    "slices": lambda array: array[1:8, 2:9],
    "transposes": lambda array: array.T[:7, :7],
    "negative steps": lambda array: array[13::-2, 8:1:-1],
}


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views_give_numpys_answer_and_nothing_else_changes(put, random, view, order):
    a, b, c = (np.asarray(random(15, 14), order=order) for _ in range(3))
    out = put(c)
    kilnblas.matmul(view(put(a)), view(put(b)), out=view(out))
    view(c)[...] = view(a) @ view(b)
    assert_close(out, c)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5,), (5,)),
        ((3, 5), (5,)),
        ((5,), (2, 5, 3)),
        ((2, 3, 4, 5), (5, 6)),
        ((2, 1, 4, 5), (3, 5, 6)),
        ((3, 0), (0, 4)),
        ((3, 0), (0,)),
        ((0, 3, 5), (5, 2)),
        ((0, 3, 4, 5), (3, 5, 2)),
    ],
)
def test_shapes_follow_numpy(put, random, left, right):
    a, b = random(*left), random(*right)
    assert_close(kilnblas.matmul(put(a), put(b)), a @ b)


def test_a_batch_may_run_backwards(put, random):
    a, b = random(6, 4, 5), random(3, 5, 6)
    assert_close(kilnblas.matmul(put(a)[::-2], put(b)), a[::-2] @ b)


@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.complex64])
def test_types(put, random, dtype):
    a, b = random(4, 5, dtype=dtype), random(5, 6, dtype=dtype)
    product = kilnblas.matmul(put(a), put(b))
    assert product.dtype == dtype
    assert_close(product, a @ b)


def test_the_output_may_be_an_input(put, random):
    a, b = random(70, 70) / 4, random(70, 70) / 4
    both = put(a)
    assert kilnblas.matmul(both, put(b), out=both) is both
    assert_close(both, a @ b)


def test_empty_slices_at_the_end_of_the_output_overlap_nothing(put, random):
    c = random(4, 4)
    both = put(c)
    kilnblas.gemm(both[:, 4:], both[4:], both, beta=2)
    assert_close(both, 2 * c)


def test_host_inputs_are_promoted_as_in_numpy(random):
    a = random(2, 2).astype(">f4")
    product = kilnblas.matmul(a, [[1, 0], [0, 1]])
    assert product.dtype == np.float64
    np.testing.assert_array_equal(product, a)


def test_a_host_input_joins_the_other_arrays(put, random):
    a, b = random(4, 5), random(5, 6)
    product = kilnblas.matmul(a, put(b))
    assert type(product) is type(put(b))
    assert_close(get(product), a @ b)
