"""Do the residuals bend along a predictor?"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from naismith.analysis.assumptions.base import Assumption, Remedy, Trial
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.assumptions.hypotheses import added_columns, spline
from naismith.analysis.assumptions.residuals import Residuals
from naismith.arrays import Array
from naismith.data.formula.amend import is_only_of
from naismith.data.formula.factors import LEVEL_FUNCTIONS
from naismith.data.formula.tree import Call, Name, Node
from naismith.data.unused import Candidate

_FEW_CODES = 7
_SPLINES = ("s", "bs", "ns", "cr", "cs", "cc", "gp")
_RESCALINGS = ("log", "log2", "log10", "log1p", "sqrt")
_NOMINAL = (
    r"race|ethnic\w*|region|country|species|occupation|religion|marital|colou?r|variety|brand|diet"
    r"|site|cent(re|er)|type"
)
_MOST_NOMINAL = 12
_FREEDOMS = (2, 6)  # of the curves tried: one bend, and several
_SHARE = 0.005  # of the residuals' variance, the least that matters


def _trials(examined: Examined, everything: Residuals) -> Iterator[Trial]:
    free = examined.passed_to(*_SPLINES, *LEVEL_FUNCTIONS)
    for column in examined.predictors:
        if not column.is_numeric or column.distinct < 3 or column.name in free:
            continue
        if _is_nominal(column):  # no test is needed to know that their order means nothing
            sentence = f"{column.name} looks like codes for categories, but is fitted as a number."
            yield Trial(column.name, True, None, sentence, _as_factor(examined, column))
            continue
        residuals = everything.where_varying(column.values)
        residuals = everything.straight if residuals is everything else residuals
        axis, values = _axis(examined, column)
        freedoms = [column.distinct - 1] if column.distinct <= _FEW_CODES else _FREEDOMS
        curves = [spline(values[residuals.rows], freedom) for freedom in freedoms]
        tests = [added_columns(residuals, curve) for curve in curves]
        if not (tests := [test for test in tests if test.is_possible]):
            continue
        best = min(tests, key=lambda test: test.p_value)
        if column.distinct <= _FEW_CODES:
            sentence = (
                f"The {column.distinct} values of {column.name} do not follow the fitted trend."
            )
            remedy = _as_factor(examined, column)
        else:
            sentence, is_own = f"The residuals bend along {column.name}.", _terms_of(column)
            remedy = Remedy(str(examined.draft.replacing(is_own, Call("s", (axis,)))))
        yield Trial(
            column.name,
            max(test.share for test in tests) > _SHARE,
            best.p_value * len(tests),
            sentence,
            remedy,
            partial(_allowing, everything, values),
        )


def _axis(examined: Examined, column: Candidate) -> tuple[Node, Array]:
    """The scale on which the model takes it: the column, or its logarithm or root."""
    design, fixed = examined.model.design, examined.frame.sides[0].terms.fixed
    match [node for node, *others in fixed if not others and is_only_of(node, column.name)]:
        case [Call() as call] if call.name in _RESCALINGS:
            return call, design.x[examined.rows, examined.coefficients[str(call)]]
    return Name(column.name), column.values


def _is_nominal(column: Candidate) -> bool:
    """Consecutive whole numbers from 0 or 1, under the name of something that has no order."""
    is_coded = column.values.min() in (0, 1) and np.ptp(column.values) == column.distinct - 1
    is_few = column.is_whole and column.distinct <= _MOST_NOMINAL
    return bool(is_coded and is_few and re.fullmatch(_NOMINAL, column.name.lower()))


def _terms_of(column: Candidate) -> Callable[[Node], bool]:
    return partial(is_only_of, column=column.name)


def _as_factor(examined: Examined, column: Candidate) -> Remedy:
    draft, axis = examined.draft, _axis(examined, column)[0]
    factor = Call("C", (Name(column.name),))
    is_crossed = any(len(term) > 1 and axis in term for term in examined.frame.sides[0].terms.fixed)
    if any(map(_terms_of(column), draft.terms)) and not is_crossed:
        return Remedy(str(draft.replacing(_terms_of(column), factor)))
    return Remedy(str(draft.substituting(axis, factor)))


def _allowing(residuals: Residuals, values: Array) -> Residuals:
    curve = spline(values[residuals.rows], max(_FREEDOMS))
    return replace(residuals, x=np.hstack([residuals.x, curve]))


LINEARITY = Assumption(
    "linearity",
    _trials,
    "No bend along {} was found that would matter.",
    "No predictor is a number with three values or more, or each already has a curve.",
)
