"""The right side of one formula, the response's or a submodel's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from naismith.data.design import Effect
from naismith.data.formula.algebra import Terms, expand
from naismith.data.formula.expression import Expression, Reading
from naismith.data.formula.factors import LEVEL_FUNCTIONS
from naismith.data.formula.matrix import ModelMatrix
from naismith.data.formula.support import refuse_unknown_functions
from naismith.data.formula.tree import Call, Name, Node, names_in
from naismith.data.terms import WrittenTerm, written_terms
from naismith.errors import InputError


@dataclass(frozen=True)
class RightSide:
    parameter: str  # that a submodel is for; empty for the response's own formula
    terms: Terms  # with any ordinary ones that its latent terms bring
    latent: list[WrittenTerm]
    offsets: list[Node]

    @classmethod
    def parse(cls, parameter: str, right: Node, dot: Sequence[str]) -> Self:
        terms = expand(right, dot)
        latent = written_terms(terms)
        if any(len(call.arguments) != 1 or call.options for call in terms.offsets):
            raise InputError("offset() takes one column or expression")
        distinct = {frozenset(term): term for term in terms.fixed}
        for added in (own for term in latent for own in term.fixed_part(terms.fixed)):
            distinct.setdefault(frozenset(added), added)
        fixed = distinct.values()
        variables = dict.fromkeys([*terms.variables, *(node for term in fixed for node in term)])
        terms = replace(terms, fixed=tuple(sorted(fixed, key=len)), variables=tuple(variables))
        side = cls(parameter, terms, latent, [call.arguments[0] for call in terms.offsets])
        refuse_unknown_functions(*terms.variables, *(node for node, _ in side.readings))
        return side

    @property
    def readings(self) -> list[tuple[Node, Reading]]:
        """What it evaluates in each row, and as what."""
        used = {node for term in self.terms.fixed for node in term}
        return [
            *((node, Expression.term) for node in self.terms.variables if node in used),
            *((node, Expression.numbers) for node in self.offsets),
            *(reading for term in self.latent for reading in term.readings),
        ]

    @property
    def removed(self) -> set[Node]:
        """As in R, a variable that `-` takes out still needs a value."""
        return set(self.terms.variables) - {node for term in self.terms.fixed for node in term}

    def effects(self, matrix: ModelMatrix) -> list[Effect]:
        """A smooth takes from its column's coefficient any meaning of its own."""
        curves = (term.arguments for term in self.latent if term.is_population)
        terms = [*self.terms.fixed, self.offsets, *curves]
        uses, simple = Counter(name for term in terms for name in names_in(*term)), {}
        for variable in matrix.variables:
            column = column_of(variable.node)
            if column is None or uses[column] > 1 or (variable.node,) not in self.terms.fixed:
                continue
            names = variable.names(is_reduced=variable.spans_intercept)
            if not variable.labels or variable.is_boolean:
                simple[names[0]] = Effect(column)
            elif variable.contrasts == "treatment":
                baseline, *levels = variable.labels
                for name, level in zip(names, levels, strict=True):
                    simple[name] = Effect(column, level, baseline)
        return [
            replace(simple.get(name, Effect()), submodel=self.parameter) for name in matrix.names
        ]


def column_of(node: Node) -> str | None:
    """The column that the node is, or whose levels it has."""
    while isinstance(node, Call) and node.name in LEVEL_FUNCTIONS and node.arguments:
        node = node.arguments[0]
    return node.name if isinstance(node, Name) else None
