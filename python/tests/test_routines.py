"""One routine of each kind of signature. The C++ tests check what every routine computes."""

import kilnblas
import numpy as np
import pytest
from support import assert_close, get


def band_of(matrix, kl, ku):
    band = np.zeros((kl + ku + 1, matrix.shape[1]), matrix.dtype)
    for (row, col), value in np.ndenumerate(matrix):
        if -kl <= col - row <= ku:
            band[ku + row - col, col] = value
    return band


def test_every_blas_routine_is_there():
    names = """rotg rotmg rot rotm swap scal copy axpy dot dotu dotc nrm2 asum amax gemv gbmv symv sbmv spmv hemv
    hbmv hpmv trmv tbmv tpmv trsv tbsv tpsv ger geru gerc syr spr her hpr syr2 spr2 her2 hpr2 gemm symm hemm syrk
    herk syr2k her2k trmm trsm"""
    assert set(names.split()) <= set(dir(kilnblas))


def test_vectors_are_updated_in_place(put, random):
    x, y = random(9), random(18)
    updated = put(y)
    kilnblas.axpy(put(x)[::-1], updated[::2], alpha=2)
    y[::2] += 2 * x[::-1]
    assert_close(updated, y)


def test_reductions_work_on_the_last_axis(put, random):
    x = random(3, 9)
    assert_close(kilnblas.nrm2(put(x)), np.linalg.norm(x, axis=-1))
    assert get(kilnblas.amax(put(x)[1, ::-1])) == np.abs(x[1, ::-1]).argmax()


def test_an_output_of_another_type_may_overlap_an_input(put, random):
    x = random(4096, 2, dtype=np.complex64)
    both = put(x)
    second_half = both[2048:].reshape(-1).view(np.float32)
    assert_close(kilnblas.nrm2(both, second_half[:4096]), np.linalg.norm(x, axis=-1))


def test_outputs_that_share_an_element_are_refused(put):
    values = np.arange(17, dtype=np.float32)
    x = put(values)
    with pytest.raises(ValueError, match="both are outputs"):
        kilnblas.swap(x[:16], x[1:])
    assert_close(x, values)
    kilnblas.swap(x[0:16:2], x[1:16:2])
    assert_close(x[:16], np.arange(16) ^ 1)


def test_a_batch_that_takes_several_calls_reads_its_inputs_as_they_were(put, random):
    values = random(4, 3, 5)
    x = put(values)
    kilnblas.copy(x[:3, :2], x[1:, :2])
    values[1:, :2] = values[:3, :2].copy()
    assert_close(x, values)


def test_flags_may_be_blas_letters_in_either_case(random):
    a, x = random(5, 5), random(5)
    assert_close(kilnblas.trmv(a, x.copy(), uplo="L", trans="T", diag="N"), np.tril(a).T @ x)
    assert_close(kilnblas.trmv(a, x.copy(), uplo="UPPER", diag="u"), np.triu(a, 1) @ x + x)


def test_a_masked_array_that_hides_nothing_is_an_array():
    assert kilnblas.sum(np.ma.array([1.0, 2, 4])) == 7


def test_rotations():
    r, _, c, s = kilnblas.rotg(3.0, 4.0)
    assert_close(np.array([r, c, s]), [5, 0.6, 0.8])
    x, y = kilnblas.rot(np.array([3.0]), np.array([4.0]), c=c, s=s)
    assert_close(np.concatenate([x, y]), [5, 0])


def test_band_storage(put, random):
    a, x, y = np.triu(np.tril(random(6, 8), 2), -1), random(6), random(8)
    result = kilnblas.gbmv(put(band_of(a, 1, 2)), put(x), put(y), kl=1, ku=2, trans="t", beta=2)
    assert_close(result, a.T @ x + 2 * y)
    upper = np.triu(a[:, :6])
    assert_close(kilnblas.tbmv(put(band_of(upper, 0, 2)), put(x), uplo="upper"), upper @ x)


def test_packed_storage(put, random):
    lower, x = np.tril(random(6, 6)), random(6)
    packed = lower.T[np.triu_indices(6)]
    assert_close(kilnblas.spmv(put(packed), put(x)), (lower + np.tril(lower, -1).T) @ x)


def test_a_new_triangle_has_zeros_beyond_it(put, random):
    a = random(5, 4, dtype=np.complex64)
    assert_close(kilnblas.herk(put(a), trans="c", uplo="upper"), np.triu(a.conj().T @ a))


def test_a_solve_on_the_right(put, random):
    a, x = random(5, 5) / 4, random(3, 5)
    b = x @ (np.tril(a, -1) + np.eye(5, dtype=np.float32)).T
    assert_close(kilnblas.trsm(put(a), put(b), side="right", trans="t", diag="unit"), x)


def test_half_factors_may_have_a_single_product(put, random):
    a, b, c = random(4, 5, dtype=np.float16), random(6, 5, dtype=np.float16), random(4, 6)
    result = kilnblas.gemm(put(a), put(b), c=put(c), trans_b="t", alpha=0.5, beta=-1)
    assert_close(result, 0.5 * a.astype(np.float32) @ b.astype(np.float32).T - c)
