"""Made-up rows that show each predictor's effect with the others held still."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from naismith.data.cells import Spelling
from naismith.data.columns import Columns
from naismith.data.design import Predictors, Sweep
from naismith.data.encoder import Encoder
from naismith.data.levels import level_name
from naismith.data.values import Numbers
from naismith.errors import InputError

MOST_COLUMNS, MOST_LEVELS, _STEPS = 6, 12, 41


def sweeps(frame: pd.DataFrame, encoder: Encoder) -> list[Sweep]:
    """The other predictors stand at their median, or at their commonest level."""
    swept, scope = encoder.effect_columns, encoder.scope
    kinds = {name: own.kind if isinstance(own, Numbers) else "" for name, own in scope.read.items()}
    # A column that one term takes as numbers and another as levels has only its own values.
    stepped = {name for name, kind in kinds.items() if kind not in ("number", "date")} | {
        name
        for side in encoder.sides
        for variable in side.matrix.variables
        if len(variable.labels) > 2 and variable.contrasts
        for name in scope.columns_in(variable.node)
        if frame[name].nunique() == len(variable.labels)
    }
    typical = {
        name: frame[name].mode()[0] if name in stepped else frame[name].median()
        for name in encoder.population_columns
        if frame[name].notna().any()
    }

    def encoded(name: str, values: Any) -> Predictors:
        rows = pd.DataFrame(typical | {name: values})
        for dated in (own for own in rows if kinds[str(own)] == "date"):
            rows[dated] = pd.to_datetime(rows[dated] * 86_400_000 // 1, unit="ms")
        return encoder.encode(Columns(rows, Spelling(missing=[])), as_population=True)

    def can_predict(name: str, level: Any) -> bool:
        with suppress(InputError):
            return bool(encoded(name, [level]))
        return False

    found, has_empty_cells = [], any(side.matrix.empty_cells for side in encoder.sides)
    for name in swept[:MOST_COLUMNS]:
        if name in stepped:
            levels = frame[name].value_counts()[:MOST_LEVELS].sort_index().index
            values: Any = [
                level for level in levels if not has_empty_cells or can_predict(name, level)
            ]
            shown = np.array([*map(level_name, values)], object)
        else:
            values = shown = np.linspace(frame[name].min(), frame[name].max(), _STEPS)
        with suppress(InputError):  # a transform can be undefined between the observed values
            found += [Sweep(name, shown, encoded(name, values))] if len(values) else []
    return found
