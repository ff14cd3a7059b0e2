"""Two routines of SciPy's BLAS and LAPACK, in place on parts of arrays, which Numba's own would copy."""

from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import get_cython_function_address

from grnfit.numerics import Floats
from grnfit.numerics.compiler import allocator, routine

# Called by name rather than by address, since an address cannot be cached.
binding.add_symbol("grnfit_dsyrk", get_cython_function_address("scipy.linalg.cython_blas", "dsyrk"))
_dsyrk = types.ExternalFunction("grnfit_dsyrk", types.void(*[types.uintp] * 10))
binding.add_symbol("grnfit_dpotrf", get_cython_function_address("scipy.linalg.cython_lapack", "dpotrf"))
_dpotrf = types.ExternalFunction("grnfit_dpotrf", types.void(*[types.uintp] * 5))
_UPPER, _PLAIN = ord("U"), ord("N")


@allocator
def add_gram(rows: Floats, columns: int, multiple: float, matrix: Floats) -> None:
    """Add `multiple` times A'A to the lower triangle of `matrix`, A being `columns` of `rows`."""
    if columns == 0 or rows.shape[0] == 0:
        return
    letters, sizes, scalars = np.zeros(2, np.uint8), np.zeros(4, np.int32), np.zeros(2)
    letters[0], letters[1] = _UPPER, _PLAIN  # Fortran sees both arrays transposed
    sizes[0], sizes[1], sizes[2], sizes[3] = columns, rows.shape[0], rows.shape[1], matrix.shape[1]
    scalars[0], scalars[1] = multiple, 1.0
    _call_dsyrk(letters, sizes, scalars, rows, matrix)


@routine
def _call_dsyrk(letters: Any, sizes: Any, scalars: Floats, rows: Floats, matrix: Floats) -> None:
    """A function of its own, so that the caller keeps the arrays alive while BLAS reads their addresses."""
    _dsyrk(
        letters.ctypes.data,
        letters[1:].ctypes.data,
        sizes.ctypes.data,
        sizes[1:].ctypes.data,
        scalars.ctypes.data,
        rows.ctypes.data,
        sizes[2:].ctypes.data,
        scalars[1:].ctypes.data,
        matrix.ctypes.data,
        sizes[3:].ctypes.data,
    )


@allocator
def cholesky(matrix: Floats, size: int) -> bool:
    """Factor the lower triangle of the leading block. Returns whether it is positive definite."""
    letters, sizes = np.zeros(1, np.uint8), np.zeros(3, np.int32)
    letters[0], sizes[0], sizes[1] = _UPPER, size, max(matrix.shape[1], 1)
    _call_dpotrf(letters, sizes, matrix)
    return bool(sizes[2] == 0)


@routine
def _call_dpotrf(letters: Any, sizes: Any, matrix: Floats) -> None:
    _dpotrf(
        letters.ctypes.data,
        sizes.ctypes.data,
        matrix.ctypes.data,
        sizes[1:].ctypes.data,
        sizes[2:].ctypes.data,
    )
