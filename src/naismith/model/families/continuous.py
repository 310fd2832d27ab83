"""What the families with a location and a scale share."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from naismith.arrays import Array
from naismith.data.design import Design, Moments, Response
from naismith.errors import InputError, rows_listed
from naismith.model.families.base import SIGMA, Family


class Continuous(Family):
    """The scale is the first parameter or, where there is no σ, the rows' known errors."""

    checks = (
        *("median", "iqr", "min", "max"),
        *("residual_skew", "residual_tails", "spread_trend", "curvature"),
    )

    @abstractmethod
    def standard_quantile(self, level: Array, *theta: Array) -> Array:
        """Of the errors, at a scale of 1."""

    def error_scale(self, response: Response, *theta: Array) -> Array:
        return theta[0] if SIGMA in self.parameters else response.known

    def prepared(self, design: Design) -> Design:
        design = design.as_numbers()
        if (wrong := design.known <= 0).any():
            raise InputError(
                f"`se` must be above 0, but is not in {rows_listed(design.rows[wrong])}"
            )
        return design

    def spread(self, design: Design) -> float:
        """Values can agree by chance more closely than their known errors would have them."""
        noise = (
            0.0
            if SIGMA in self.parameters
            else Moments.of(design.known, design.response.cases).root_mean_square
        )
        return max(Moments.of(self.working_response(design), design.response.cases).sd, noise)

    def working_response(self, design: Design) -> Array:
        return design.y - design.offset

    def centre(self, design: Design) -> float:
        return float(np.average(design.y - design.offset, weights=design.response.cases))

    def mean(self, response: Response, eta: Array, *theta: Array) -> Array:
        return eta

    def quantile(self, level: Any, response: Response, eta: Array, *theta: Array) -> Array:
        return eta + self.error_scale(response, *theta) * self.standard_quantile(level, *theta)

    def mean_between(
        self, lower: Array, upper: Array, response: Response, eta: Array, *theta: Array
    ) -> Array:
        """The median, since under heavy tails there may be no mean."""
        below, above = (self.cdf(replace(response, values=y), eta, *theta) for y in (lower, upper))
        return np.clip(self.quantile((below + above) / 2, response, eta, *theta), lower, upper)

    def information(self, response: Response, eta: Array, *theta: Array) -> Array:
        return self.weight(response, eta, *theta) / self.error_scale(response, *theta) ** 2

    def precisions(
        self, rng: np.random.Generator, response: Response, eta: Array, *theta: Array
    ) -> Array:
        """A draw of each row's precision, given which its error is Normal."""
        return self.information(response, eta, *theta)

    def noise_variance(self, response: Response, eta: Array, *theta: Array) -> Array:
        return np.broadcast_to(self.error_scale(response, *theta) ** 2, eta.shape)

    def check_curves(self, response: Response) -> tuple[str, ...]:
        return ("quantiles",)
