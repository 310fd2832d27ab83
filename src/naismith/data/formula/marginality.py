"""Which factors of each term are coded by contrasts, and which by a column for every level.

The columns span what R's `model.matrix` spans. Where R would repeat a direction and let the fit
drop it, as in `y ~ a:b`, the repeat is left out.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import product
from typing import NamedTuple


class Part(NamedTuple):
    variable: int
    is_reduced: bool  # coded by contrasts, with one column fewer than it has levels


# The parts whose columns are multiplied together. With none, it is the intercept.
type Block = tuple[Part, ...]


def as_r_codes(
    terms: Sequence[tuple[int, ...]], factors: Collection[int], has_intercept: bool
) -> list[Block]:
    """A factor is reduced if the rest of its term lies within an earlier term.

    Variables are numbered in the order written. With no intercept, the first factor is whole.
    """
    earlier: set[frozenset[int]] = {frozenset()}
    coded, lacks_intercept = [], not has_intercept
    for term in terms:
        margins = {v: frozenset(term) - {v} for v in term if v in factors}
        reduced = {
            variable
            for variable, margin in margins.items()
            if margin in earlier or any(margin <= other for other in earlier)
        }
        if lacks_intercept and margins:
            reduced, lacks_intercept = reduced - {min(margins)}, False
        coded.append(tuple(Part(variable, variable in reduced) for variable in term))
        earlier.add(frozenset(term))
    return coded


def without_repeats(
    coded: Iterable[Block], factors: Collection[int], has_intercept: bool
) -> list[list[Block]]:
    """Each term's blocks. A whole factor spans its contrasts and its own absence."""
    spanned: set[frozenset[Part]] = {frozenset()} if has_intercept else set()
    found = []
    for term in coded:
        choices = [
            [Part(part.variable, True), None]
            if part.variable in factors and not part.is_reduced
            else [part]
            for part in term
        ]
        pieces = [tuple(part for part in each if part is not None) for each in product(*choices)]
        found.append(_merged([piece for piece in pieces if frozenset(piece) not in spanned]))
        spanned.update(map(frozenset, pieces))
    return found


def _merged(pieces: Iterable[Block]) -> list[Block]:
    """Join each block that has a reduced factor with the block that lacks only that factor."""
    kept: dict[frozenset[Part], Block] = {}
    for piece in sorted(pieces, key=len):
        smaller = {frozenset(piece) - {part}: part for part in piece if part.is_reduced}
        if not smaller.keys() & kept.keys():
            kept[frozenset(piece)] = piece
            continue
        del kept[first := next(key for key in kept if key in smaller)]
        whole = tuple(Part(p.variable, False) if p == smaller[first] else p for p in piece)
        kept = {frozenset(block): block for block in _merged([*kept.values(), whole])}
    return list(kept.values())
