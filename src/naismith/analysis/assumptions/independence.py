"""Do the residuals cluster by a column that the model leaves out?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from naismith.analysis.assumptions.base import Assumption, Remedy, Trial
from naismith.analysis.assumptions.censoring import is_flag
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.assumptions.hypotheses import (
    FTest,
    added_columns,
    added_levels,
    by_level,
    spline,
)
from naismith.analysis.assumptions.residuals import Residuals
from naismith.arrays import Array, is_constant_within
from naismith.data.formula.amend import ONE, varying
from naismith.data.formula.tree import Call, Name
from naismith.data.unused import Candidate

FEW_LEVELS = 4  # too few to estimate an sd between them
_IDENTIFIER = (
    r"(\w*[^aeiou])?id|subj\w*|patient|participant|person|cluster|site|cent(re|er)|school|class"
    r"|block|batch|plot|pair|family|litter|herd|animal|worker|rater|firm|group|year|code"
)
_LEAST_REPEATS = 0.2  # of the rows, the share whose level has come before
_MOST_GAPS, _CLEAR_TREND = 0.2, 0.001
_VARIANCE_RATIO, _CORRELATION = 1.25, 0.05  # the least that matter


def _groupings(examined: Examined) -> list[Candidate]:
    """The unused columns that could name groups. Of two that name the same, one is kept."""
    found: dict[bytes, Candidate] = {}
    spare = [own for own in examined.unused if not is_flag(examined, own)]
    for column in sorted(spare, key=_is_measurement_like):
        has_repeats = column.codes.max() < (1 - _LEAST_REPEATS) * len(column.codes)
        is_filled = np.isnan(column.values).mean() < _MOST_GAPS
        if (
            has_repeats
            and is_filled
            and column.is_whole
            and not _restates(column, examined.response.values)
        ):
            found.setdefault(column.codes.tobytes(), column)
    return list(found.values())


def _is_measurement_like(column: Candidate) -> bool:
    """Whole numbers name groups if they are called so, or if each one's rows come together."""
    if column.kind != "number" or column.distinct <= FEW_LEVELS or column.is_called(_IDENTIFIER):
        return False
    n = len(column.codes)
    by_chance, most = np.sum(np.bincount(column.codes) ** 2) / n - 1, n - column.distinct
    return bool(np.sum(np.diff(column.codes) == 0) - by_chance < 0.75 * (most - by_chance))


def _restates(column: Candidate, y: Array) -> bool:
    """Whether it is the response cut into bands, or a finer record of it such as a grade."""
    ends = pd.Series(y).groupby(column.values).agg(["min", "max"]).sort_values(["min", "max"])
    low, high = ends.to_numpy().T
    is_banded = bool((high[:-1] <= low[1:]).all())
    return is_banded and (column.distinct <= 10 or not column.is_called(_IDENTIFIER))


def _trials(examined: Examined, everything: Residuals) -> Iterator[Trial]:
    for column in _groupings(examined):
        residuals = everything.where_varying(column.values)
        if column.has_gaps:
            residuals = residuals.take(~np.isnan(column.values[residuals.rows]))
        if not residuals:
            continue
        codes = column.codes[residuals.rows]
        if any(is_constant_within(own, codes) and is_constant_within(codes, own)
               for own, _ in residuals.levels):  # fmt: skip
            continue
        if _is_measurement_like(column):  # a trend makes it a missing predictor, not a grouping
            trend = spline(column.values[residuals.rows], 3)
            if added_columns(residuals, trend).p_value < _CLEAR_TREND:
                continue
            residuals = replace(residuals, bends=np.hstack([residuals.bends, trend]))
        levels = by_level(codes, residuals.weights)
        if not (test := added_levels(residuals, levels)).is_possible:
            continue
        correlation, ratios = _harm(residuals, levels, test)
        is_few = column.distinct <= FEW_LEVELS
        matters = np.abs(np.log(ratios)).max() > np.log(_VARIANCE_RATIO) and correlation > 0.01
        yield Trial(
            column.name,
            matters or (correlation > _CORRELATION and not is_few),
            test.p_value,
            _sentence(column, correlation),
            _remedy(examined, column),
            partial(_allowing, everything, column),
        )


def _harm(residuals: Residuals, levels: sparse.csr_array, test: FTest) -> tuple[float, Array]:
    """The correlation within a level, and each slope's true variance over that claimed for it.

    The last ratio is what allowing for the levels would gain for a slope within them.
    The variance between levels is by Henderson's third method; the ratio is Moulton's (1986).
    """
    exposure = levels.power(2).sum() - np.sum((levels @ residuals.basis) ** 2)
    between = max(0, test.ratio - 1) * test.freedom / exposure
    total = 1 + between * exposure / residuals.freedom
    is_slope = np.ptp(residuals.x, axis=0) > 0
    x = residuals.x[:, is_slope] - residuals.x[:, is_slope].mean(axis=0)
    x = np.column_stack([np.ones(len(x)), x / np.linalg.norm(x, axis=0)])
    x *= residuals.weights[:, None]
    inverse = np.linalg.pinv(x.T @ x, hermitian=True)[:, int(is_slope.any()) :]
    shared = np.sum((levels @ x @ inverse) ** 2, axis=0) / inverse.diagonal(-int(is_slope.any()))
    return 1 - 1 / total, np.append(1 + between * shared, 1) / total


def _sentence(column: Candidate, correlation: float) -> str:
    if column.distinct <= FEW_LEVELS:
        return f"The residuals differ between the levels of {column.name}, which is left out."
    return (
        f"Rows with the same {column.name} are alike: "
        f"their residuals have a correlation of about {correlation:.2f}."
    )


def _remedy(examined: Examined, column: Candidate) -> Remedy:
    name = Name(column.name)
    # As a factor, it would be collinear with a predictor that it determines.
    is_nested = any(is_constant_within(own.values, column.codes) for own in examined.predictors)
    if column.distinct > FEW_LEVELS or is_nested:
        return Remedy(str(examined.draft.plus(varying(ONE, name))))
    is_factor = column.kind in ("levels", "boolean")
    return Remedy(str(examined.draft.plus(name if is_factor else Call("C", (name,)))))


def _allowing(everything: Residuals, column: Candidate) -> Residuals:
    own = everything.where_varying(column.values)
    codes = column.codes[own.rows]
    rest = own.without(codes, own.weights)
    if own is not everything:
        levels = tuple((c, rest if found is own else found) for c, found in everything.levels)
        return replace(everything, levels=levels)
    sizes = np.fmax(np.bincount(codes, own.weights**2), 1e-300)
    return rest.with_groups(codes, np.bincount(codes, own.weights * own.values) / sizes)


INDEPENDENCE = Assumption(
    "independence",
    _trials,
    "No clustering by {} was found that would matter.",
    "No column that the model leaves out puts the rows in groups.",
)
