"""Read one column's cells as numbers or as levels, with every spelling of a gap made one."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

from naismith.arrays import Array
from naismith.data.dates import days, read_dates
from naismith.data.levels import NUMBER, as_factor, in_order, level_name, meanings
from naismith.data.values import Factor, Numbers
from naismith.errors import InputError, rows_listed

MISSING_LEVELS = {"", "na", "n/a", "#n/a", "nan", "null", "<na>", ".", "?"}
# Among levels these can be real answers; among numbers they can only be gaps.
MISSING_NUMBERS = MISSING_LEVELS | {"none", "missing", "-", "--", "–", "—", "..", "n.a.", "nat"}
_SPREADSHEET_ERRORS = {
    *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!")
}
_LOOKS_NUMERIC = "[-+(<>~$€£¥ ]*[0-9.,'’ \u00a0\u202f]*[0-9][0-9.,]*(e[-+]?[0-9]+)?[ %)$€£]*"
_BAND, _MOST_BANDS = r"[\d.,]+ ?(-|–|to) ?[\d.,]+", 30  # such as 25-29, among <25 and >35
_MAY_GROUP_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"


@dataclass(frozen=True)
class Spelling:
    """How a file writes numbers, gaps and dates. None stands for not known, or the usual ones."""

    decimal: str | None = "."
    missing: list[str] | None = None
    dates: str | None = None

    def gaps(self, usual: set[str]) -> set[str]:
        return usual if self.missing is None else {"", *(text.lower() for text in self.missing)}

    @property
    def has_bare_dates(self) -> bool:
        """Whether a number can be a date, as it can under %Y%m%d."""
        return (self.dates or "").replace("%", "").isalpha()

    @property
    def missing_codes(self) -> set[Decimal]:
        found = meanings(self.missing or (), self.decimal).values()
        return {code for code in found if code is not None}


def tidied(cells: pd.Series, spelling: Spelling) -> pd.Series:
    """Mixed cells as text, and single precision as the decimals that were typed into it."""
    if cells.dtype.kind in "iu" and spelling.has_bare_dates:
        return cells.astype("str")
    if cells.dtype.kind == "f" and pa.array(cells[:0]).type == pa.float32():
        typed = pa.array(cells).cast(pa.string()).cast(pa.float64())
        return pd.Series(typed.to_numpy(zero_copy_only=False), cells.index, name=cells.name)
    if isinstance(cells.dtype, pd.CategoricalDtype) or cells.dtype.kind in "biufmM":
        return cells
    if cells.dtype != object:
        return cells.astype("str")

    def text(cell: object) -> str:
        name = level_name(cell)
        return name.replace(".", spelling.decimal or ".") if isinstance(cell, float) else name

    return cells.map(text, na_action="ignore").astype("str")


def read_numbers(cells: pd.Series, spelling: Spelling) -> Numbers | None:
    """Numbers, booleans or dates; None if the cells hold levels. A mixture is an error."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return None
    match cells.dtype.kind:
        case "b":
            return Numbers(cells.to_numpy(float, na_value=np.nan), "boolean")
        case "M":
            return Numbers(days(pd.to_datetime(cells)), "date")
        case "m":
            return Numbers((cells / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan))
        case "i" | "u" | "f":
            found: Numbers | None = Numbers(cells.to_numpy(float, na_value=np.nan))
        case _:
            found = _from_text(cells, spelling)
    if found is None or found.kind != "number" or not spelling.missing:
        return found
    codes = np.array(list(spelling.missing_codes), float)
    return Numbers(np.where(np.isin(found.values, codes), np.nan, found.values))


def read_levels(cells: pd.Series, spelling: Spelling) -> Factor:
    """As typed, in the order that the file declares or else sorted. None passes through a float."""
    if cells.dtype.kind in "bmM" and (numbers := read_numbers(cells, spelling)):
        return as_factor(numbers)
    if is_declared := isinstance(cells.dtype, pd.CategoricalDtype):
        codes, found = cells.cat.codes.to_numpy(int), cells.cat.categories
    else:
        codes, found = pd.factorize(cells)
    factor = Factor(codes, tuple(map(level_name, found)), is_declared and cells.cat.ordered)
    gaps, missing_codes = spelling.gaps(MISSING_LEVELS), spelling.missing_codes
    levels = {
        level: number
        for level, number in meanings(factor.levels, spelling.decimal).items()
        if level.lower() not in gaps and number not in missing_codes
    }
    factor = factor.with_levels(list(levels) if is_declared else in_order(levels))
    lowered = [level.lower() for level in factor.levels]
    if errors := _SPREADSHEET_ERRORS.intersection(lowered):
        _refuse_errors(cells[factor.per_row([level in errors for level in lowered], False)])
    if not is_declared and set(lowered) <= {"true", "false"}:
        return factor.renamed(str.capitalize, sorted({level.capitalize() for level in lowered}))
    return factor


def _from_text(cells: pd.Series, spelling: Spelling) -> Numbers | None:
    is_plain = spelling.decimal != "," and not spelling.has_bare_dates
    if is_plain and (values := _floats(cells)) is not None:
        return Numbers(values)
    text = cells.str.strip()
    lowered = text.str.lower()
    is_present = (text.notna() & ~lowered.isin(spelling.gaps(MISSING_NUMBERS))).to_numpy()
    text, lowered = text[is_present], lowered[is_present]
    _refuse_errors(text[lowered.isin(_SPREADSHEET_ERRORS)])
    if (found := _typed(text, lowered, spelling)) is None:
        return None
    values = np.full(len(cells), np.nan)
    values[is_present] = found.values
    return Numbers(values, found.kind)


def _typed(text: pd.Series, lowered: pd.Series, spelling: Spelling) -> Numbers | None:
    """Of text with no gaps."""
    if len(text) and lowered.isin(["true", "false"]).all():
        return Numbers((lowered == "true").to_numpy(float), "boolean")
    spelt = text.str.replace("−", "-")
    if _has_decimal_comma(text, spelling.decimal):
        # A point must be unreadable here, since it can only be a thousands mark.
        spelt = spelt.str.replace(".", "'").str.replace(",", ".")
    values = _floats(spelt)
    if values is None or spelling.has_bare_dates:
        try:
            if (dated := read_dates(text, spelling.dates)) is not None:
                return Numbers(dated, "date")
        except InputError as error:
            if values is None:
                advice = f"; for levels, write C({text.name})"
                raise InputError(f"column {text.name!r} {error}{advice}") from None
    if values is not None:
        return Numbers(values)
    readable = spelt.str.fullmatch(f"{NUMBER}|[-+]?inf(inity)?", case=False)
    if (readable | text.str.fullmatch(_LOOKS_NUMERIC)).mean() < 0.5:
        return None
    stray = text[~readable]
    is_banded = text[readable].nunique() <= stray.nunique() <= _MOST_BANDS
    if is_banded and stray.str.fullmatch(_BAND).any():
        return None
    advice = ", set `decimal` if the mark is a decimal comma" if "," in stray.iloc[0] else ""
    raise InputError(
        f"column {text.name!r} holds numbers, but {stray.iloc[0]!r} is not a plain number "
        f"({rows_listed(stray.index)}); correct it{advice}, or write C({text.name}) for levels"
    )


def _has_decimal_comma(text: pd.Series, decimal: str | None) -> bool:
    if decimal or text.str.contains(".", regex=False).any():
        return decimal == ","
    with_comma = text[text.str.contains(",", regex=False)]
    return not with_comma.str.fullmatch(_MAY_GROUP_THOUSANDS).all()


def _floats(text: pd.Series) -> Array | None:
    try:
        strings = pa.array(text)
        strings[:100].cast(pa.float64())  # Arrow is slow to fail on a whole column of words
        return strings.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _refuse_errors(errors: pd.Series) -> None:
    if len(errors):
        raise InputError(
            f"column {errors.name!r} has the spreadsheet error {errors.iloc[0]} "
            f"({rows_listed(errors.index)}); correct it, or list it under `missing`"
        )
