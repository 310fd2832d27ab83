"""What is parsed but cannot be fitted, refused by name before any data are read."""

from collections.abc import Sequence

from naismith.data.formula.algebra import LATENT_FUNCTIONS, Bar, Terms
from naismith.data.formula.factors import CONTRASTS
from naismith.data.formula.functions import function_named
from naismith.data.formula.response import LeftSide
from naismith.data.formula.tree import Call, Equation, Node, walk
from naismith.errors import InputError

_TERMS = {
    "s": "smooths are not supported; write ns(x, 4) for a spline of fixed flexibility",
    "ar1": "serial correlation is not supported",
}


def refuse_unsupported(left: LeftSide, right: Terms, submodels: Sequence[Equation]) -> None:
    if submodels:
        raise InputError(f"a submodel, such as this for {submodels[0].left}, is not supported")
    if isinstance(left.outcome, Call) and left.outcome.name == "Surv":
        raise InputError("Surv(): censored responses are not supported")
    for name in left.modifiers:
        if name not in ("se", "trials"):
            raise InputError(f"{name}() is not supported on the response; se() and trials() are")
    nodes = [left.outcome, *right.variables]
    nodes += [node for call in left.modifiers.values() for node in call.arguments]
    for term in (*right.offsets, *right.latent):
        if isinstance(term, Bar):
            if term.slopes != Terms(True, (), (), (), ()):
                raise InputError(
                    f"{term.written} asks for random slopes, which are not supported; "
                    f"write (1 | {':'.join(map(str, term.grouping))}) for random intercepts"
                )
            nodes += term.grouping
        elif term.name in _TERMS:
            raise InputError(f"{term}: {_TERMS[term.name]}")
        else:
            nodes += term.arguments
    refuse_unknown_functions(*nodes)


def refuse_unknown_functions(*nodes: Node) -> None:
    for call in (node for node in walk(*nodes) if isinstance(node, Call)):
        if call.name in ("offset", *LATENT_FUNCTIONS):
            raise InputError(f"{call.name}() must stand by itself in a formula, joined by +")
        if call.name.removeprefix("contr.").lower() not in CONTRASTS:
            function_named(call)
