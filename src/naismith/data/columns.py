"""Find the columns that a study names, and decide whether each holds numbers or levels."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from naismith.errors import InputError, listed, rows_listed, unknown

MISSING_LEVELS = {"", "na", "n/a", "#n/a", "nan", "null", "<na>", ".", "?"}
# Among levels these can be real answers; among numbers they can only be gaps.
MISSING_NUMBERS = MISSING_LEVELS | {"none", "missing", "-", "--", "–", "—", "..", "n.a."}
_LOOKS_NUMERIC = re.compile(r"[-+(<>~$€£¥ ]*[\d.,'’ \u00a0\u202f]*\d[\d.,]*(e[-+]?\d+)?[ %)$€£]*")
_DATE = r"(\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{4})([ T].*)?"
_MAY_GROUP_THOUSANDS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


@dataclass(frozen=True)
class Spelling:
    """How a file writes numbers and gaps. None stands for not known, and for the usual ones."""

    decimal: str | None = "."
    missing: list[str] | None = None

    def gaps(self, usual: set[str]) -> set[str]:
        return usual if self.missing is None else {"", *(text.lower() for text in self.missing)}


def folded(name: object) -> str:
    """Alike for names that differ only in case, spacing, letter width or a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).rstrip(".")


def find_column(table: pd.DataFrame, name: str) -> pd.Series:
    """The column of that name or, failing that, the one that differs only in case."""
    headers = [str(header).strip() for header in table.columns]
    places = [i for i, header in enumerate(headers) if header == name] or [
        i for i, header in enumerate(headers) if folded(header) == folded(name)
    ]
    if not places:
        message = unknown("column", name, filter(None, headers))
        needs_quoting = re.search(r"did you mean '.*[^\w.].*'", message)
        raise InputError(message + " In a formula, put it in `backticks`." * bool(needs_quoting))
    if len(places) > 1:
        raise InputError(f"{len(places)} columns are named {name!r}; rename all but one")
    return table.iloc[:, places[0]].rename(name)


def clean_column(column: pd.Series, as_levels: bool, spelling: Spelling) -> pd.Series:
    """Floats, booleans or text, with every spelling of a missing value turned into one.

    `as_levels` says that the formula asks for levels.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _as_declared(column, as_levels, spelling.gaps(MISSING_LEVELS))
    if pd.api.types.is_bool_dtype(column):
        return column.astype("boolean")
    if pd.api.types.is_numeric_dtype(column):
        codes = pd.to_numeric(spelling.missing or [], errors="coerce")
        return column.astype(float).mask(column.isin(codes))
    text = column.astype("str").str.strip().str.replace("−", "-")
    lowered = text.str.lower()
    present = text[text.notna() & ~lowered.isin(spelling.gaps(MISSING_NUMBERS))]
    is_dated = column.dtype.kind in "mM" or (len(present) and present.str.fullmatch(_DATE).all())
    if is_dated and not as_levels:
        raise InputError(
            f"column {column.name!r} holds dates or durations; convert it to a number, "
            f"or write C({column.name}) for levels"
        )
    if len(present) and lowered[present.index].isin(["true", "false"]).all():
        return (lowered[present.index] == "true").astype("boolean").reindex(column.index)
    if not as_levels and (numbers := _numbers(present, spelling.decimal)) is not None:
        return numbers.reindex(column.index)
    levels = text.astype("category").map(level_name, na_action="ignore").astype("str")
    levels = levels.mask(lowered.isin(spelling.gaps(MISSING_LEVELS)))
    return levels if as_levels else without_case_twins(levels)


def _as_declared(column: pd.Series, as_levels: bool, gaps: set[str]) -> pd.Series:
    """A factor keeps the order of its levels."""
    names = dict.fromkeys(map(level_name, column.cat.categories))
    order = [name for name in names if name.lower() not in gaps]
    text = column.map(level_name, na_action="ignore").astype("str")
    levels = text.where(text.isin(order)).astype(pd.CategoricalDtype(order))
    return levels if as_levels else without_case_twins(levels)


def without_case_twins(levels: pd.Series) -> pd.Series:
    name = str(levels.name)
    advice = f"write lower({name}) in the formula to merge them, or C({name}) to keep them apart"
    refuse_case_twins(name, levels.dropna().unique(), advice)
    return levels


def level_name(value: object) -> str:
    """A level as text. The code 3 is '3' whether it was read as an integer or a float."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value)).replace("\u00a0", " ").strip()


def _numbers(text: pd.Series, decimal: str | None) -> pd.Series | None:
    """The column as floats, or None if it holds levels. A mixture is an error."""
    if decimal is None and not text.str.contains(".", regex=False).any():
        with_comma = text[text.str.contains(",", regex=False)]
        if not with_comma.str.fullmatch(_MAY_GROUP_THOUSANDS).all():
            decimal = ","
    # Swapping the two marks leaves a point unreadable where commas are the decimal mark.
    spelt = text.str.translate(str.maketrans(",.", ".,")) if decimal == "," else text
    readable = pd.to_numeric(spelt, errors="coerce").notna()
    if readable.all():
        return spelt.astype(float)
    if (readable | text.str.fullmatch(_LOOKS_NUMERIC)).mean() < 0.5:
        return None
    stray = text[~readable]
    advice = ", set `decimal` if the mark is a decimal comma" if "," in stray.iloc[0] else ""
    raise InputError(
        f"column {text.name!r} holds numbers, but {stray.iloc[0]!r} is not a plain number "
        f"({rows_listed(stray.index)}); correct it{advice}, or write C({text.name}) for levels"
    )


def refuse_case_twins(name: str, levels: Iterable[str], advice: str) -> None:
    spellings = defaultdict(list)
    for level in levels:
        spellings[folded(level)].append(level)
    if twins := next((group for group in spellings.values() if len(group) > 1), None):
        raise InputError(
            f"column {name!r} has levels that differ only in case or spacing, "
            f"{listed(map(repr, twins))}; {advice}"
        )
