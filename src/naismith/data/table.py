"""The rows that a study uses: filtered, and complete in every variable of its formulas."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from naismith.arrays import Array
from naismith.config.source import Notation, Source
from naismith.config.study import Selection
from naismith.data.cells import Spelling
from naismith.data.columns import Columns
from naismith.data.encoder import Encoder
from naismith.data.files import RawTable, read_file
from naismith.data.formula.expression import Scope
from naismith.data.formula.filter import Filter
from naismith.data.formula.model import Formula, ModelFrame
from naismith.data.levels import level_name
from naismith.data.values import Numbers, Vector
from naismith.errors import InputError, listed, located, unknown


@dataclass(frozen=True)
class InMemory:
    """A data frame, with the data keys that say how it writes things."""

    cells: pd.DataFrame
    notation: Notation


type Origin = Source | InMemory | pd.DataFrame


@dataclass(frozen=True)
class Table:
    columns: Columns  # on the rows used
    models: list[ModelFrame]  # one for each formula
    used: dict[str, Vector]  # each column as the formulas take it, the first response first
    labels: Array
    variable_labels: dict[str, str]  # as the file gives them
    total_rows: int
    filtered_out: int
    incomplete_rows: list[int]
    rows_without_trials: list[int]

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Indexed by the user's row numbers. Dates are days."""
        series = {
            name: self.columns.on_kept_rows(vector).series() for name, vector in self.used.items()
        }
        return pd.DataFrame(series).set_axis(self.columns.rows)


def study_table(origin: Origin, formulas: Sequence[Formula], selection: Selection) -> Table:
    with located("where"):
        where = Filter(selection.where) if selection.where else None
    wanted = [name for owner in (*formulas, where) if owner for name in owner.columns]
    wanted += [selection.label] if selection.label else []
    everything, variable_labels = _read(origin, wanted, any(f.has_dot for f in formulas))
    for name in filter(Scope(everything).is_column, wanted):
        everything.raw(name)  # so that an unknown column is the first thing said
    baselines = {name: level_name(level) for name, level in selection.reference.items()}
    orders = {name: [*map(level_name, order)] for name, order in selection.levels.items()}
    everything = replace(everything, orders=orders, baselines=baselines)
    passes, undecided = np.ones(len(everything.rows), bool), np.zeros(len(everything.rows), bool)
    if where:
        with located("where"):
            passes, undecided = where.decide(everything)
    if not passes.any():
        raise InputError("no rows are left: each is filtered out or incomplete")
    chosen = everything.filtered(passes)
    models = [formula.on(chosen) for formula in formulas]
    read: dict[str, Vector] = {}
    for name, vector in (item for model in models for item in model.scope.read.items()):
        read[name] = read[name] if isinstance(read.get(name), Numbers) else vector
    gaps = np.any([model.gaps for model in models], axis=0)
    has_no_trials = np.any([model.has_no_trials for model in models], axis=0) & ~gaps
    has_no_cases = np.any([model.has_no_cases for model in models], axis=0) & ~gaps
    if not (keep := ~gaps & ~has_no_trials & ~has_no_cases).any():
        empty = [repr(name) for name, vector in read.items() if vector.gaps.all()]
        cause = f"{listed(empty)} has no values" if empty else "each is filtered out or incomplete"
        raise InputError(f"no rows are left: {cause}")
    columns = chosen.take(keep)
    _refuse_idle_keys(selection, columns, models, where.columns if where else [])
    labels = np.full(len(columns.rows), "", dtype=object)
    if selection.label:
        codes, names = pd.factorize(columns[selection.label].cells[keep])
        labels = np.array([*map(level_name, names), ""], dtype=object)[codes]
    return Table(
        columns,
        models,
        read,
        labels,
        {name: variable_labels.get(str(columns.raw(name).name), "") for name in read},
        len(passes),
        int((~passes & ~undecided).sum()),
        sorted([*everything.rows[undecided].tolist(), *chosen.rows[gaps].tolist()]),
        chosen.rows[has_no_trials].tolist(),
    )


def new_columns(origin: Origin, encoder: Encoder) -> Columns:
    """Rows to predict. Their gaps and dates are spelt as the fit's were, unless they say so."""
    columns, fitted = _read(origin, encoder.columns)[0], encoder.scope.columns.spelling
    own = columns.spelling
    missing = fitted.missing if own.missing is None else own.missing
    return replace(columns, spelling=Spelling(own.decimal, missing, own.dates or fitted.dates))


def _read(
    origin: Origin, wanted: Collection[str], wants_all: bool = False
) -> tuple[Columns, dict[str, str]]:
    """The columns, and their variable labels."""
    if isinstance(origin, pd.DataFrame):
        origin = InMemory(origin, Notation())
    notation = origin.notation if isinstance(origin, InMemory) else origin
    if isinstance(origin, InMemory):
        raw = RawTable(origin.cells, notation.decimal or ".")
    elif origin.name is None:
        raw = RawTable(pd.DataFrame(origin.values, dtype=object), notation.decimal or ".")
    else:
        raw = read_file(origin, wanted)
        if wants_all:  # a reader refuses only the doubtful columns that it is asked for by name
            raw = read_file(origin, [*wanted, *filter(None, raw.cells), *raw.unreadable])
    if not len(raw.cells):
        raise InputError("has no data rows")
    cells = raw.cells.set_axis(pd.RangeIndex(1, len(raw.cells) + 1))
    spelling = Spelling(raw.decimal, notation.missing, notation.dates)
    return Columns(cells, spelling, raw.value_labels), raw.variable_labels


def _refuse_idle_keys(
    selection: Selection, columns: Columns, models: Sequence[ModelFrame], filtered: list[str]
) -> None:
    """`reference` and `levels` must name columns that are used, and levels that they have."""
    used = [name for model in models for name in model.scope.read]
    with located("reference"):
        for name in selection.reference:
            if name not in used:
                raise InputError(unknown("column of the formula", name, used))
            if not columns[name].is_factor and not any(m.has_levels_of(name) for m in models):
                raise InputError(
                    f"column {name!r} holds numbers; write C({name}) to make it a factor"
                )
    with located("levels"):
        for name in selection.levels:
            if name not in used + filtered:
                raise InputError(unknown("column of the formula", name, used))
            if stray := columns[name].unlisted_levels.intersection(columns.factor(name).present):
                raise InputError(
                    f"column {name!r} also has {listed(map(repr, sorted(stray)))}; list every "
                    "level, or remove those rows with `where`"
                )
