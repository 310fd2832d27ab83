"""Functions that are unknown or out of place, refused by name before any data are read."""

from naismith.data.formula.algebra import LATENT_FUNCTIONS
from naismith.data.formula.factors import CONTRASTS
from naismith.data.formula.functions import function_named
from naismith.data.formula.tree import Call, Node, walk
from naismith.errors import InputError


def refuse_unknown_functions(*nodes: Node) -> None:
    for call in (node for node in walk(*nodes) if isinstance(node, Call)):
        if call.name in ("offset", *LATENT_FUNCTIONS):
            raise InputError(f"{call.name}() must stand by itself in a formula, joined by +")
        if call.name.removeprefix("contr.").lower() not in CONTRASTS:
            function_named(call)
