"""Turn a formula and a table into a design."""

import re
from collections import Counter
from typing import Any

import formulaic
import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.data.design import Design, Effect, refuse_collinearity
from naismith.data.encoder import Encoder, known_values
from naismith.data.expressions import (
    LEVEL_FUNCTIONS,
    alias,
    columns_in,
    with_aliases,
    without_aliases,
)
from naismith.data.matrices import column_names, explained, matrix
from naismith.data.response import read_response, trials_expression
from naismith.data.terms import Term, groups_as_calls, is_latent
from naismith.errors import InputError

MAX_PREDICTORS = 2000
MAX_CELLS = 500_000_000
_LEVEL_CALL = re.compile(rf"\b(?:{'|'.join(LEVEL_FUNCTIONS)})\(\s*(\w+)\s*[,)]")


class Formula:
    def __init__(self, text: str, se: str | None = None, neighbors: str | None = None) -> None:
        self._aliased, self._neighbors = groups_as_calls(with_aliases(text)), neighbors
        if re.search(r"[~+]\s*\.\s*($|[-+])", self._aliased):
            raise InputError("write out the predictors in place of '.'")
        _refuse_idle_power(self._aliased)
        with explained():
            parsed = formulaic.Formula(self._aliased)
        left, right = getattr(parsed, "lhs", None), getattr(parsed, "rhs", None)
        simple = formulaic.SimpleFormula
        if not (isinstance(left, simple) and isinstance(right, simple) and len(left) == 1):
            raise InputError("a formula has one response, as in `y ~ x1 + x2`")
        if not columns_in(str(left)):
            raise InputError("the response names no column")
        if str(left) in map(str, right):
            raise InputError(f"{without_aliases(str(left))!r} is on both sides of the formula")
        self._left = left
        self._terms = [Term.parse(str(term)) for term in right if is_latent(term)]
        self._offsets = [term for term in right if re.search(r"\boffset\(", str(term))]
        self._right = [t for t in right if t not in self._offsets and not is_latent(t)]
        if any(
            len(term.factors) > 1 or not str(term).startswith("offset(") for term in self._offsets
        ):
            raise InputError("offset() must stand by itself, joined by +")
        for function in ("gp", "car"):
            if sum(term.function == function for term in self._terms) > 1:
                raise InputError(f"a formula may have only one {function}() term")
        if se and trials_expression(left):
            raise InputError("`se` is for continuous responses, not for prop()")
        self._known = alias(se) if se else trials_expression(left)
        self.has_offset = bool(self._offsets)
        self.response_columns = columns_in(str(left))
        self.predictor_columns = columns_in(str(right))
        self.effect_columns = columns_in(" ".join(map(str, self._right)))

    @property
    def columns(self) -> list[str]:
        used = self.response_columns + self.predictor_columns + columns_in(self._known or "")
        return list(dict.fromkeys(used))

    @property
    def level_columns(self) -> list[str]:
        """The columns that the formula explicitly treats as levels."""
        grouping = [name for term in self._terms for name in term.level_columns]
        return self._factor_columns + [name for name in grouping if name not in self.effect_columns]

    def build(self, table: pd.DataFrame, labels: Array) -> tuple[Design, Encoder]:
        levels = self._levels(table)
        aliased = table[self.columns].rename(columns=alias)
        x, spec = matrix(formulaic.Formula(self._right), aliased)
        for name in columns_in(" ".join(map(str, self._offsets))):
            if not pd.api.types.is_numeric_dtype(table[name]):
                raise InputError(f"offset() needs numbers, but column {name!r} holds levels")
        offsets, offset_spec = matrix(formulaic.Formula(self._offsets), aliased)
        y, response = read_response(self._left, aliased)
        built = [term.build(aliased, self._neighbors) for term in self._terms]
        design = Design(
            names=column_names(spec),
            x=x,
            offset=offsets.sum(axis=1),
            rows=table.index.to_numpy(),
            known=known_values(self._known or "1", aliased),
            codes=np.array([codes for _, codes, _ in built], dtype=int).reshape(-1, len(y)).T,
            sites=np.empty((len(y), 0)),
            y=np.ascontiguousarray(y),
            labels=labels,
            response=response,
            effects=_effects(
                spec, [*self._right, *self._offsets, *(t.arguments for t in self._terms)]
            ),
            structures=tuple(structure for structure, _, _ in built),
        )
        refuse_collinearity(design)
        locators = [locate for _, _, locate in built]
        columns = self.predictor_columns, [*levels, *self.level_columns]
        return design, Encoder(spec, offset_spec, levels, self._known, locators, *columns)

    @property
    def _factor_columns(self) -> list[str]:
        return columns_in(" ".join(_LEVEL_CALL.findall(self._aliased)))

    def _levels(self, table: pd.DataFrame) -> dict[str, pd.Series]:
        """Each factor's levels, checked before a dense matrix is built from them."""
        levels = {}
        for name in self.effect_columns:
            if name in self._factor_columns or not pd.api.types.is_numeric_dtype(table[name]):
                levels[name] = table[name].drop_duplicates()
                if len(levels[name]) > max(10, 0.9 * len(table)):
                    raise InputError(
                        f"column {name!r} has {len(levels[name]):,} different values in "
                        f"{len(table):,} rows, like an ID or a date; it cannot be a factor. "
                        f"If it names groups, write (1 | {name})"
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


def _refuse_idle_power(aliased: str) -> None:
    """Outside a function, x^2 crosses x with itself, which is just x."""
    for found in re.finditer(r"(\w+)\s*\*\*\s*\d+", aliased.partition("~")[2]):
        before = found.string[: found.start()]
        if before.count("(") == before.count(")") and "{" not in before:
            power = without_aliases(found[0])
            raise InputError(f"{power} would fit no curve; write I({power})")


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
