"""A collapsed Gibbs sampler for crossed groups (Papaspiliopoulos, Roberts and Zanella 2020).

Crossed groups fill a Cholesky factor in. But given the other groupings, the levels of one are
independent, so its sd and the coefficients can be drawn with its effects integrated out. An
iteration then costs one pass over the rows for each grouping.
"""

from dataclasses import dataclass

import numpy as np

from naismith.approximation.basis import Basis
from naismith.arrays import Array
from naismith.model.model import Model
from naismith.model.terms.groups import GroupEffects
from naismith.samplers.base import Thinning
from naismith.samplers.crossed_conditionals import Layout, iterate
from naismith.samplers.field.starts import starting_states


def is_crossed(model: Model) -> bool:
    """Whether Normal errors meet several groupings, each with one effect for a level."""
    are_simple = (isinstance(term, GroupEffects) and term.width == 1 for term in model.terms)
    return len(model.terms) > 1 and all(are_simple) and model.is_gaussian


@dataclass
class Position:
    point: Array  # a coordinate for each hyperparameter, fixed or not
    effects: Array
    residuals: Array  # the response less the effects, but not the coefficients' part
    kept: Array


class Crossed(Thinning):
    method = "collapsed_gibbs"
    default_warmup = 200
    most_draws_for_each = 50
    needs_start = False

    def __init__(self, model: Model, basis: Basis, most_kept: int = 0) -> None:
        self.model, self.basis, self.most_kept = model, basis, most_kept
        self.size = model.width
        self.origin, known = basis.conditional(model.spread)[0], model.design.known
        x = model.x @ basis.transform / known[:, None]
        self._y = (model.design.y - model.offset) / known - x @ self.origin
        starts = np.cumsum([0, *(term.size for term in model.terms)])
        codes = np.array([own.codes for own in model.design.placements]) + starts[:-1, None]
        loadings = np.array([own[:, 0] / known for own in model.loadings])

        def by_level(values: Array) -> Array:
            return np.bincount(codes.ravel(), (loadings * values).ravel(), starts[-1])

        keys = np.repeat(np.arange(len(codes)), np.diff(starts)) + 1j * by_level(loadings)
        keys, classes, counts = np.unique(keys, return_inverse=True, return_counts=True)
        cross = np.array([by_level(column) for column in x.T]).reshape(-1, starts[-1]).T
        self._layout = Layout(
            *(starts, codes.astype(np.uint32), loadings, classes),
            *(np.searchsorted(keys.real, np.arange(len(starts))), keys.imag.copy(), counts),
            *(cross.copy(), x.T @ x, self._y @ x),
            *(basis.prior**2, basis.prior**2 * (basis.centre - self.origin)),
            model.table[len(model.coefficients) :],
        )

    def position_at(self, hyper: Array, effects: Array) -> Position:
        own = self._layout
        with np.errstate(all="ignore"):
            each = zip(self.model.hyperparameters, hyper, strict=True)
            point = np.array([p.coordinate(p.value(state)) for p, state in each])
        residuals = self._y - (own.loadings * effects[own.codes]).sum(axis=0)
        return Position(point, effects.copy(), residuals, np.empty((0, self.model.width)))

    def start(self, point: Array, warmup: int, rng: np.random.Generator) -> Position:
        """From scattered scales of its own: a search for the mode would need the factor."""
        position = self.position_at(
            starting_states(self.model)[0], np.zeros(len(self._layout.cross))
        )
        position.point += rng.standard_normal(len(position.point))
        self.draw(position, np.empty((warmup, len(self.model.parameters))), rng)
        position.kept = position.kept[:0]
        return position

    def advance(
        self, position: Position, is_kept: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        draws, p = np.empty((len(is_kept), self.size)), len(self.origin)
        iterate(self._layout, position.point, position.effects, position.residuals, draws, rng)
        draws[:, :p] = (draws[:, :p] + self.origin) @ self.basis.transform.T
        return draws[:, : len(self.model.parameters)], draws[is_kept]
