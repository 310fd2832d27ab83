"""An exponential that the compiler can vectorise, which the C library's cannot be."""

import math

import numpy as np

from naismith.model.compiled import inlined

_LOG_2 = math.log(2)
_TAYLOR = tuple((1 / math.factorial(k + 1), 1 / math.factorial(k)) for k in range(10, -1, -2))


@inlined
def exp(x: float) -> float:
    """Good to 13 digits. It saturates just inside the range of a float."""
    x = -708.0 if x < -708.0 else 709.0 if x > 709.0 else x
    twos = np.rint(x * (1 / _LOG_2))
    rest, odd, even = x - twos * _LOG_2, 0.0, 0.0
    for pair in _TAYLOR:  # two short chains, which the processor runs side by side
        odd, even = odd * (rest * rest) + pair[0], even * (rest * rest) + pair[1]
    return (even + rest * odd) * np.int64((np.int64(np.int32(twos)) + 1023) << 52).view(np.float64)
