"""The families for a study that names none. They never predict what the response cannot be."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import stats

from naismith.data.design import Design, Moments
from naismith.data.response import Response
from naismith.data.structures import Series, Sites

_LONGEST_SCALE, _CASES_EACH = 10, 3
_SMALL_COUNT = 20
_MEASUREMENT = "normal", "student_t"
# The families that a formula or a prior asks for, by naming one of their parameters.
_BY_PARAMETER = {
    **dict.fromkeys(("sigma", "sigma2", "omega"), (*_MEASUREMENT, "lognormal")),
    "nu": ("student_t",),
    "dispersion": ("negative_binomial", "zero_inflated_negative_binomial"),
    "shape": ("weibull", "gamma", "hurdle_gamma"),
    "precision": ("beta", "beta_binomial"),
}


@dataclass(frozen=True)
class Choice:
    families: tuple[str, ...]
    reason: str  # completes "because ..."


def default_families(design: Design, priors: Collection[str] = ()) -> Choice:
    """The first choice that has each parameter which a submodel or a key of `priors` names."""
    modelled = [own.parameter for own in design.submodels if not own.is_category]
    choices = list(_choices(design, "zero" in (*modelled, *priors)))
    for choice in choices:
        families = [
            family
            for family in choice.families
            if all(family in _BY_PARAMETER.get(name, [family]) for name in modelled)
        ]
        if families and all({*families} & {*_BY_PARAMETER.get(key, families)} for key in priors):
            return Choice(tuple(families), choice.reason)
    return choices[0]


def _choices(design: Design, has_zero_part: bool) -> Iterator[Choice]:
    response, y = design.response, design.y
    if response.has_trials:
        yield Choice(("binomial",), "the response counts successes in trials")
        yield Choice(("beta_binomial",), "the response counts successes, with a precision")
    elif response.is_survival:
        yield Choice(("weibull", "lognormal"), "the response is a survival time")
    elif len(response.outcomes) > 2:
        if response.is_ordered:
            yield Choice(("ordinal",), "the response’s levels have an order")
        yield Choice(("categorical",), "the response’s levels have no stated order")
    elif not response.has_se:
        is_whole, is_plain = (y % 1 == 0).all(), set(response.modifiers) <= {"weights"}
        if len(np.unique(y)) == 2 and is_plain:
            yield Choice(("bernoulli",), "the response has two values")
        if has_zero_part and is_whole:
            inflated = "zero_inflated_negative_binomial", "zero_inflated_poisson"
            yield Choice(inflated, "the response is a count, with a model for its zeros")
        elif has_zero_part:
            yield Choice(("hurdle_gamma", "hurdle_lognormal"), "the response is an amount or zero")
        if is_whole and is_plain and not design.offset.any() and _is_rating(response):
            yield Choice(("ordinal",), f"the response is a short scale, {y.min():g} to {y.max():g}")
        counts = Choice(("negative_binomial", "poisson"), "the response looks like a count")
        if is_whole and y.min() >= 0 and (design.offset.any() or _is_count(response)):
            yield counts
        if y.min() > 0 and y.max() < 1:
            yield Choice(("beta",), "the response is a share, between 0 and 1")
        if leaves_tails_to_checks(design):
            yield Choice(("normal",), "the response is a measurement")
        yield Choice(_MEASUREMENT, "the response is a measurement")
        yield counts
        yield Choice(("gamma",), "the response is an amount, with a shape")
    yield Choice(_MEASUREMENT, "the response is a measurement")


def leaves_tails_to_checks(design: Design) -> bool:
    """Heavy tails take minutes beside a process, or a series that has a value for most rows."""
    return any(
        isinstance(own, Sites)
        or (isinstance(own, Series) and 2.5 * len(own.levels) > len(design.y))
        for own in design.structures
    )


def _is_rating(response: Response) -> bool:
    """A few whole numbers that start at 1, lie about 0, or stop where a count would go on."""
    y, cases = response.values, response.cases
    least, most, distinct = y.min(), y.max(), len(np.unique(y))
    is_short = distinct >= 3 and most <= _LONGEST_SCALE and least >= -_LONGEST_SCALE / 2
    if not is_short or 2 * distinct <= most - least or cases.sum() < _CASES_EACH * distinct:
        return False
    if least == 1 or least < 0:
        return bool(least == 1 or least == -most)
    moments = Moments.of(y, cases)
    shape = moments.mean**2 / max(moments.sd**2 - moments.mean, 1e-6)
    beyond = stats.nbinom.sf(most, shape, shape / (shape + moments.mean))
    return bool(beyond * cases.sum() > 4)


def _is_count(response: Response) -> bool:
    """Whole numbers that reach down to zero, or are small and vary about as much as counts do."""
    y, moments = response.values, Moments.of(response.values, response.cases)
    is_near_zero = y.min() <= 1 and moments.mean < 2.5 * moments.sd
    return bool(is_near_zero or (moments.mean <= _SMALL_COUNT and moments.sd**2 > moments.mean / 2))
