"""Compile a family's one-row log density into the sums and derivatives that samplers need.

Every compiled function takes the same arrays: `data`, a response's table; `eta`, the rows of each
linear predictor, one after another; and `hyper`, the parameters that all the rows share.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from numba import types

from naismith.arrays import Array
from naismith.model.links import Link
from naismith.numerics.compiled import generic, implements, pointer
from naismith.numerics.dual import derivative_of, dual

_ARRAYS = "float64[:, ::1], float64[::1], float64[::1]"

type Function = Callable[..., Any]


class Kernels:
    """Function pointers, so that one compiled sampler serves every family."""

    def __init__(
        self,
        label: str,
        kernel: Function,
        read_known: Function,
        links: Sequence[Link | None],
        modelled: Sequence[int],
        fused: Function | None,
    ) -> None:
        """`links` has one entry for each of the family's parameters: None if the rows share it.
        `modelled` lists the others, in the order of their linear predictors."""
        self._label, self._kernel, self._fused = label, kernel, fused
        self._known = read_known
        self._modelled = tuple(modelled)
        self._shared = tuple(slot for slot, link in enumerate(links) if not link)
        self._read: Function = _no_parameters
        for slot, link in enumerate(links):
            self._read = self._reading_also(slot, link)

    @cached_property
    def log_likelihood(self) -> Any:
        """The sum over the rows, without the base measure."""
        kernel, known, read = self._kernel, self._known, self._read

        def log_likelihood(data: Array, eta: Array, hyper: Array) -> float:
            n, total = data.shape[1], 0.0
            for i in range(n):
                total += kernel(data[0, i], known(data, i), eta[i], read(eta, hyper, n, i, None))
            return total

        return pointer(self._fused or self._own(log_likelihood), f"float64({_ARRAYS})")

    @cached_property
    def gradient(self) -> Any:
        """Fills `out` with the derivative in each element of `eta`."""
        kernel, known, read, modelled = self._kernel, self._known, self._read, self._modelled
        in_slot = self._derivative if modelled else _no_derivative
        slots = (0, *modelled)

        def gradient(data: Array, eta: Array, hyper: Array, out: Array) -> None:
            n = data.shape[1]
            for i in range(n):
                theta = read(eta, hyper, n, i, None)
                out[i] = kernel(data[0, i], known(data, i), dual(eta[i], 1.0), theta).derivative
            for k in range(1, len(slots)):
                for i in range(n):
                    out[k * n + i] = in_slot(data, eta, hyper, i, slots[k])

        return pointer(self._own(gradient), f"void({_ARRAYS}, float64[::1])")

    @cached_property
    def hyper_gradient(self) -> Any:
        """Fills `out` with the sum's derivative in each shared parameter."""
        in_slot, slots = self._derivative, (*self._shared, 0)

        def hyper_gradient(data: Array, eta: Array, hyper: Array, out: Array) -> None:
            for j in range(len(slots) - 1):
                slot, total = slots[j], 0.0
                for i in range(data.shape[1]):
                    total += in_slot(data, eta, hyper, i, slot)
                out[j] = total

        return pointer(self._own(hyper_gradient), f"void({_ARRAYS}, float64[::1])")

    @cached_property
    def _derivative(self) -> Function:
        kernel, known, read = self._kernel, self._known, self._read

        def derivative(data: Array, eta: Array, hyper: Array, i: int, slot: int) -> float:
            theta = read(eta, hyper, data.shape[1], i, slot)
            return derivative_of(kernel(data[0, i], known(data, i), eta[i], theta))

        return generic(self._own(derivative))

    def _reading_also(self, slot: int, link: Link | None) -> Function:
        """Reads row i's parameters up to `slot`. With a `seed`, they are duals along that slot."""
        earlier = self._read
        if link is None:
            column = self._shared.index(slot)

            def read(eta: Array, hyper: Array, n: int, i: int, seed: int | None) -> tuple:
                return (*earlier(eta, hyper, n, i, seed), _seeded(hyper[column], slot, seed))
        else:
            predictor, inverse = 1 + self._modelled.index(slot), link.inverse

            def read(eta: Array, hyper: Array, n: int, i: int, seed: int | None) -> tuple:
                value = inverse(_seeded(eta[predictor * n + i], slot, seed))
                return (*earlier(eta, hyper, n, i, seed), value)

        return generic(self._own(read, slot))

    def _own(self, closure: Function, *parts: object) -> Function:
        """numba files and links compiled code by name, which closures would otherwise share."""
        closure.__qualname__ = "_".join(map(str, [self._label, closure.__name__, *parts]))
        return closure


@generic
def read_known(data: Array, rows: Any) -> Any:
    return data[1, rows]


@generic
def _no_parameters(eta: Array, hyper: Array, n: int, i: int, seed: int | None) -> tuple:
    return ()


@generic
def _no_derivative(data: Array, eta: Array, hyper: Array, i: int, slot: int) -> float:
    return 0.0


def _seeded(x: float, slot: int, seed: int | None) -> Any:
    return x


@implements(_seeded)
def _compiled_seeded(x: Any, slot: Any, seed: Any) -> Function:
    if isinstance(seed, types.NoneType):
        return lambda x, slot, seed: x
    return lambda x, slot, seed: dual(x, 1.0 * (slot == seed))
