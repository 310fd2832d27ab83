"""Does a column look like a flag of censoring, or do the values pile up at a bound?"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from naismith.analysis.assumptions.base import Assumption, Remedy, Trial
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.assumptions.residuals import Residuals
from naismith.arrays import Array
from naismith.data.formula.amend import written
from naismith.data.formula.tree import Name
from naismith.data.unused import Candidate, is_called

_FLAG = r"(un|non)?cens(or\w*)?|cnsr|nondetect\w*|bdl|bloq"
_EVENT = (
    r"\w*stat(us)?|events?|dead|died|death|delta|observed|fail(ed|ure)?|relapsed?|recur\w*"
    r"|arrest(ed)?|churn(ed)?|alive"
)
_DURATION = r"t|\w*time|dur(ation)?|surv\w*|(day|week|month|year|hour)s?|tenure|os|pfs|follow\w*"
_LEAST_PILE, _SHARE, _RATIO = 4, 0.03, 3.0  # rows, their share, and times the next values' rows
_NEXT_VALUES = 5


def pile_at(values: Array) -> tuple[int, float | None]:
    """The rows at the least value and, if they are a pile, the chance of one so high."""
    counts = np.unique(values, return_counts=True)[1]
    pile, beside = int(counts[0]), counts[1 : 1 + _NEXT_VALUES]
    if len(beside) < _NEXT_VALUES or pile < max(
        _LEAST_PILE, _SHARE * len(values), _RATIO * beside.max()
    ):
        return pile, None
    return pile, float(special.bdtrc(pile - 1, pile + beside.sum(), 1 / (1 + _NEXT_VALUES)))


def is_flag(examined: Examined, column: Candidate) -> bool:
    """By its name: any word for censoring, or one for an event beside a duration."""
    is_event = _is_duration(examined) and column.is_called(_EVENT)
    return column.distinct <= 4 and (is_event or column.is_called(_FLAG))


def _is_duration(examined: Examined) -> bool:
    return any(is_called(name, _DURATION) for name in examined.model.design.response.columns)


def _trials(examined: Examined, residuals: Residuals) -> Iterator[Trial]:
    y, response = examined.response, examined.model.design.response
    if y.distinct <= 2 or response.has_trials or response.outcomes or examined.is_censored:
        return
    outcome = written(examined.frame.formula.left.outcome)
    flags = [column for column in examined.unused if is_flag(examined, column)]
    for column in flags:
        time, flag = written(Name(response.columns[0])), written(Name(column.name))
        advice = f"Surv({time}, {flag})" if _is_duration(examined) else f"{outcome} | cens({flag})"
        yield Trial(
            column.name,
            True,
            None,
            f"{column.name} looks like a flag of censoring, but every value of {y.name} is "
            "taken as exact.",
            Remedy(by_hand=f"if it is one, check its coding and write the response as {advice}"),
        )
    if flags or examined.model.family.is_discrete or response.has_se:
        return
    for end, sign in (("least", 1), ("greatest", -1)):
        count, p_value = pile_at(sign * y.values)
        is_amount = sign > 0 and examined.is_plain_measurement
        if (sign * y.values).min() == 0 and (is_amount or y.is_whole):  # zeros have their own check
            continue
        yield Trial(
            y.name,
            p_value is not None,
            p_value,
            f"{y.name} piles up at its {end} value, which {count / len(y.values):.0%} of the rows "
            "have.",
            Remedy(by_hand=f"if that is a limit, flag those rows and write {outcome} | cens(flag)"),
        )


NO_CENSORING = Assumption(
    "no_censoring",
    _trials,
    "{} does not pile up at a bound, and no column is named like a flag of censoring.",
    "No column is named like a flag of censoring, or the model already allows for it.",
)
