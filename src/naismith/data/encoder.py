"""Encode new rows as the fitted ones were."""

from dataclasses import dataclass, replace

import numpy as np

from naismith.data.columns import Columns
from naismith.data.design import Predictors
from naismith.data.formula.expression import Scope
from naismith.data.formula.matrix import ModelMatrix
from naismith.data.formula.tree import Node
from naismith.data.terms import Locator


@dataclass(frozen=True)
class Encoder:
    """Transforms and levels frozen at fit time, so a row encodes alike alone or in a batch."""

    scope: Scope  # of the fit
    matrix: ModelMatrix
    offsets: list[Node]
    known: Node | None  # the trials, or the error sds
    locators: list[Locator]

    @property
    def effect_columns(self) -> list[str]:
        """Those of the fixed terms."""
        return self.scope.columns_in(*(variable.node for variable in self.matrix.variables))

    @property
    def columns(self) -> list[str]:
        """Those that new rows must have."""
        placed = (node for locator in self.locators for node in locator.arguments)
        others = self.scope.columns_in(*self.offsets, *placed)
        return list(dict.fromkeys(self.effect_columns + others))

    def encode(self, columns: Columns, with_terms: bool = True) -> Predictors:
        """Without latent terms, a row stands for the population. Without `known`, it is NaN."""
        if columns is not self.scope.columns:
            columns = replace(columns, fitted=self.scope.columns)
        scope, count = self.scope.on(columns), len(columns.rows)
        x = self.matrix.encode(scope)
        offset = sum(map(scope.numbers, self.offsets), np.zeros(count))
        known = np.full(count, np.nan)
        if self.known and all(map(columns.places, self.scope.columns_in(self.known))):
            known = scope.numbers(self.known)
        placed = [locator.locate(scope) for locator in self.locators if with_terms]
        codes = np.array([codes for codes, _ in placed], dtype=int).reshape(-1, count).T
        sites = next((found for _, found in placed if found is not None), np.empty((count, 0)))
        return Predictors(self.matrix.names, x, offset, columns.rows, known, codes, sites)
