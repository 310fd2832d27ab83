"""What is parsed but cannot be fitted, refused by name before any data are read."""

from naismith.data.formula.algebra import LATENT_FUNCTIONS
from naismith.data.formula.factors import CONTRASTS
from naismith.data.formula.functions import function_named
from naismith.data.formula.response import LeftSide
from naismith.data.formula.tree import Call, Node, walk
from naismith.errors import InputError


def refuse_unsupported(left: LeftSide) -> None:
    if isinstance(left.outcome, Call) and left.outcome.name == "Surv":
        raise InputError("Surv(): censored responses are not supported")
    for name in left.modifiers:
        if name not in ("se", "trials"):
            raise InputError(f"{name}() is not supported on the response; se() and trials() are")
    arguments = (node for call in left.modifiers.values() for node in call.arguments)
    refuse_unknown_functions(left.outcome, *arguments)


def refuse_unknown_functions(*nodes: Node) -> None:
    for call in (node for node in walk(*nodes) if isinstance(node, Call)):
        if call.name in ("offset", *LATENT_FUNCTIONS):
            raise InputError(f"{call.name}() must stand by itself in a formula, joined by +")
        if call.name.removeprefix("contr.").lower() not in CONTRASTS:
            function_named(call)
