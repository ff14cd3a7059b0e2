"""Two routines of SciPy's BLAS and LAPACK, in place on parts of arrays, which Numba's own would copy."""

from typing import Any

from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from grnfit.numerics import Floats
from grnfit.numerics.compiler import routine

_UPPER, _PLAIN = ord("U"), ord("N")  # Fortran sees each array transposed


def _external(library: str, name: str, *arguments: Any) -> Any:
    """It is called by name rather than by address, since an address cannot be cached."""
    binding.add_symbol(f"grnfit_{name}", get_cython_function_address(f"scipy.linalg.cython_{library}", name))
    return types.ExternalFunction(f"grnfit_{name}", types.void(*map(types.CPointer, arguments)))


_CHAR, _INT, _REAL = types.uint8, types.int32, types.float64
_dsyrk = _external("blas", "dsyrk", _CHAR, _CHAR, _INT, _INT, _REAL, _REAL, _INT, _REAL, _REAL, _INT)
_dpotrf = _external("lapack", "dpotrf", _CHAR, _INT, _REAL, _INT, _INT)


def _by_reference(kind: Any) -> Any:
    """Makes the function that gives a pointer to a copy of a number, as Fortran takes its arguments."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return intrinsic(lambda typing, value: (types.CPointer(kind)(kind), emit))


_char, _int, _real = map(_by_reference, (_CHAR, _INT, _REAL))


@routine
def add_gram(rows: Floats, columns: int, multiple: float, matrix: Floats) -> None:
    """Add `multiple` times A'A to the lower triangle of `matrix`, A being `columns` of `rows`."""
    if columns > 0 and rows.shape[0] > 0:
        n, k, lda, ldc = _int(columns), _int(rows.shape[0]), _int(rows.shape[1]), _int(matrix.shape[1])
        _dsyrk(
            _char(_UPPER), _char(_PLAIN), n, k, _real(multiple), rows.data, lda, _real(1.0), matrix.data, ldc
        )


@routine
def cholesky(matrix: Floats, size: int) -> bool:
    """Factor the lower triangle of the leading block. Returns whether it is positive definite."""
    fault = _int(0)
    _dpotrf(_char(_UPPER), _int(size), matrix.data, _int(max(matrix.shape[1], 1)), fault)
    return fault[0] == 0
