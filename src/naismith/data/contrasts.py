"""Named linear combinations of coefficients."""

import re

from formulaic.errors import FormulaicError
from formulaic.utils.constraints import LinearConstraints

from naismith.data.design import Contrast
from naismith.errors import InputError, unknown


def parse_contrast(text: str, names: tuple[str, ...]) -> Contrast:
    """`2 * x - region[T.North]`: coefficients go by their own names, with or without backticks."""
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = rf"`?(?<![\w.])({longest_first})(?![\w.\[:])`?"
    aliased = re.sub(pattern, lambda found: f"_b{names.index(found[1])}_", text) if names else text
    if stray := re.search(r"(?<![\w.])(?!_b\d+_)[^\W\d][^\s`*/+-]*", aliased):
        raise InputError(unknown("coefficient", stray[0], names))
    try:
        parsed = LinearConstraints.from_spec(aliased, [f"_b{j}_" for j in range(len(names))])
        (weights,), (value,) = parsed.constraint_matrix, parsed.constraint_values
    except (FormulaicError, RuntimeError, ValueError, ArithmeticError):
        raise InputError(f"{text!r} is not a linear combination of coefficients") from None
    return Contrast(weights, -float(value))
