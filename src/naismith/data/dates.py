"""Dates as days since 1970-01-01, from any spelling that can be read only one way."""

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.errors import InputError, rows_listed

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_YEAR = r"(?:\d{4}|\d\d)"
_DAY = "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        rf"\d\d?[-/.]\d\d?[-/.]{_YEAR}",
        rf"\d\d?[-/. ]*{_MONTH}[a-z]*[-/., ]*{_YEAR}",
        rf"{_MONTH}[a-z]*[-/. ]+\d\d?[-/., ]+{_YEAR}",
        rf"\d{{4}}[-/. ]{_MONTH}[a-z]*[-/. ]\d\d?",
    ]
)
_TIME = r"[ Tt]+(\d\d?:\d\d.*)$"
# With every separator made a dash. The order of the first kind is plain from the text itself.
_PLAIN = ("%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%b-%d-%y", "%Y-%b-%d")
_BY_CUSTOM = ("%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d")
# A two-digit year up to 68 is read as 20xx, which from here on is more likely a date of birth.
_DOUBTFUL_CENTURY = (2045 - 1970) * 365.25
_EXAMPLE = '"%d/%m/%Y"'


def days(moments: pd.Series) -> Array:
    """A time with a zone counts as its clock showed it."""
    since = moments.dt.tz_localize(None) - pd.Timestamp("1970-01-01").as_unit("s")
    return (since / np.timedelta64(1, "D")).to_numpy(float)


def read_dates(text: pd.Series, spelling: str | None) -> Array | None:
    """The days of text with no gaps, or None if it is not mostly dates.

    `spelling` is the `dates` key. Errors name the rows by the index.
    """
    if not len(text):
        return None
    if spelling and not np.isnan(_parsed(text[:1], spelling)[0]):
        if not np.isnan(stated := _parsed(text, spelling)).any():
            return stated
    elif text.str.fullmatch(rf"(?:{_DAY})(?:{_TIME})?", case=False).mean() < 0.5:
        return None
    day = text.str.replace(_TIME, "", regex=True)
    codes, distinct = pd.factorize(day)
    dashed = (
        pd.Series(distinct)
        .str.lower()
        .str.replace(rf"({_MONTH})[a-z]*", r"-\1-", regex=True)
        .str.replace(r"[-/., ]+", "-", regex=True)
        .str.strip("-")
    )
    readings = {spelling: _parsed(pd.Series(distinct), spelling)} if spelling else {}
    if not spelling or np.isnan(readings[spelling]).all():
        forms = _PLAIN if spelling else _PLAIN + _BY_CUSTOM
        readings |= {form: _parsed(dashed, form) for form in forms}
    form, best = min(readings.items(), key=lambda reading: np.isnan(reading[1]).sum())
    found = best[codes] + _time_of_day(text, day)
    if len(stray := text[np.isnan(found)]):
        raise InputError(
            f"holds dates, but {stray.iloc[0]!r} is not one in "
            f"{f'the spelling {spelling}' if spelling else 'the spelling of the others'} "
            f"({rows_listed(stray.index)}); correct it, or set `dates`"
        )
    for other in readings.values():
        if not np.isnan(other).any() and (differs := other != best).any():
            raise InputError(
                f"holds dates that can be read in more than one order, such as "
                f"{distinct[differs.argmax()]!r}; set `dates` to their spelling, such as "
                + (_EXAMPLE if "%Y" in form else _EXAMPLE.lower())
            )
    if form != spelling and "%y" in form and best.max() > _DOUBTFUL_CENTURY:
        raise InputError(
            f"holds dates whose century is unclear, such as {distinct[best.argmax()]!r}; write "
            "the years in full, or set `dates` to take 00 to 68 as 2000 to 2068"
        )
    return found


def _parsed(text: pd.Series, form: str) -> Array:
    try:
        return days(pd.to_datetime(text, format=form, errors="coerce", utc=True))
    except ValueError:
        raise InputError(f"cannot be read: `dates` is not a spelling such as {_EXAMPLE}") from None


def _time_of_day(text: pd.Series, day: pd.Series) -> Array | float:
    """As a share of a day. With an offset from UTC, it can lie outside 0 to 1."""
    if text.equals(day):
        return 0.0
    codes, times = pd.factorize(text.str.extract(_TIME, expand=False).fillna("00:00"))
    return _parsed("1970-01-01 " + pd.Series(times), "mixed")[codes]
