"""The assumptions that a referee would ask about, each tested on a fitted model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from naismith.analysis.assumptions import (
    censoring,
    deciding_row,
    frequencies,
    independence,
    linearity,
    response_range,
    serial,
    slopes,
    spatial,
    spread,
    tails,
    zeros,
)
from naismith.analysis.assumptions.base import Assumption, Remedy, Trial
from naismith.analysis.assumptions.examined import Examined
from naismith.analysis.assumptions.residuals import Residuals

# The most harmful first. Each is tested with the failures above it allowed for.
ASSUMPTIONS = (
    frequencies.ONE_CASE_A_ROW,
    censoring.NO_CENSORING,
    deciding_row.NO_DECIDING_ROW,
    independence.INDEPENDENCE,
    slopes.COMMON_SLOPE,
    spatial.NO_SPATIAL_CORRELATION,
    serial.NO_SERIAL_CORRELATION,
    linearity.LINEARITY,
    zeros.ZEROS,
    spread.EQUAL_SPREAD,
    response_range.RANGE,
    tails.LIGHT_TAILS,
)
COLUMNS = ["assumption", "column", "outcome", "detail", "remedy", "row"]
# The chance that clean data fail any test. It is shared equally between the assumptions that are
# tested, and then between each one's columns, so that many spare columns weaken only their own.
FAMILYWISE_LEVEL = 0.04
_MOST_ALLOWANCES = 4  # under one assumption


@dataclass(frozen=True)
class Check:
    assumption: str
    column: str
    outcome: str  # holds, fails or not_checked
    detail: str
    remedy: Remedy | None = None


def check_assumptions(examined: Examined) -> list[Check]:
    """In the order of `ASSUMPTIONS`."""
    residuals = examined.residuals
    first = {own: list(own.trials(examined, residuals)) for own in ASSUMPTIONS}
    tested = sum(any(trial.p_value is not None for trial in own) for own in first.values())
    level, checks, is_void = FAMILYWISE_LEVEL / max(1, tested), [], False
    for assumption, trials in first.items():
        if is_void:
            reason = "It has no meaning until the rows are weighted by their frequencies."
            checks += [Check(assumption.name, "", "not_checked", reason)] * bool(
                assumption.if_untried
            )
            continue
        failures, residuals = _failures(assumption, trials, examined, residuals, level)
        checks += _checks(assumption, trials, failures)
        is_void = assumption.is_decisive and bool(failures)
    return checks


def assumptions_table(checks: Sequence[Check]) -> pd.DataFrame:
    """`row` is the number of a deciding row."""
    table = pd.DataFrame(map(vars, checks), columns=COLUMNS)
    table["remedy"] = [own.remedy.advice if own.remedy else "" for own in checks]
    table["row"] = pd.array(
        [(own.remedy and own.remedy.without_row) or None for own in checks], "Int64"
    )
    return table


def _failures(
    assumption: Assumption,
    trials: list[Trial],
    examined: Examined,
    residuals: Residuals,
    level: float,
) -> tuple[dict[str, Trial], Residuals]:
    """The clearest failure is allowed for, and the other columns are then tried again."""
    level /= max(1, sum(trial.p_value is not None for trial in trials))
    failures: dict[str, Trial] = {}
    for _ in range(_MOST_ALLOWANCES):
        if trials and residuals is not examined.residuals:
            trials = list(assumption.trials(examined, residuals))
        failing = [
            trial
            for trial in trials
            if trial.matters and (trial.p_value or 0) < level and trial.column not in failures
        ]
        for trial in sorted(failing, key=lambda trial: trial.p_value or 0):
            failures.setdefault(trial.column, trial)
            if trial.allowance:
                residuals = trial.allowance()
                break
        else:
            break
    return failures, residuals


def _checks(
    assumption: Assumption, trials: list[Trial], failures: dict[str, Trial]
) -> Iterator[Check]:
    for column, trial in failures.items():
        yield Check(assumption.name, column, "fails", trial.failure, trial.remedy)
    for column in dict.fromkeys(trial.column for trial in trials):
        if column not in failures:
            detail = assumption.if_holds.format(column or "the file")
            yield Check(assumption.name, column, "holds", detail)
    if not trials and not failures and assumption.if_untried:
        yield Check(assumption.name, "", "not_checked", assumption.if_untried)
