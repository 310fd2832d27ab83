"""Evaluate a tree on a table's rows. Nothing that the user wrote is ever run as code."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from naismith.arrays import Array
from naismith.data.columns import Columns
from naismith.data.formula import operators
from naismith.data.formula.functions import function_named
from naismith.data.formula.tree import Call, Literal, Name, Node, Operation, names_in, walk
from naismith.data.levels import as_factor, level_name, refuse_case_twins
from naismith.data.values import Basis, Constant, Constants, Factor, Numbers, Value, Vector
from naismith.errors import InputError, listed, rows_listed

# As in R, a column of exactly that name comes first.
CONSTANTS: dict[str, Constant] = {"T": True, "F": False, "pi": math.pi, "np.pi": math.pi}


@dataclass(frozen=True)
class Scope:
    """The rows that expressions are evaluated on, and what the fit has settled about them."""

    columns: Columns
    # What each call learnt from the fit's whole column: a mean, knots, levels. New rows reuse it.
    frozen: dict[Node, Any] = field(default_factory=dict)
    read: dict[str, Vector] = field(default_factory=dict)  # each column used, as it was used
    given: dict[str, Numbers] = field(default_factory=dict)  # in place of those columns

    def __call__(self, node: Node) -> "Expression":
        return Expression(node, self)

    def on(self, columns: Columns) -> "Scope":
        return Scope(columns, self.frozen)

    def is_column(self, name: str) -> bool:
        return name not in CONSTANTS or name in (self.columns.fitted or self.columns).headers

    def columns_in(self, *nodes: Node) -> list[str]:
        return [name for name in names_in(*nodes) if self.is_column(name) and name in self.read]

    def gaps(self, node: Node, reading: "Reading") -> Array:
        """The rows with no value for want of data, as opposed to those where it is undefined."""
        own = self.on(self.columns)
        gaps = np.broadcast_to(reading(own(node)).gaps, len(self.columns.rows))
        for name, vector in own.read.items():
            self.note(name, vector)
        if Literal(None) in walk(node):
            return gaps
        return gaps & np.any([vector.gaps for vector in own.read.values()], axis=0)

    def complete[T: Vector | Basis](self, node: Node, reading: Callable[["Expression"], T]) -> T:
        """The value in every row. A gap or an infinity is an error."""
        own, rows = self.on(self.columns), self.columns.rows
        value = reading(own(node))
        wrong = value.gaps if isinstance(value, Factor) else ~np.isfinite(value.values)
        if not wrong.any():
            return value
        wrong = np.broadcast_to(wrong.any(axis=1) if wrong.ndim == 2 else wrong, len(rows))
        for name, vector in own.read.items():
            if (gaps := wrong & vector.gaps).any():
                raise InputError(f"column {name!r} is missing in {rows_listed(rows[gaps])}")
        raise InputError(f"{str(node)!r} is infinite or undefined in {rows_listed(rows[wrong])}")

    def numbers(self, node: Node) -> Array:
        values = self.complete(node, Expression.numbers).values
        return np.broadcast_to(values, len(self.columns.rows)).copy()

    def note[T: Vector](self, name: str, vector: T) -> T:
        """A column that is used both as numbers and as levels counts as numbers."""
        if not isinstance(self.read.get(name), Numbers):
            self.read[name] = vector
        return vector


@dataclass(frozen=True)
class Expression:
    """A node, ready to be evaluated in the way that its place calls for."""

    node: Node
    scope: Scope
    parent: Node | None = None

    @property
    def column(self) -> str | None:
        """Its name, if it is just a column."""
        is_column = isinstance(self.node, Name) and self.scope.is_column(self.node.name)
        return str(self.node) if is_column else None

    def term(self) -> Vector | Basis:
        """As a term of a formula, where a labelled column is a factor."""
        if self.column and self.scope.columns[self.column].is_factor:
            return self.levels()
        if isinstance(value := self.value(), Constants):
            raise InputError(f"{self.node} is a list, which goes only after %in% or in an option")
        return value

    def vector(self) -> Vector:
        """Numbers wherever it has them, and otherwise levels."""
        if isinstance(value := self.value(), Numbers | Factor):
            return value
        if isinstance(value, Constants):
            raise InputError(f"{self.node} is a list; to match any of it, write x %in% {self.node}")
        raise InputError(f"{self.node} makes several columns, so it must be a term by itself")

    def numbers(self) -> Numbers:
        if isinstance(vector := self.vector(), Factor):
            raise InputError(f"{self.parent or self.node} needs numbers, but {self._holds_levels}")
        return vector

    def factor(self) -> Factor:
        """As levels, kept as typed."""
        if name := self.column:
            return self.scope.note(name, self.scope.columns.factor(name))
        return vector if isinstance(vector := self.vector(), Factor) else as_factor(vector)

    def levels(self) -> Factor:
        """The same, where nothing says whether levels that differ only in case are one."""
        factor = self.factor()
        if self.column and not self.scope.columns.fitted:
            refuse_case_twins(self.column, factor.by_first_row)
        return factor

    def constants(self) -> tuple[Constant, ...]:
        if isinstance(self.node, Literal):
            return (self.node.value,)  # a long identifier would not survive a float
        match self.value():
            case Constants(items):
                return items
            case Numbers(values, kind) if not np.ndim(values):
                return (str(self.factor().levels[0]) if kind == "date" else float(values),)
        raise InputError(f"in {self.parent}, {self.node} must be a constant")

    def number(self) -> float:
        match self.constants():
            case (int() | float() as number,) if math.isfinite(number):
                return number
        raise InputError(f"in {self.parent}, {self.node} must be one number")

    def freeze[T](self, learn: Callable[[], T]) -> T:
        """What the call that this is an argument of learns from the fit's rows, and then keeps."""
        key = self.parent or self.node
        if key not in self.scope.frozen:
            self.scope.frozen[key] = learn()
        return self.scope.frozen[key]

    def value(self) -> Value:
        with np.errstate(all="ignore"):
            match self.node:
                case Name(name) if self.column:
                    numbers = self.scope.given.get(name) or self.scope.columns.numbers(name)
                    return self.scope.note(name, numbers) if numbers else self.levels()
                case Name(name):
                    return _constant(CONSTANTS[name])
                case Literal(value):
                    return _constant(value)
                case Operation(operator, operands):
                    return operators.apply(operator, *map(self._child, operands))
                case Call() as call:
                    return self._called(call)

    def _child(self, node: Node) -> "Expression":
        return Expression(node, self.scope, self.node)

    def _called(self, call: Call) -> Value:
        signature = inspect.signature(function := function_named(call))
        options = {key.replace(".", "_").lower(): self._child(node) for key, node in call.options}
        try:
            bound = signature.bind(*map(self._child, call.arguments), **options)
        except TypeError:
            takes = listed((name.replace("_", ".") for name in signature.parameters), 10)
            raise InputError(
                f"{call} is not supported with those arguments; {call.function}() takes {takes}"
            ) from None
        return function(*bound.args, **bound.kwargs)

    @property
    def _holds_levels(self) -> str:
        if isinstance(self.node, Literal):
            return f"{self.node} is text; a column's name goes in `backticks`"
        return f"{'column ' * bool(self.column)}{str(self.node)!r} holds levels"


type Reading = Callable[[Expression], Vector | Basis]


def _constant(value: Constant) -> Vector:
    if isinstance(value, str):
        return Factor(np.array(0), (level_name(value),))
    is_boolean = value is None or isinstance(value, bool)  # R's NA is one
    return Numbers(np.array(value, float), "boolean" if is_boolean else "number")
