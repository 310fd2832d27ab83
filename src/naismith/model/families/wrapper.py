"""A family that is built on another, and defers to it wherever it says nothing itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from naismith.arrays import Array
from naismith.data.design import Design, Predictors, Response
from naismith.model.families.base import Family, log_mass_between
from naismith.model.parameters import Hyperparameter

_ATTEMPTS, _FIRST_COUNTS, _BISECTIONS, _REACH = 8, 8, 64, 350.0


class Wrapper(Family):
    """Its own parameters follow the inner family's. It has none of the inner one's structure."""

    def __init__(
        self, inner: Family, modelled: Sequence[str], added: tuple[Hyperparameter, ...] = ()
    ) -> None:
        self.inner, self.parameters = inner, inner.parameters + added
        self.link, self.is_discrete = inner.link, inner.is_discrete
        self.row_work = 2 * inner.row_work
        super().__init__(modelled)

    @property
    def label(self) -> str:
        return f"{super().label}_of_{self.inner.label}"

    def inner_theta(self, theta: Sequence[Array]) -> Sequence[Array]:
        return theta[: len(self.inner.parameters)]

    def prepared(self, design: Design) -> Design:
        return self.inner.prepared(design)

    def arranged[P: Predictors](self, rows: P) -> P:
        return self.inner.arranged(rows)

    def submodel_centre(self, design: Design, parameter: Hyperparameter, spread: float) -> float:
        return self.inner.submodel_centre(design, parameter, spread)

    def spread(self, design: Design) -> float | None:
        return self.inner.spread(design)

    def working_response(self, design: Design) -> Array:
        return self.inner.working_response(design)

    def centre(self, design: Design) -> float:
        return self.inner.centre(design)

    def effective_rows(self, design: Design) -> float:
        return self.inner.effective_rows(design)

    def log_base_measure(self, response: Response) -> Array:
        return self.inner.log_base_measure(response)

    def size_biased_tails(
        self, y: Array, response: Response, eta: Array, *theta: Array
    ) -> tuple[Array, Array]:
        return self.inner.size_biased_tails(y, response, eta, *self.inner_theta(theta))

    def error_scale(self, response: Response, *theta: Array) -> Array:
        return self.inner.error_scale(response, *self.inner_theta(theta))

    def noise_variance(self, response: Response, eta: Array, *theta: Array) -> Array:
        return self.inner.noise_variance(response, eta, *self.inner_theta(theta))

    def open_ends(self, response: Response) -> tuple[Array, Array]:
        return self.inner.open_ends(response)

    def check_curves(self, response: Response) -> tuple[str, ...]:
        return self.inner.check_curves(response)

    def simulate_between(
        self, rng: np.random.Generator, lower: Array, upper: Array, response: Response, *at: Array
    ) -> Array:
        """From the inner family, above `lower` and at most `upper`. `at` is its eta and theta.

        Rejection settles most values. Those in a far tail are found by bisection on the log tails.
        """
        inner, (eta, *theta) = self.inner, np.broadcast_arrays(*at)
        found = inner.simulate(rng, response, *at)
        cells = np.nonzero(~((found > lower) & (found <= upper)))
        for attempt in range(_ATTEMPTS + 1):
            if not len(rows := cells[1]):
                break
            own: tuple[Any, ...] = response.take(rows), *(v[cells][None] for v in (eta, *theta))
            if attempt == _ATTEMPTS:
                level = rng.random(len(rows))
                found[cells] = _inverted(inner, level, lower[rows], upper[rows], *own)
                break
            found[cells] = values = inner.simulate(rng, *own)[0]
            is_outside = ~((values > lower[rows]) & (values <= upper[rows]))
            cells = cells[0][is_outside], rows[is_outside]
        return found


def _inverted(
    family: Family, level: Array, lower: Array, upper: Array, response: Response, *at: Array
) -> Array:
    """The value below which a share `level` of the mass between the bounds lies."""

    def log_mass(up_to: Array, own: Any = slice(None)) -> Array:
        given = response.take(own), *(each[:, own] for each in at)
        return log_mass_between(lower[own], up_to, family.tails, *given)[0]

    def value(coordinate: Array) -> Array:
        return np.floor(np.sinh(coordinate)) if family.is_discrete else np.sinh(coordinate)

    wanted, own = np.log(level) + log_mass(upper), np.arange(len(level))
    low, high = (
        np.clip(np.arcsinh(end), -_REACH, _REACH) for end in (lower, upper + family.is_discrete / 2)
    )
    for step in range(_BISECTIONS):  # too little lies up to `low`, and enough up to `high`
        middle = (low[own] + high[own]) / 2
        if family.is_discrete and step < _FIRST_COUNTS:  # a rare count is seldom far past its floor
            middle = np.minimum(middle, np.arcsinh(np.fmax(lower[own], -1) + 2**step + 0.5))
        is_enough = log_mass(value(middle), own) >= wanted[own]
        low[own[~is_enough]], high[own[is_enough]] = middle[~is_enough], middle[is_enough]
        if family.is_discrete:
            own = own[value(high[own]) - np.fmax(value(low[own]), lower[own]) > 1]
        if not len(own):
            break
    return np.minimum(value(high), upper)
