"""The default prior of the coefficients: Zellner's (1986) g-prior, at a weakly informative scale.

It is a prior on the fitted values, and not on the columns that happen to spell them. So neither a
predictor's origin nor its units can matter, and correlated columns can have large opposite effects.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from naismith.arrays import Array, evenly, triangle
from naismith.data.design import INTERCEPT, Design, LinearPredictor
from naismith.errors import InputError
from naismith.model.families import Family
from naismith.model.links import Link

WIDTH = 2.5
_SCORING_STEPS, _SCORING_ROWS, _SCORING_WORK = 30, 20_000, 2e8
_DOUBT = 1.5  # standard errors


@dataclass(frozen=True)
class IndependentForm:
    """β = mapping · w, where the w are independent. A stated coefficient is its own w."""

    mapping: Array
    means: Array  # of each default w
    sds: Array


@dataclass(frozen=True)
class DefaultPrior:
    """Of one linear predictor."""

    names: tuple[str, ...]
    x: Array
    cases: Array
    prefix: str  # of the coefficients' names
    key_prefix: str  # and of their priors' keys
    has_thresholds: bool  # in the intercept's place
    link: Link
    centre: float  # of the fitted values
    spread: float  # their unit
    evident_spread: Callable[[], float] = lambda: 0.0  # where they can spread far beyond that

    def key_of(self, name: str) -> str:
        """The key of a prior, from the name that has this predictor's prefix."""
        return (
            self.key_prefix + name.removeprefix(self.prefix)
            if name.startswith(self.prefix)
            else name
        )

    def names_of(self, keys: Iterable[str]) -> list[str]:
        """The inverse of `key_of`."""
        own = (key for key in keys if key.startswith(self.key_prefix))
        return [self.prefix + key.removeprefix(self.key_prefix) for key in own]

    def independent_form(self, is_default: Array) -> IndependentForm:
        """A default w is the coefficient of what its column adds to the default ones before it."""
        names, count = self.names, len(self.names)
        forward, means, sds = np.eye(count), np.zeros(count), np.ones(count)
        if not is_default.any():
            return IndependentForm(forward, means, sds)
        is_intercept = np.array([name == self.prefix + INTERCEPT for name in names])
        ones, columns = self._compressed[:, 0], self._compressed[:, 1:]
        centre, scale = self.centre, self.scale
        if is_intercept.any() or self.has_thresholds:
            forward[is_intercept & is_default] = self.column_means
            means[is_intercept], sds[is_intercept] = centre, WIDTH * scale
            rows = self.cases.sum()
            ones, columns = ones[1:], columns[1:] * np.sqrt(rows / max(rows - 1, 1))
        own, stated = (np.flatnonzero(side & ~is_intercept) for side in (is_default, ~is_default))
        q, upper = np.linalg.qr(columns[:, own])
        if np.linalg.norm(ones - q @ (q.T @ ones)) > 1e-8:  # no columns stand in for the intercept
            centre, scale = 0.0, float(np.hypot(scale, centre))
        if count + self.has_thresholds <= min(len(self.x), self.cases.sum() - 1):
            lengths = np.diag(upper)
            forward[np.ix_(own, own)] = upper / lengths[:, None]
            forward[np.ix_(own, stated)] = q.T @ columns[:, stated] / lengths[:, None]
            means[own] = centre * (q.T @ ones) / lengths + 0.0
        else:  # the rows cannot tell the columns apart, so each is scaled alone
            lengths = np.linalg.norm(columns[:, own], axis=0)
            lengths[lengths <= 1e-12 * np.linalg.norm(self._compressed[:, 1 + own], axis=0)] = 1
            means[own] = centre * np.linalg.lstsq(columns[:, own] / lengths, ones)[0] / lengths
        sds[own] = WIDTH * scale / np.abs(lengths)
        order = np.concatenate([np.flatnonzero(is_intercept), own, stated])
        mapping, square = np.empty((count, count)), np.ix_(order, order)
        mapping[square] = solve_triangular(forward[square], np.eye(count))
        return IndependentForm(mapping, means, sds)

    @cached_property
    def _compressed(self) -> Array:
        """A few rows with the mean squares and products of a column of ones and the design."""
        root = np.sqrt(self.cases)
        x = self.x if (root == 1).all() else root[:, None] * self.x
        return triangle(root, x) / np.sqrt(self.cases.sum())

    @property
    def column_means(self) -> Array:
        return self._compressed[0, 1:] / self._compressed[0, 0]

    @cached_property
    def scale(self) -> float:
        """Of the fitted values, under the prior."""
        return max(self.spread, self.evident_spread())


def default_priors(
    design: Design, family: Family, given: Mapping[str, Any]
) -> tuple[DefaultPrior, ...]:
    """One for each linear predictor."""
    (main, *submodels), spread = design.linear_predictors, family.spread(design)

    def prior(own: LinearPredictor, link: Link, *scales: Any) -> DefaultPrior:
        columns = slice(own.columns.start, own.columns.stop)
        rows = design.names[columns], design.x[:, columns], design.response.cases
        prefixes = own.prefix, "" if own.is_category else own.prefix
        return DefaultPrior(*rows, *prefixes, design.has_thresholds, link, *scales)

    if spread is None:
        scales: tuple[Any, ...] = (
            1.0,
            cache(lambda: _evident_spread(design, family, len(main.columns))),
        )
    elif not (scales := (max(spread, _fixed_scale(family, given)),))[0]:
        raise InputError(
            f"the response {design.response.name!r} is {design.y[0]:g} in every row, "
            "so its error scale cannot be estimated"
        )
    found = [prior(main, family.link, family.centre(design), *scales)]
    for own, parameter in zip(submodels, family.modelled, strict=True):
        assert parameter.link
        offset = np.average(own.offset, weights=design.response.cases)
        centre = family.submodel_centre(design, parameter, scales[0]) - float(offset)
        found.append(prior(own, parameter.link, centre, *(scales if own.is_category else [1.0])))
    return tuple(found)


def _fixed_scale(family: Family, given: Mapping[str, Any]) -> float:
    """Values can agree by chance more closely than a fixed error scale would have them."""
    for key, power in family.scale.keys.items() if family.scale else ():
        if key in given and given[key].is_fixed and given[key].values[0] > 0:
            return float(given[key].values[0] ** power)
    return 0.0


def _evident_spread(design: Design, family: Family, p: int) -> float:
    """The root mean square of the linear predictor's deviations that the data clearly show.

    A response bounds its own fitted values, but a link lets them spread without limit. Each
    principal direction of the maximum-likelihood fit counts for what it has beyond `_DOUBT`
    standard errors. Under separation those are huge, and it counts for nothing.
    """
    most = int(min(_SCORING_ROWS, _SCORING_WORK / max(p, 1) ** 2))
    sample = design.take(evenly(np.arange(len(design.x)), most))
    cases, x = sample.response.cases, sample.x[:, :p]
    if not 0 < p <= min(len(x), cases.sum() / 3):
        return 0.0
    root = np.sqrt(cases / cases.sum())[:, None]
    q = np.linalg.qr(root * (x - design.has_thresholds * np.average(x, 0, cases)))[0] / root
    theta = [np.full((1, 1), parameter.start) for parameter in family.parameters]
    start, w = family.centre(design) + sample.offset, np.zeros(p)
    for _ in range(_SCORING_STEPS):
        arguments: tuple[Any, ...] = sample.response, (start + q @ w)[None], *theta
        sizes, axes = np.linalg.eigh((q.T * family.information(*arguments)) @ q)
        sizes = np.maximum(sizes, 1e-10 * sizes.max() + 1e-100)
        step = axes @ (family.gradient(*arguments)[0] @ q @ axes / sizes)
        w += step / max(1, np.linalg.norm(step) / (1 + np.linalg.norm(w)))
        if (step @ axes) ** 2 @ sizes < 1e-4:
            return float(np.linalg.norm(np.maximum(np.abs(w @ axes) - _DOUBT / sizes**0.5, 0)))
    return 0.0
