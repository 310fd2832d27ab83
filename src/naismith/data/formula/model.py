"""Turn a formula and a table into a design."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from naismith.arrays import Array
from naismith.data.columns import Columns
from naismith.data.design import Design, Effect, refuse_collinearity
from naismith.data.encoder import Encoder
from naismith.data.formula.algebra import DOT, Terms, expand
from naismith.data.formula.expression import Expression, Reading, Scope
from naismith.data.formula.factors import LEVEL_FUNCTIONS
from naismith.data.formula.matrix import ModelMatrix
from naismith.data.formula.parser import parse_formula
from naismith.data.formula.response import LeftSide
from naismith.data.formula.support import refuse_unsupported
from naismith.data.formula.tree import Call, Name, Node, names_in, walk
from naismith.data.terms import LatentTerm, latent_terms
from naismith.errors import InputError


class Formula:
    """Parsed and checked as far as it can be without data."""

    def __init__(self, text: str, se: str | None = None, neighbors: str | None = None) -> None:
        main, *self._submodels = parse_formula(text)
        self.left, self._right = LeftSide.parse(main.left, se), main.right
        self.neighbors = neighbors
        self._left_columns = names_in(self.left.outcome, *self.left.modifiers.values())
        self.has_dot = DOT in walk(self._right)
        if not self.has_dot:
            latent_terms(self._expanded([]))
        named = dict.fromkeys(self._left_columns + names_in(self._right))
        self.columns = [name for name in named if name != DOT.name]

    def on(self, columns: Columns) -> "ModelFrame":
        """As in R, a function of a whole column sees every row that passed the filter."""
        taken = {place for name in self._left_columns for place in columns.places(name)}
        others = [name for k, name in enumerate(columns.headers) if name and k not in taken]
        terms, scope = self._expanded(others), Scope(columns)
        latent, used = latent_terms(terms), {node for term in terms.fixed for node in term}
        readings: list[tuple[Node, Reading]] = [(self.left.outcome, self.left.reading)]
        readings += [(node, Expression.term) for node in terms.variables if node in used]
        readings += [(node, Expression.numbers) for node in _offsets(terms)]
        readings += [(node, term.reading) for term in latent for node in term.arguments]
        readings += [(node, Expression.numbers) for node in [self.left.known] if node]
        gaps = np.zeros(len(columns.rows), bool)
        for node, reading in readings:
            gaps |= scope.gaps(node, reading)
        for node in set(terms.variables) - used:
            reading = Expression.factor if isinstance(node, Name) else Expression.term
            gaps |= scope.on(columns).gaps(node, reading)
        return ModelFrame(self, terms, latent, scope, gaps)

    def _expanded(self, dot: list[str]) -> Terms:
        terms = expand(self._right, dot)
        refuse_unsupported(self.left, terms, self._submodels)
        if any(self.left.outcome in term for term in terms.fixed):
            raise InputError(f"{str(self.left.outcome)!r} is on both sides of the formula")
        return terms


@dataclass(frozen=True)
class ModelFrame:
    """A formula evaluated on the rows that passed the filter, before any is left out."""

    formula: Formula
    terms: Terms
    latent: list[LatentTerm]
    scope: Scope
    gaps: Array

    @property
    def has_no_trials(self) -> Array:
        """The rows of no successes in no trials, which say nothing."""
        left = self.formula.left
        if "trials" not in left.modifiers or left.known is None:
            return np.zeros(len(self.gaps), bool)
        successes, trials = (self.scope(node).numbers() for node in (left.outcome, left.known))
        return (successes.values == 0) & (trials.values == 0)

    def has_levels_of(self, name: str) -> bool:
        """Whether the column is the response, or a function makes a factor of it."""
        calls = (node for node in self.terms.variables if isinstance(node, Call))
        return self.formula.left.outcome == Name(name) or name in map(_column_of, calls)

    def build(self, columns: Columns, labels: Array) -> tuple[Design, Encoder]:
        """On the rows that the study keeps."""
        left, scope = self.formula.left, Scope(columns, self.scope.frozen, self.scope.read)
        matrix = ModelMatrix(self.terms, scope.on(columns))
        built = [term.build(scope.on(columns), self.formula.neighbors) for term in self.latent]
        locators = [locate for _, locate in built]
        encoder = Encoder(scope, matrix, _offsets(self.terms), left.known, locators)
        predictors = encoder.encode(columns)
        y, response = left.read(scope, scope.complete(left.outcome, left.reading))
        structures = tuple(structure for structure, _ in built)
        fields = vars(predictors).copy()
        if left.known is None:
            fields["known"] = np.ones(len(y))
        design = Design(
            **fields,
            y=y,
            labels=labels,
            response=response,
            effects=self._effects(matrix),
            structures=structures,
        )
        refuse_collinearity(design)
        return design, encoder

    def _effects(self, matrix: ModelMatrix) -> tuple[Effect, ...]:
        terms = [*self.terms.fixed, self.terms.offsets, *(term.arguments for term in self.latent)]
        uses = Counter(name for term in terms for name in names_in(*term))
        simple = {}
        for variable in matrix.variables:
            column = _column_of(variable.node)
            if column is None or uses[column] > 1 or (variable.node,) not in self.terms.fixed:
                continue
            names = variable.names(is_reduced=variable.spans_intercept)
            if not variable.labels or variable.is_boolean:
                simple[names[0]] = Effect(column)
            elif variable.contrasts == "treatment":
                baseline, *levels = variable.labels
                for name, level in zip(names, levels, strict=True):
                    simple[name] = Effect(column, level, baseline)
        return tuple(simple.get(name, Effect()) for name in matrix.names)


def _offsets(terms: Terms) -> list[Node]:
    for call in terms.offsets:
        if len(call.arguments) != 1 or call.options:
            raise InputError("offset() takes one column or expression")
    return [call.arguments[0] for call in terms.offsets]


def _column_of(node: Node) -> str | None:
    """The column that the node is, or whose levels it has."""
    while isinstance(node, Call) and node.name in LEVEL_FUNCTIONS and node.arguments:
        node = node.arguments[0]
    return node.name if isinstance(node, Name) else None
