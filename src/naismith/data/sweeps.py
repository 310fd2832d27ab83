"""Made-up rows that show each predictor's effect with the others held still."""

from contextlib import suppress

import numpy as np
import pandas as pd

from naismith.data.columns import level_name
from naismith.data.design import Sweep
from naismith.data.encoder import Encoder
from naismith.data.expressions import columns_in
from naismith.errors import InputError

MOST_COLUMNS, MOST_LEVELS, _STEPS = 6, 12, 41


def sweeps(frame: pd.DataFrame, encoder: Encoder) -> list[Sweep]:
    """The other predictors stand at their median, or at their commonest level."""
    swept = columns_in(str(encoder.spec.formula))
    names = swept + columns_in(str(encoder.offset_spec.formula))
    typical = {
        name: frame[name].mode()[0] if name in encoder.levels else frame[name].median()
        for name in names
    }
    found = []
    for name in swept[:MOST_COLUMNS]:
        if name in encoder.levels:
            values = frame[name].value_counts()[:MOST_LEVELS].sort_index().index.to_numpy()
        else:
            values = np.linspace(float(frame[name].min()), float(frame[name].max()), _STEPS)
        shown = np.array([*map(level_name, values)], object) if name in encoder.levels else values
        with suppress(InputError):  # a transform can be undefined between the observed values
            rows = encoder.encode(pd.DataFrame(typical | {name: values}), with_terms=False)
            found.append(Sweep(name, shown, rows))
    return found
