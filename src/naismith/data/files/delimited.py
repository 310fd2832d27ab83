"""Read CSV and similar text files as people and spreadsheets save them."""

import csv
import re
import warnings
from collections.abc import Collection, Iterable
from itertools import islice

import pandas as pd

from naismith.config.source import MAX_ROWS, Source
from naismith.data.columns import folded
from naismith.data.files.decimals import decimal_mark
from naismith.data.files.raw import RawTable
from naismith.errors import InputError

# In order of preference. A lone column is split on ";" so that decimal commas survive.
SEPARATORS = (";", ",", "\t", "|", " ")
HEADER_SEARCH_LINES = 100


def read_delimited(source: Source, wanted: Collection[str]) -> RawTable:
    """The file's data rows under its own column names, and its decimal mark if that is known.

    Only an empty cell is missing here: what `NA` means depends on the column's use.
    """
    encoding = source.encoding
    try:
        with source.file.open(encoding=encoding) as file:
            lines = list(islice(file, HEADER_SEARCH_LINES))
            start, separator, names = _header(lines, wanted)
            file.seek(0)
            for _ in range(start):
                file.readline()
            # In a file with decimal commas, 1.234 is over a thousand.
            has_commas = separator != "," and re.search(r"\d,\d", "".join(lines[start:]))
            is_doubtful = (has_commas or (separator == ";" and names[1:])) and not source.decimal
            with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
                table = pd.read_csv(
                    file,
                    sep=separator,
                    index_col=False,
                    skipinitialspace=True,
                    keep_default_na=False,
                    na_values=[""],
                    dtype=str,
                    low_memory=False,
                    nrows=MAX_ROWS + 1,
                )
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    except UnicodeError:
        raise InputError(
            f"is not {encoding.removesuffix('-sig').upper()} text; save it as CSV UTF-8, or name "
            "its `encoding`, such as cp1252 for Windows text or utf-16 for Unicode Text"
        ) from None
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None
    except pd.errors.ParserWarning:
        raise InputError("a row has more cells than the header has names") from None
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).rpartition("C error: ")[2].strip()
        raise InputError(f"its rows do not match its header ({cause})") from None
    table = table.set_axis(names, axis=1).dropna(how="all")
    return RawTable(table, decimal_mark(table, wanted) if is_doubtful else source.decimal)


def header_score(names: Iterable[object], wanted: Collection[str]) -> tuple[int, int]:
    """How many of the wanted names a line has, and how many cells."""
    cells = list(map(folded, names))
    return len(set(map(folded, wanted)) & set(cells)), sum(map(bool, cells))


def _header(lines: list[str], wanted: Collection[str]) -> tuple[int, str, list[str]]:
    """The line and separator that yield the most wanted names: titles above it are passed over."""
    best, best_score = None, (0, 0)
    for number, line in enumerate(lines):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [cell.strip() for cell in cells]
            found, filled = header_score(names, wanted)
            # A title splits on spaces too, so a space wins only by finding more names.
            score = (found, 0 if separator == " " else filled)
            if score > best_score:
                best, best_score = (number, separator, names), score
    if best is None:
        raise InputError("is empty")
    return best
