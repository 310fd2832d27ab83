"""What a written term must say about itself, and the reading of its options."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any

import numpy as np

from naismith.data.formula.algebra import Term
from naismith.data.formula.expression import CONSTANTS, Expression, Reading, Scope
from naismith.data.formula.tree import Call, Literal, Name, Node, names_in
from naismith.data.structures import Placement, Structure
from naismith.data.values import Factor
from naismith.errors import InputError, listed, unknown

# Places the fit's rows, or new ones, in a term's structure.
type Locator = Callable[[Scope], Placement]


class WrittenTerm(ABC):
    readings: list[tuple[Node, Reading]]  # what it evaluates in each row, and as what
    is_population = False  # whether it is part of the fit for a row of no group, site or time

    @abstractmethod
    def build(self, scope: Scope, neighbors: str | None) -> tuple[Structure, Locator]: ...

    @property
    def arguments(self) -> list[Node]:
        return [node for node, _ in self.readings]

    @property
    def identity(self) -> Hashable:
        """Equal for two ways of writing one term."""
        return self

    def meet(self, others: Sequence["WrittenTerm"]) -> None:  # noqa: B027
        """Settle whatever depends on the formula's other terms."""

    def fixed_part(self, fixed: Sequence[Term]) -> list[Term]:
        """The ordinary terms that it adds to those of the formula."""
        return []


def options_of(call: Call, allowed: Collection[str]) -> dict[str, Node]:
    for key, _ in call.options:
        if key not in allowed:
            raise InputError(f"{call.name}() does not support {key!r}; it takes {listed(allowed)}")
    if not all(map(names_in, call.arguments)):
        raise InputError(f"{call.name}() takes columns, not constants")
    return dict(call.options)


def choice(options: dict[str, Node], key: str, choices: Sequence[Any]) -> Any:
    """The first is the default."""
    if (node := options.get(key)) is None:
        return choices[0]
    value = node.value if isinstance(node, Literal) else CONSTANTS.get(str(node))
    if value not in choices:
        raise InputError(unknown(key, value or str(node), choices))
    return value


def as_typed(grouping: Expression) -> Factor:
    """Groups name no coefficient, so even C(id) keeps their spelling."""
    match grouping.node:
        case Call("C" | "factor" | "as.factor", (Name() as column,), ()):
            return grouping.scope(column).factor()
    if not np.ndim((factor := grouping.levels()).codes):
        raise InputError(f"the grouping {str(grouping.node)!r} has only one level; remove it")
    return factor
