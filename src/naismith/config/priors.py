"""Priors as users write them: `normal(0, 100)`, `flat`, or a number that fixes the parameter."""

import ast
import math
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from naismith.errors import InputError, unknown

ARGUMENTS: dict[str, tuple[str, ...]] = {
    "normal": ("mean", "sd"),
    "student_t": ("df", "mean", "sd"),
    "cauchy": ("mean", "sd"),
    "half_normal": ("sd",),
    "half_student_t": ("df", "sd"),
    "half_cauchy": ("sd",),
    "exponential": ("rate",),
    "gamma": ("shape", "rate"),
    "inverse_gamma": ("shape", "scale"),
    "lognormal": ("mean", "sd"),
    "beta": ("a", "b"),
    "uniform": ("lower", "upper"),
    "discrete_gamma": ("shape", "rate", "max"),
    "lkj": ("eta",),
    "flat": (),
    "reciprocal": (),
}
FIXED = "fixed"
MAX_DISCRETE_VALUES = 10_000
_MAY_BE_NEGATIVE = {"mean", "lower", "upper"}


@dataclass(frozen=True)
class PriorSpec:
    name: str
    values: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, self.values)):
            raise InputError(f"{self} must have finite numbers")
        arguments = self.arguments
        for argument, value in arguments.items():
            if value <= 0 and argument not in _MAY_BE_NEGATIVE:
                raise InputError(f"the {argument} of {self} must be above 0")
        if "lower" in arguments and arguments["lower"] >= arguments["upper"]:
            raise InputError(f"the lower end of {self} must be below the upper")
        if "max" in arguments and arguments["max"] not in range(2, MAX_DISCRETE_VALUES + 1):
            raise InputError(
                f"the max of {self} must be a whole number from 2 to {MAX_DISCRETE_VALUES:,}"
            )

    @property
    def arguments(self) -> dict[str, float]:
        return dict(zip(ARGUMENTS.get(self.name, ()), self.values, strict=False))

    @property
    def is_fixed(self) -> bool:
        return self.name == FIXED

    @property
    def is_proper(self) -> bool:
        return self.name not in ("flat", "reciprocal")

    def __str__(self) -> str:
        numbers = ", ".join(repr(float(value)).removesuffix(".0") for value in self.values)
        if self.is_fixed:
            return numbers
        return f"{self.name}({numbers})" if numbers else self.name


def parse_prior(written: Any) -> PriorSpec:
    if isinstance(written, PriorSpec):
        return written
    text = str(written).strip()
    if text.count("(") > text.count(")"):
        raise InputError(
            f"the prior {text!r} is cut short; inside [...] or {{...}}, put it in quotes, "
            "or YAML splits it at the comma"
        )
    try:
        match ast.parse(text, mode="eval").body:
            case ast.Call(func=ast.Name(id=name), args=positional, keywords=keywords):
                named = {str(keyword.arg): _number(keyword.value) for keyword in keywords}
                return _distribution(name.lower(), [_number(node) for node in positional], named)
            case ast.Name(id=name):
                return _distribution(name.lower(), [], {})
            case node:
                return PriorSpec(FIXED, (_number(node),))
    except (SyntaxError, TypeError, ArithmeticError):
        raise InputError(
            f"{text!r} is not a prior; write a number, or a distribution such as normal(0, 10)"
        ) from None


def _number(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            return float(value)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_number(operand)
        case ast.BinOp(op=ast.Div(), left=left, right=right):
            return _number(left) / _number(right)
    raise TypeError


def _distribution(name: str, positional: list[float], named: dict[str, float]) -> PriorSpec:
    if name not in ARGUMENTS:
        raise InputError(unknown("prior", name, ARGUMENTS))
    wanted = ARGUMENTS[name]
    remaining = wanted[len(positional) :]
    if len(positional) > len(wanted) or set(named) != set(remaining):
        form = f"{name}({', '.join(wanted)})" if wanted else name
        raise InputError(f"the {name} prior is written {form}")
    return PriorSpec(name, (*positional, *(named[argument] for argument in remaining)))


type WrittenPrior = Annotated[
    PriorSpec,
    PlainValidator(parse_prior, json_schema_input_type=str | float),
    PlainSerializer(str, return_type=str),
]
