"""Encode new rows as the fitted ones were."""

from dataclasses import dataclass, replace

import numpy as np

from naismith.data.columns import Columns
from naismith.data.design import LinearPredictor, Predictors, Response
from naismith.data.formula.expression import Scope
from naismith.data.formula.matrix import ModelMatrix
from naismith.data.formula.right_side import RightSide
from naismith.data.formula.tree import Node
from naismith.data.structures import Placement
from naismith.data.terms.base import Locator


@dataclass(frozen=True)
class FittedSide:
    """A right side, with what the fit's rows have settled about it."""

    written: RightSide
    matrix: ModelMatrix
    locators: list[Locator]  # one for each latent term


@dataclass(frozen=True)
class Encoder:
    """Transforms and levels frozen at fit time, so a row encodes alike alone or in a batch."""

    scope: Scope  # of the fit
    sides: list[FittedSide]  # the response's, and then each submodel's
    response: Response
    known: Node | None  # the trials, or the error sds

    @property
    def effect_columns(self) -> list[str]:
        """Those of the response's fixed terms and smooths."""
        side = self.sides[0]
        smooths = (term for term in side.written.latent if term.is_population)
        nodes = [variable.node for variable in side.matrix.variables]
        return self.scope.columns_in(*nodes, *(node for term in smooths for node in term.arguments))

    @property
    def columns(self) -> list[str]:
        """Those that new rows must have."""
        return self.scope.columns_in(*(node for s in self.sides for node, _ in s.written.readings))

    def encode(self, columns: Columns) -> Predictors:
        """Without `known`, it is NaN."""
        if columns is not self.scope.columns:
            columns = replace(columns, fitted=self.scope.columns)
        scope, count = self.scope.on(columns), len(columns.rows)
        names: list[str] = []
        placements: list[Placement] = []
        parts, predictors = [], []
        for side in self.sides:
            written = side.written
            own = LinearPredictor(
                written.parameter,
                range(len(names), len(names) + len(side.matrix.names)),
                range(len(placements), len(placements) + len(side.locators)),
                sum(map(scope.numbers, written.offsets), np.zeros(count)),
            )
            predictors.append(own)
            parts.append(side.matrix.encode(scope))
            names += [own.prefix + name for name in side.matrix.names]
            placements += [locate(scope) for locate in side.locators]
        known = np.full(count, np.nan)
        if self.known and all(map(columns.places, self.scope.columns_in(self.known))):
            known = scope.numbers(self.known)
        return Predictors(
            names=tuple(names),
            x=np.hstack(parts) if parts[1:] else parts[0],
            offset=predictors[0].offset,
            rows=columns.rows,
            response=self.response.unobserved(known),
            placements=tuple(placements),
            submodels=tuple(predictors[1:]),
        )
