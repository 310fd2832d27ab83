"""Levels are text, kept as typed. This names and orders them, and recognises them elsewhere."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.data.structures import NEW
from naismith.data.values import Factor, Numbers
from naismith.errors import InputError, listed, rows_listed

BOOLEAN_LEVELS = ("False", "True")
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
_NUMBER = re.compile(NUMBER)

# Each level with the number that it stands for, if any. Decimals keep every digit of an identifier.
type Meanings = Mapping[str, Decimal | None]


def folded(name: object) -> str:
    """Alike for names that differ only in case, spacing, letter width or a final full stop."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).rstrip(".")


def level_name(value: object) -> str:
    """A level as text. The code 3 is '3' whether it was read as an integer or a float."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value)).replace("\u00a0", " ").strip()


def meanings(levels: Iterable[str], decimal: str | None = ".") -> dict[str, Decimal | None]:
    def number(level: str) -> Decimal | None:
        text = level.replace("−", "-").replace(decimal or ".", ".")
        return Decimal(text) if _NUMBER.fullmatch(text) else None

    return {level: number(level) for level in levels}


def in_order(levels: Meanings) -> list[str]:
    """Numbers by size, and anything else as text."""
    if None in levels.values():
        return sorted(levels)
    return sorted(levels, key=lambda level: (levels[level], level))


def as_factor(numbers: Numbers) -> Factor:
    codes, found = pd.factorize(np.ravel(numbers.values), sort=True)
    if numbers.kind == "boolean":
        names = [BOOLEAN_LEVELS[int(value)] for value in found]
    elif numbers.kind == "date":
        names = list(pd.to_datetime(found, unit="D").round("ms").astype(str))
    else:
        names = [level_name(value) for value in found]
    return Factor(codes.reshape(np.shape(numbers.values)), tuple(names))


def respellings(given: Meanings, known: Meanings) -> dict[str, str]:
    """The known level that each given one is another spelling of, such as '004' for '4'.

    Where either side tells two spellings of one number apart, as items 1.1 and 1.10 are,
    spelling matters, and nothing is respelt.
    """
    if not (spells_numbers_once(given) and spells_numbers_once(known)):
        return {}
    by_number = {number: level for level, number in known.items() if number is not None}
    return {
        level: by_number[number]
        for level, number in given.items()
        if level not in known and number in by_number and by_number[number] not in given
    }


def spells_numbers_once(levels: Meanings) -> bool:
    numbers = [number for number in levels.values() if number is not None]
    return len(set(numbers)) == len(numbers)


def recognised(name: str, given: Factor, known: Sequence[str], rows: Array) -> Array:
    """Each row's place among the known levels, or NEW. A near miss is an error."""
    places = {level: place for place, level in enumerate(known)}
    if set(present := given.present) - set(places):
        ours, theirs = meanings(known), meanings(present)
        places |= {level: places[same] for level, same in respellings(theirs, ours).items()}
        alike = {_outline(level, number): level for level, number in ours.items()}
        for level, number in theirs.items():
            if level not in places and (near := alike.get(_outline(level, number))):
                raise InputError(
                    f"{name!r} has the level {level!r} ({rows_with(given, level, rows)}), which "
                    f"is nearly {near!r}; spell them alike, or clearly apart"
                )
    return given.per_row([places.get(level, NEW) for level in given.levels], NEW)


def rows_with(factor: Factor, level: str, rows: Array) -> str:
    return rows_listed(rows[factor.codes == factor.levels.index(level)])


def _outline(level: str, number: Decimal | None) -> Decimal | str:
    """What is left without case, accents, spacing, or a number's padding."""
    bare = re.sub(r"[\s_\u0300-\u036f]", "", unicodedata.normalize("NFD", folded(level)))
    return bare if number is None else number


def refuse_case_twins(name: str, levels: Iterable[str]) -> None:
    spellings = defaultdict(list)
    for level in levels:
        spellings[folded(level)].append(level)
    if twins := next((group for group in spellings.values() if len(group) > 1), None):
        raise InputError(
            f"column {name!r} has levels that differ only in case or spacing, "
            f"{listed(map(repr, twins))}; write lower({name}) to merge them, "
            f"or C({name}) to keep them apart"
        )
