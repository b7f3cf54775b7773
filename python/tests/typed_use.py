"""Checked by mypy --strict against the installed stub, where an unused ignore is an error."""

import kilnblas
import numpy as np
import numpy.typing as npt


def square(a: npt.NDArray[np.float32]) -> npt.NDArray[np.float32]:
    kilnblas.trsm(a, a, side="above")  # type: ignore[arg-type]
    kilnblas.trsm(a, a, uplo="U")
    print(kilnblas.last_event().seconds() + 1.0)
    return kilnblas.gemm(kilnblas.matmul(a, a), a, trans_b="t")
