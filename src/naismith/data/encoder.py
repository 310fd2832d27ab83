"""Encode new rows as the fitted ones were."""

from dataclasses import dataclass

import formulaic
import numpy as np
import pandas as pd

from naismith.data.columns import folded, level_name
from naismith.data.design import Predictors
from naismith.data.expressions import alias, columns_in, without_aliases
from naismith.data.matrices import column_names, matrix, numbers
from naismith.data.terms import Locator
from naismith.errors import InputError, listed, rows_listed


@dataclass(frozen=True)
class Encoder:
    """Transforms and levels frozen at fit time, so a row encodes alike alone or in a batch."""

    spec: formulaic.ModelSpec
    offset_spec: formulaic.ModelSpec
    levels: dict[str, pd.Series]  # of the factors among the predictors
    known: str | None  # the aliased expression of the trials or the error sds
    locators: list[Locator]
    columns: list[str]  # that new rows must have
    level_columns: list[str]

    @property
    def known_columns(self) -> list[str]:
        return columns_in(self.known or "")

    def encode(self, table: pd.DataFrame, with_terms: bool = True) -> Predictors:
        """Without latent terms, a row stands for the population. Without `known`, it is NaN."""
        columns = {alias(name): self._as_fitted(table[name]) for name in table}
        aliased = pd.DataFrame(columns, index=table.index)
        x, _ = matrix(self.spec, aliased)
        offsets, _ = matrix(self.offset_spec, aliased)
        known = np.full(len(table), np.nan)
        if self.known and set(self.known_columns) <= set(table):
            known = known_values(self.known, aliased)
        placed = [locate(aliased) for locate in self.locators if with_terms]
        codes = np.array([codes for codes, _ in placed], dtype=int).reshape(-1, len(table)).T
        sites = next((found for _, found in placed if found is not None), np.empty((len(table), 0)))
        rows = table.index.to_numpy()
        return Predictors(
            column_names(self.spec), x, offsets.sum(axis=1), rows, known, codes, sites
        )

    def _as_fitted(self, column: pd.Series) -> pd.Series:
        """The column in the type that it had in the fit, where the code 3 may have been '3'."""
        name = str(column.name)
        if name not in self.levels:
            if name not in self.level_columns and not pd.api.types.is_numeric_dtype(column):
                raise InputError(f"column {name!r} held numbers in the fit, but holds text here")
            return column
        fitted = self.levels[name]
        known, given = (values.astype(object).map(level_name) for values in (fitted, column))
        if f"lower({name})" in without_aliases(str(self.spec.formula)):
            known, given = known.map(folded), given.map(folded)
        places = given.map({level: place for place, level in enumerate(known)})
        if len(unseen := given[places.isna()]):
            raise InputError(
                f"column {name!r} has the level {unseen.iloc[0]!r} "
                f"({rows_listed(unseen.index[unseen == unseen.iloc[0]])}), which the fit never "
                f"saw; it knows {listed(map(repr, sorted(set(known))), 10)}"
            )
        return fitted.iloc[places.astype(int)].set_axis(column.index)


def known_values(expression: str, aliased: pd.DataFrame) -> np.ndarray:
    """`prop(k, 10)` gives its trials as a constant."""
    if expression.isdigit():
        return np.full(len(aliased), float(expression))
    return numbers(expression, aliased)[0]
