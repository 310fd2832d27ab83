"""Average the expected response over the fitted rows, with some predictors set: g-computation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from naismith.analysis.effects.measure import Measure
from naismith.arrays import Array, blocks, spread_levels
from naismith.data.counterfactuals import Counterfactuals, Encoding, Setting
from naismith.data.design import Response
from naismith.data.structures import Placement
from naismith.threads import in_parallel


@dataclass(frozen=True)
class Nudge:
    """A number's value in each fitted row, moved a little each way."""

    name: str
    below: Array
    above: Array


class Averages:
    """Each result is outcomes by draws.

    Where there are more than `most_rows`, the draws meet only a sample. Up to `most_anchors` rows
    are then averaged at the posterior mean, which removes the sample's own error: a control
    variate. A response that is linear needs no sample, since its rows can be averaged first.
    """

    def __init__(
        self, kind: type["Rows"], measure: Measure, draws: Array, most_rows: int, most_anchors: int
    ) -> None:
        self.measure, self.draws = measure, draws
        self._sample = None
        if measure.is_linear or len(measure.weights) <= most_rows:
            self._main = kind(measure, draws, most_anchors)
            return
        centre = draws.mean(axis=0, keepdims=True)
        self._main = kind(measure, centre, most_anchors)
        self._sample = kind(measure, np.vstack([draws, centre]), most_rows)

    def mean(self, setting: Setting) -> Array:
        return self._anchored(lambda rows: rows.mean(setting), self.measure.has_ratios)

    def slope(self, nudge: Nudge, setting: Setting) -> Array:
        return self._anchored(lambda rows: rows.slope(nudge, setting), False)

    def _anchored(self, average: Callable[["Rows"], Array], is_positive: bool) -> Array:
        if self._sample is None:
            return average(self._main)
        anchor, sampled = average(self._main), average(self._sample)
        if is_positive and (sampled > 0).all() and (anchor > 0).all():
            return sampled[:, :-1] * (anchor / sampled[:, -1:])
        return sampled[:, :-1] + (anchor - sampled[:, -1:])


class Rows:
    """The fitted rows, or a sample of them, under some draws."""

    def __init__(self, measure: Measure, draws: Array, most: int) -> None:
        self.measure, self.model, self.draws = measure, measure.model, draws
        self.shares = measure.weights / measure.weights.sum()
        self.rows, self.weights = np.arange(len(self.shares)), self.shares
        self.is_sample = len(self.rows) > most
        if self.is_sample:
            self.rows, self.weights = self._sampled(most)
        self._sides = len(measure.encoder.sides)
        self._names: frozenset[str] | None = None

    def mean(self, setting: Setting) -> Array:
        self._prepare(frozenset(setting))
        encoding = self._counterfactuals.encode(setting)
        if self.measure.is_linear:
            return (self._rest + self._summed(encoding, self.weights))[:1]
        return self._total(self.weights, lambda part: self._values(encoding, part))

    def slope(self, nudge: Nudge, setting: Setting) -> Array:
        self._prepare(frozenset({nudge.name, *setting}))
        below, above = (
            self._counterfactuals.encode({**setting, nudge.name: moved})
            for moved in (nudge.below, nudge.above)
        )
        weights = self.weights / (nudge.above - nudge.below)[self.measure.places[self.rows]]
        if self.measure.is_linear:
            return self._summed(above, weights, less=below)[:1]
        return self._total(
            weights, lambda part: self._values(above, part) - self._values(below, part)
        )

    def _prepare(self, names: frozenset[str]) -> None:
        """Find the part of the linear predictors that those columns do not feed."""
        if names == self._names:
            return
        encoder, places = self.measure.encoder, self.measure.places
        self._counterfactuals = found = Counterfactuals(encoder, names, places[self.rows])
        self._names, self._fed = names, self._coefficients[..., found.columns]
        if self.measure.is_linear:
            self._rest = self._mean_rest(names)
            return
        self._rest = self._predictors - self._each(found.observed, slice(None))
        if self.is_sample:  # in each draw, it keeps the mean that it has over all the rows
            self._rest += (self._mean_rest(names) - self._rest @ self.weights)[..., None]

    def _mean_rest(self, names: frozenset[str]) -> Array:
        every = Counterfactuals(self.measure.encoder, names, self.measure.places)
        if every.feeds_only_columns:
            return self._mean_predictors - self._fed @ self._mean_x[every.columns]
        return self._mean_predictors - self._summed(every.observed, self.shares)

    def _values(self, encoding: Encoding, part: slice) -> Array:
        predictors = self._each(encoding, part)
        predictors += self._rest[..., part]
        return self.measure(self.draws, predictors, self._response.take(part))

    def _total(self, weights: Array, values: Callable[[slice], Array]) -> Array:
        parts = blocks(len(weights), 16 * len(self.draws))
        return np.sum(in_parallel(lambda part: values(part) @ weights[part], parts), axis=0)

    def _each(self, encoding: Encoding, part: slice) -> Array:
        """What it adds to some rows: linear predictors by draws by rows."""
        lines = encoding.lines[part]
        found = self._fed @ encoding.x[lines].T
        for k, offset in encoding.offsets.items():
            found[k :: self._sides] += offset[lines]
        for k, placed in self._placements(encoding).items():
            term, values, codes = self.model.terms[k], self._latent[k], placed.codes[part]
            loadings = term.loadings(
                replace(placed, codes=codes, covariates=placed.covariates[lines])
            )
            found[self.model.term_owners[k]] += term.effect(values, codes, loadings)
        return found

    def _summed(self, encoding: Encoding, weights: Array, less: Encoding | None = None) -> Array:
        """The weighted sum of `_each` over the rows: linear predictors by draws."""
        shares = np.bincount(encoding.lines, weights)
        x = encoding.x - less.x if less else encoding.x
        found = self._fed @ (shares @ x)
        for k, offset in encoding.offsets.items():
            found[k :: self._sides] += shares @ (offset - less.offsets[k] if less else offset)
        for k, placed in self._placements(encoding).items():
            loadings = self._loadings(k, encoding) - (self._loadings(k, less) if less else 0)
            found[self.model.term_owners[k]] += self._latent_sum(k, placed.codes, loadings, weights)
        return found

    def _placements(self, encoding: Encoding) -> dict[int, Placement]:
        """By the model's terms. Categories each have a copy of the formula's, as of its offset."""
        count, each = len(self.measure.encoded.placements), encoding.placements.items()
        return {j: placed for k, placed in each for j in range(k, len(self.model.terms), count)}

    def _loadings(self, k: int, encoding: Encoding) -> Array:
        """Of each row, found once for each line."""
        placed, codes = self._placements(encoding)[k], np.empty(len(encoding.x), int)
        codes[encoding.lines] = placed.codes
        return self.model.terms[k].loadings(replace(placed, codes=codes))[encoding.lines]

    def _latent_sum(self, k: int, codes: Array, loadings: Array, weights: Array) -> Array:
        levels = len(self.model.terms[k].structure.levels)
        sums = [np.bincount(codes, weights * column, levels) for column in loadings.T]
        return self._latent[k] @ np.column_stack(sums).ravel()

    def _sampled(self, count: int) -> tuple[Array, Array]:
        """In proportion to their weights, and evenly along the fitted linear predictor."""
        order = np.argsort(self.model.eta(self.draws.mean(axis=0, keepdims=True))[0])
        levels = (np.arange(count) + spread_levels(count)) / count
        places = np.cumsum(self.shares[order]).searchsorted(levels).clip(max=len(order) - 1)
        rows, times = np.unique(order[places], return_counts=True)
        return rows, times / count

    @cached_property
    def _coefficients(self) -> Array:
        """Linear predictors by draws by the encoder's columns."""
        count = len(self.measure.encoded.names)
        probes = self.measure.encoded.take(np.zeros(count + 1, int))
        probes = replace(probes, x=np.eye(count + 1, count))
        found = self.model.new_predictors(self.draws, probes)
        return found[..., :-1] - found[..., -1:]

    @cached_property
    def _mean_x(self) -> Array:
        return self.measure.weights_in_study @ self.measure.encoded.x / self.measure.weights.sum()

    @cached_property
    def _latent(self) -> list[Array]:
        return [values for _, values, _ in self.model.latent(self.draws)]

    @cached_property
    def _response(self) -> Response:
        return self.model.design.response.take(self.rows if self.is_sample else slice(None))

    @cached_property
    def _predictors(self) -> Array:
        return self.model.predictors(self.draws, self.rows if self.is_sample else slice(None))

    @cached_property
    def _mean_predictors(self) -> Array:
        """Over all the fitted rows: linear predictors by draws."""
        model, x = self.model, self.shares @ self.model.x
        found = np.array([self.draws[:, own] @ x[own] for own in model.owned])
        found += (model.offsets @ self.shares)[:, None]
        for k, placed in enumerate(model.design.placements):
            total = self._latent_sum(k, placed.codes, model.loadings[k], self.shares)
            found[model.term_owners[k]] += total
        return found
