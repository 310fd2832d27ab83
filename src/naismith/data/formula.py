"""Turn a formula and a table into a design, and encode new rows in the same way."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import formulaic
import numpy as np
import pandas as pd
from formulaic.errors import DataMismatchWarning, FormulaicError

from naismith.arrays import Array
from naismith.data.columns import level_name
from naismith.data.design import Design, Effect, Predictors, Response, refuse_collinearity
from naismith.data.expressions import (
    FUNCTIONS,
    LEVEL_FUNCTIONS,
    alias,
    columns_in,
    with_aliases,
    without_aliases,
)
from naismith.errors import InputError, listed, rows_listed

MAX_PREDICTORS = 2000
MAX_CELLS = 500_000_000
_LEVEL_CALL = re.compile(rf"\b(?:{'|'.join(LEVEL_FUNCTIONS)})\(\s*(\w+)\s*[,)]")


class Formula:
    def __init__(self, text: str) -> None:
        self.text = text
        self._aliased = with_aliases(text)
        if re.search(r"\(\s*[^()]*\|", self._aliased) and not re.search(r"\bI\(", self._aliased):
            raise InputError("group terms such as (1 | g) are not supported")
        if re.search(r"[~+]\s*\.\s*($|[-+])", self._aliased):
            raise InputError("write out the predictors in place of '.'")
        with _explained():
            parsed = formulaic.Formula(self._aliased)
        left, right = getattr(parsed, "lhs", None), getattr(parsed, "rhs", None)
        sides = (
            isinstance(left, formulaic.SimpleFormula),
            isinstance(right, formulaic.SimpleFormula),
        )
        if left is None or right is None or not all(sides) or len(left) != 1:
            raise InputError("a formula has one response, as in `y ~ x1 + x2`")
        self._left = left
        self._offsets = [term for term in right if str(term).startswith("offset(")]
        self._right = [term for term in right if term not in self._offsets]
        self.response_columns = columns_in(str(left))
        self.predictor_columns = columns_in(str(right))
        self.effect_columns = columns_in(" ".join(map(str, self._right)))
        if not self.response_columns:
            raise InputError("the response names no column")
        if str(left) in map(str, right):
            raise InputError(f"{without_aliases(str(left))!r} is on both sides of the formula")

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.response_columns + self.predictor_columns))

    @property
    def level_columns(self) -> list[str]:
        """The columns that the formula explicitly treats as levels."""
        return columns_in(" ".join(_LEVEL_CALL.findall(self._aliased)))

    def build(self, table: pd.DataFrame, labels: Array) -> tuple[Design, "Encoder"]:
        levels = self._levels(table)
        aliased = table[self.columns].rename(columns=alias)
        x, spec = _matrix(formulaic.Formula(self._right), aliased)
        offsets, offset_spec = _matrix(formulaic.Formula(self._offsets), aliased)
        y, response = self._response(aliased)
        rows = table.index.to_numpy()
        effects = _effects(spec, self._right + self._offsets)
        design = Design(_names(spec), x, offsets.sum(axis=1), rows, y, labels, response, effects)
        refuse_collinearity(design)
        return design, Encoder(self, spec, offset_spec, levels)

    def _levels(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """Each factor's levels, checked before a dense matrix is built from them."""
        levels = {}
        for name in self.predictor_columns:
            if name in self.level_columns or not pd.api.types.is_numeric_dtype(table[name]):
                levels[name] = table[name].drop_duplicates()
                if len(levels[name]) > max(10, 0.9 * len(table)):
                    raise InputError(
                        f"column {name!r} has {len(levels[name]):,} different values in "
                        f"{len(table):,} rows, like an ID or a date; it cannot be a factor"
                    )
                if len(levels[name]) == 1:
                    raise InputError(f"column {name!r} has only one level; remove it")
        counts = {name: len(found) - 1 for name, found in levels.items()}
        width = sum(
            np.prod([counts.get(name, 1) for name in columns_in(str(term))], dtype=float)
            for term in self._right
        )
        if width > MAX_PREDICTORS or width * len(table) > MAX_CELLS:
            raise InputError(
                f"the formula makes about {width:,.0f} predictors on {len(table):,} rows; "
                f"the limits are {MAX_PREDICTORS:,} predictors and {MAX_CELLS:,} cells"
            )
        return levels

    def _response(self, aliased: pd.DataFrame) -> tuple[Array, Response]:
        name = without_aliases(str(self._left))
        values, spec = _matrix(self._left, aliased)
        if values.shape[1] != 1 or _names(spec) != (name,):
            raise InputError(f"the response {name!r} must be one column of numbers")
        log_jacobian = None
        if self.response_columns == [name]:
            log_jacobian = np.zeros(len(values))
        elif len(self.response_columns) == 1:
            log_jacobian = _log_jacobian(spec, aliased[alias(self.response_columns[0])])
        return values[:, 0], Response(name, tuple(self.response_columns), log_jacobian)


@dataclass(frozen=True)
class Encoder:
    """Transforms and levels frozen at fit time, so a row encodes alike alone or in a batch."""

    formula: Formula
    spec: formulaic.ModelSpec
    offset_spec: formulaic.ModelSpec
    levels: dict[str, pd.Series]

    def encode(self, table: pd.DataFrame) -> Predictors:
        columns = {alias(name): self._as_fitted(table[name]) for name in table}
        aliased = pd.DataFrame(columns, index=table.index)
        x, _ = _matrix(self.spec, aliased)
        offsets, _ = _matrix(self.offset_spec, aliased)
        return Predictors(_names(self.spec), x, offsets.sum(axis=1), table.index.to_numpy())

    def _as_fitted(self, column: pd.Series) -> pd.Series:
        """The column in the type that it had in the fit, where the code 3 may have been '3'."""
        name = str(column.name)
        if name not in self.levels:
            if not pd.api.types.is_numeric_dtype(column):
                raise InputError(f"column {name!r} held numbers in the fit, but holds text here")
            return column
        fitted = self.levels[name]
        known, given = (values.astype(object).map(level_name) for values in (fitted, column))
        if f"lower({name})" in without_aliases(str(self.spec.formula)):
            known, given = known.str.lower(), given.str.lower()
        places = given.map({level: place for place, level in enumerate(known)})
        if len(unseen := given[places.isna()]):
            raise InputError(
                f"column {name!r} has the level {unseen.iloc[0]!r} "
                f"({rows_listed(unseen.index[unseen == unseen.iloc[0]])}), which the fit never "
                f"saw; it knows {listed(map(repr, sorted(set(known))), 10)}"
            )
        return fitted.iloc[places.astype(int)].set_axis(column.index)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        with (
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="error", category=DataMismatchWarning),
        ):
            yield
    except (FormulaicError, DataMismatchWarning, SyntaxError, ValueError, TypeError) as error:
        cause = without_aliases(str(error)).strip().splitlines()[0]
        raise InputError(f"the formula cannot be evaluated: {cause}") from None


def _matrix(terms: Any, aliased: pd.DataFrame) -> tuple[Array, formulaic.ModelSpec]:
    with _explained():
        matrix = terms.get_model_matrix(
            aliased.reset_index(drop=True), context=FUNCTIONS, output="numpy", na_action="ignore"
        )
        values = np.ascontiguousarray(matrix, dtype=float)
    finite = np.isfinite(values)
    if not finite.all():
        column = int(np.argmin(finite.all(axis=0)))
        raise InputError(
            f"{_names(matrix.model_spec)[column]!r} is infinite or undefined in "
            f"{rows_listed(aliased.index[~finite[:, column]])}"
        )
    return values, matrix.model_spec


def _names(spec: formulaic.ModelSpec) -> tuple[str, ...]:
    return tuple(without_aliases(name) for name in spec.column_names)


def _effects(spec: formulaic.ModelSpec, terms: list[Any]) -> tuple[Effect, ...]:
    uses = Counter(column for term in terms for column in columns_in(str(term)))
    effects = []
    for term, places in spec.term_indices.items():
        columns = columns_in(str(term))
        is_alone = len(columns) == 1 and uses[columns[0]] == 1
        state = spec.encoder_state.get(str(term), (None, {}))[1]
        levels = [str(level) for level in state.get("categories", [])]
        names = [spec.column_names[place] for place in places]
        baselines = [level for level in levels if f"{term}[T.{level}]" not in names]
        if is_alone and len(baselines) == 1:
            effects += [
                Effect(columns[0], level, *baselines) for level in levels if level not in baselines
            ]
        elif is_alone and names == [alias(columns[0])]:
            effects.append(Effect(columns[0]))
        else:
            effects += [Effect()] * len(names)
    return tuple(effects)


def _log_jacobian(spec: formulaic.ModelSpec, column: pd.Series) -> Array | None:
    if not pd.api.types.is_float_dtype(column):
        return None
    step = 1e-6 * column.abs().where(column != 0, column.abs().mean())
    try:
        above, below = (_matrix(spec, (column + way * step).to_frame())[0][:, 0] for way in (1, -1))
    except InputError:
        return None
    slope = (above - below) / (2 * step.to_numpy())
    return np.log(np.abs(slope)) if (slope > 0).all() or (slope < 0).all() else None
