"""Where the nonzeros of a sparse Cholesky factor lie, worked out once for many factorisations.

The variables that fill in most come last, and form a dense *tail* that LAPACK factorises.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spilu

from naismith.arrays import Array
from naismith.errors import InputError

MAX_TAIL = 4000
_LEAST_TAIL = 24  # below this, a call to LAPACK costs more than it saves


class Pattern(NamedTuple):
    """A factor's values are its sparse columns, diagonal first, and then the square tail."""

    starts: Array  # of each sparse column
    rows: Array  # of each sparse entry
    row_starts: Array  # of each row's run in the next two
    row_entries: Array  # the row's entries left of the diagonal
    row_ends: Array  # the end of each such entry's column
    tail: int

    @property
    def size(self) -> int:
        return len(self.row_starts) - 1

    @property
    def length(self) -> int:
        return len(self.rows) + self.tail**2

    def positions(self, one: Array, other: Array) -> Array:
        """Where some entries of the symmetric matrix are stored."""
        column, row, first = np.minimum(one, other), np.maximum(one, other), self.size - self.tail
        keys = np.repeat(np.arange(first), np.diff(self.starts)) * self.size + self.rows.astype(int)
        in_tail = len(self.rows) + (column - first) * self.tail + row - first
        return np.where(column < first, np.searchsorted(keys, column * self.size + row), in_tail)

    @property
    def work(self) -> float:
        return float(3 * (np.diff(self.starts) ** 2.0).sum() + 200 * self.size + self.tail**3 / 5)


class Columns(NamedTuple):
    """Each variable's place in an order of elimination, and the rows of the factor's columns."""

    places: Array
    rows: list[Array]  # the diagonal first; the columns of a tail are left off


def analyse(
    graph: sparse.sparray, dense: int = 0, needs_tail: bool = False, apart: Sequence[Columns] = ()
) -> tuple[Array, Pattern]:
    """Each variable's place in a fill-reducing order, and the pattern in that order.

    `dense` more variables, which touch all the others, follow those of `graph`. The sets that are
    `apart` come first, and touch no others.
    """
    places, columns = eliminate(graph, dense, has_tail=True)
    size = len(places)
    if size - len(columns) < _LEAST_TAIL and not needs_tail:
        columns += [np.arange(j, size) for j in range(len(columns), size)]
    if (tail := size - len(columns)) > MAX_TAIL:
        raise InputError(
            f"the latent terms tie {tail:,} effects to each other; the limit is {MAX_TAIL:,}"
        )
    sets = [*apart, Columns(places, columns)]
    starts = np.cumsum([0, *(len(own.places) for own in sets)])
    places = np.concatenate([own.places + start for own, start in zip(sets, starts, strict=False)])
    columns = [rows + start for own, start in zip(sets, starts, strict=False) for rows in own.rows]
    return places, _pattern(columns, len(places))


def eliminate(graph: sparse.sparray, dense: int = 0, has_tail: bool = False) -> Columns:
    count = graph.shape[0]
    places, size = _minimum_degree(graph), count + dense
    entries = graph.tocoo()
    ends = places[entries.row], places[entries.col]
    lower = sparse.csc_array(
        (np.ones(entries.nnz), (np.maximum(*ends), np.minimum(*ends))), (count, count)
    )
    columns: list[Array] = []
    inherited: list[list[Array]] = [[] for _ in range(count)]
    for j in range(count):
        own = lower.indices[lower.indptr[j] : lower.indptr[j + 1]]
        rows = np.unique(np.concatenate([[j], own, *inherited[j]])).astype(int)
        is_full = size - j >= _LEAST_TAIL and len(rows) + dense > 0.6 * (size - j)
        if has_tail and (is_full or len(rows) > MAX_TAIL):
            break
        if len(rows) > 1:
            inherited[rows[1]].append(rows[1:])
        columns.append(np.append(rows, np.arange(count, size)))
    return Columns(np.append(places, np.arange(count, size)), columns)


def _minimum_degree(graph: sparse.sparray) -> Array:
    """SuperLU's ordering, from an incomplete factorisation that keeps nothing else."""
    if not graph.shape[0]:
        return np.empty(0, int)
    linked = (abs(graph) + abs(graph).T).astype(bool).astype(float)
    dominant = sparse.csc_array(linked + sparse.diags_array(linked.sum(axis=0) + 1))
    options = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    return spilu(dominant, 1, 1, permc_spec="MMD_AT_PLUS_A", **options).perm_c.astype(int)


def _pattern(columns: list[Array], size: int) -> Pattern:
    starts = np.cumsum([0, *map(len, columns)])
    rows = np.concatenate([np.empty(0, int), *columns])
    owner = np.repeat(np.arange(len(columns)), np.diff(starts))
    entries = np.flatnonzero(rows != owner)
    entries = entries[np.argsort(rows[entries], kind="stable")]
    row_starts = np.searchsorted(rows[entries], np.arange(size + 1))
    # Unsigned indices spare every lookup in a kernel the test for a negative one.
    unsigned = (
        part.astype(np.uint32) for part in (rows, row_starts, entries, starts[owner[entries] + 1])
    )
    return Pattern(starts, *unsigned, size - len(columns))  # type: ignore[call-arg, arg-type]
