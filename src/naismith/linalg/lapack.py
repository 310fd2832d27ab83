"""SciPy's LAPACK, for kernels. A square C array holds a Fortran lower triangle in its upper."""

from typing import Any

import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import get_cython_function_address

from naismith.arrays import Array
from naismith.numerics.compiled import compiled


def _routine(name: str) -> Any:
    """Bound by name rather than by address, so that its callers can be cached."""
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    binding.add_symbol(f"naismith_{name}", address)
    return types.ExternalFunction(f"naismith_{name}", types.void(*[types.voidptr] * 5))


_POTRF, _POTRI = _routine("dpotrf"), _routine("dpotri")


@compiled
def cholesky(matrix: Array) -> bool:
    """In place. False if the matrix is not positive definite."""
    words = np.array([ord("L"), len(matrix), 0], np.int32)
    _POTRF(words.ctypes, words[1:].ctypes, matrix.ctypes, words[1:].ctypes, words[2:].ctypes)
    return words[2] == 0


@compiled
def invert_factor(matrix: Array) -> bool:
    """Replace a Cholesky factor with the inverse of its matrix."""
    words = np.array([ord("L"), len(matrix), 0], np.int32)
    _POTRI(words.ctypes, words[1:].ctypes, matrix.ctypes, words[1:].ctypes, words[2:].ctypes)
    return words[2] == 0
