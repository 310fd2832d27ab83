"""What the families with a location and a scale share. `given` starts with that scale."""

from abc import abstractmethod

import numpy as np

from naismith.arrays import Array
from naismith.data.design import Design
from naismith.errors import InputError, rows_listed
from naismith.model.families.base import Family


class Continuous(Family):
    checks = (
        *("median", "iqr", "min", "max"),
        *("residual_skew", "residual_tails", "spread_trend", "curvature"),
    )

    @abstractmethod
    def standard_quantile(self, level: Array, *shape: Array) -> Array: ...

    def prepared(self, design: Design) -> Design:
        response = design.response
        if response.has_trials or response.outcomes:
            family = "binomial" if response.has_trials else "bernoulli"
            raise InputError(f"the response {response.name!r} needs the {family} family")
        if (wrong := design.known <= 0).any():
            raise InputError(
                f"`se` must be above 0, but is not in {rows_listed(design.rows[wrong])}"
            )
        return design

    def working_response(self, design: Design) -> Array:
        return design.y - design.offset

    def centre(self, design: Design) -> float:
        return float(np.mean(design.y - design.offset))

    def expected(self, eta: Array, known: Array) -> Array:
        return eta

    def information(self, y: Array, eta: Array, *given: Array) -> Array:
        return self.weight(y, eta, *given) / given[0] ** 2

    def precisions(self, rng: np.random.Generator, y: Array, eta: Array, *given: Array) -> Array:
        """A draw of each row's precision, given which its error is Normal."""
        return self.information(y, eta, *given)

    def noise_variance(self, eta: Array, *given: Array) -> Array:
        return np.broadcast_to(given[0] ** 2, eta.shape)
