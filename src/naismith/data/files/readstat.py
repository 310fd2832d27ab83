"""Read Stata, SPSS and SAS files, with their labels and missing codes."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from naismith.config.source import MAX_ROWS
from naismith.data.files.dates import DAY, dates_from_months, dates_from_seconds
from naismith.data.files.raw import RawTable, Request, Tables

_XPT_RECORD = 80  # bytes

type Calendar = dict[str, Callable[[pd.Series], pd.Series]]

# A date is a number with a display format. pyreadstat knows only some spellings of those, and
# stops at one date out of range, so they are converted here.
_STATA: Calendar = {
    r"%-?t?d": lambda days: dates_from_seconds(days * DAY, "1960"),
    r"%-?t[cC]": lambda milliseconds: dates_from_seconds(milliseconds / 1000, "1960"),
    r"%-?tm": lambda months: dates_from_months(months, "1960"),
    r"%-?tq": lambda quarters: dates_from_months(quarters * 3, "1960"),
}
_SPSS: Calendar = {
    r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR": lambda seconds: dates_from_seconds(seconds, "1582-10-14")
}
_SAS: Calendar = {
    r"DATETIME|DATEAMPM|(E|B|IS)8601D[TNZ]": lambda seconds: dates_from_seconds(seconds, "1960"),
    r"DATE|DDMMYY|MMDDYY|YYMM|MMYY|MONYY|YYMON|YYQ|WEEKDAT|WORDDAT|JULIAN|(E|B|IS)8601DA": (
        lambda days: dates_from_seconds(days * DAY, "1960")
    ),
}


@dataclass(frozen=True)
class Format:
    name: str
    reader: str  # in pyreadstat
    calendar: Calendar


FORMATS = {
    ".dta": Format("a Stata file", "read_dta", _STATA),
    ".sav": Format("an SPSS file", "read_sav", _SPSS),
    ".zsav": Format("an SPSS file", "read_sav", _SPSS),
    ".por": Format("an SPSS portable file", "read_por", _SPSS),
    ".sas7bdat": Format("a SAS file", "read_sas7bdat", _SAS),
    ".xpt": Format("a SAS transport file", "read_xport", _SAS),
}


def read_labelled(request: Request) -> Tables:
    """pyreadstat itself turns the codes that a file declares missing into NaN."""
    if request.suffix == ".xpt" and len(request.content) % _XPT_RECORD:
        raise EOFError("it is cut short")  # nothing else in the file tells how many rows it had
    frame, about, undecodable = _read_decodable(request)
    value_labels: dict[str, dict[float | str, str]] = {}
    for name in frame:
        stored, shown = about.readstat_variable_types[name], about.original_variable_types[name]
        frame[name] = _as_declared(frame[name], stored, shown, FORMATS[request.suffix].calendar)
        # Stata also labels its missing values, .a to .z.
        if labels := {
            code if stored == "string" else float(code): label
            for code, label in about.variable_value_labels.get(name, {}).items()
            if isinstance(code, str) == (stored == "string")
        }:
            value_labels[name] = labels
    titles = {name: label for name, label in about.column_names_to_labels.items() if label}
    cause = "has text that is not in the file's encoding; name its `encoding`, such as cp1252"
    return {"": RawTable(frame, None, value_labels, titles, dict.fromkeys(undecodable, cause))}


def _read_decodable(request: Request) -> tuple[pd.DataFrame, Any, list[str]]:
    """The frame and its metadata, without the columns of broken text, and then their names."""
    import pyreadstat

    undecodable = UnicodeError, pyreadstat.ReadstatError

    def read(**options: Any) -> tuple[pd.DataFrame, Any]:
        if request.stated_encoding and request.suffix != ".por":
            options["encoding"] = request.stated_encoding
        return getattr(pyreadstat, FORMATS[request.suffix].reader)(
            io.BytesIO(request.content),
            disable_datetime_conversion=True,
            row_limit=MAX_ROWS + 1,
            **options,
        )

    def is_broken(name: str) -> bool:
        try:
            read(usecols=[name])
        except undecodable:
            return True
        return False

    try:
        return *read(), []
    except undecodable as error:
        if "encod" not in str(error) and "decod" not in str(error):
            raise
        types = read(metadataonly=True)[1].readstat_variable_types
        broken = [name for name in types if types[name] == "string" and is_broken(name)]
        if not (whole := [name for name in types if name not in broken]):
            raise
        return *read(usecols=whole), broken


def _as_declared(
    column: pd.Series, stored: str, shown: str | None, calendar: Calendar
) -> pd.Series:
    if stored == "string":
        return column.astype("str").mask(column == "")
    for pattern, to_dates in calendar.items():
        if re.match(pattern, shown or ""):
            return to_dates(column.astype(float))
    return column.astype({"float": "float32", "double": "float64"}.get(stored, "Int64"))
