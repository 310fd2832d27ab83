"""Models and priors as typeset maths. Users' names never enter it: coefficients are numbered."""

import math
from typing import Any

from naismith.reporting.markup import Markdown, maths
from naismith.results import ModelResults

_SYMBOLS = {"sigma": r"\sigma", "sigma2": r"\sigma^2", "omega": r"\omega", "nu": r"\nu"}
_SYMBOLS |= {"dispersion": r"\phi", "rate": r"e^{\beta_0}", "gp.range": r"\ell"}
_SYMBOLS |= {"car.mixing": r"\psi", "car.rho": r"\rho"}
_DEFINITIONS = {"omega": r"\omega = 1/\sigma^2"}
_LAWS = {
    "student_t": "Student-t",
    "half_normal": "Half-Normal",
    "half_student_t": "Half-Student-t",
    "half_cauchy": "Half-Cauchy",
    "inverse_gamma": "Inverse-Gamma",
    "discrete_gamma": "Discrete-Gamma",
}
_MOST_TERMS = 5


def model_equation(model: ModelResults) -> Markdown:
    record = model.record
    terms = [rf"\beta_{{{j}}} x_{{i{j}}}" if j else r"\beta_{0}" for j in _indices(model).values()]
    if len(terms) > _MOST_TERMS:
        terms = [*terms[:2], r"\cdots", terms[-1]]
    terms += ["o_i"] * record["has_offset"]
    terms += [f"{letter}_{{j[i]}}" for letter, _ in latent_symbols(model)]
    parts = [record["equation"], rf"\eta_i = {' + '.join(terms) or 0}"]
    parts += [
        _DEFINITIONS[p["quantity"]] for p in record["priors"] if p["quantity"] in _DEFINITIONS
    ]
    lines = [r", \qquad ".join(parts)]
    if record["link"] != "identity" or record["terms"]:
        lines = [parts[0], r", \qquad ".join(parts[1:])]
    for term, (letter, scale) in zip(record["terms"], latent_symbols(model), strict=True):
        lines.append(term["equation"].replace("TAU", scale).replace("U", letter))
    return Markdown("\n\n".join(f"$${line}$$" for line in lines))


def latent_symbols(model: ModelResults) -> list[tuple[str, str]]:
    """The symbols of each latent term's values, and of its sd."""
    count = len(model.record["terms"])
    if count == 1:
        return [("u", r"\tau")]
    return [(f"u^{{({k})}}", rf"\tau_{{{k}}}") for k in range(1, count + 1)]


def symbol(model: ModelResults, name: str) -> str:
    scales = zip(model.record["terms"], latent_symbols(model), strict=True)
    symbols = _SYMBOLS | {term["parameters"][0]: scale for term, (_, scale) in scales}
    symbols |= {name: rf"\beta_{{{j}}}" for name, j in _indices(model).items()}
    return symbols.get(name, rf"\text{{{name}}}")


def prior_equation(model: ModelResults, prior: dict[str, Any]) -> Markdown:
    name, law, arguments = (
        symbol(model, prior["quantity"]),
        prior["distribution"],
        prior["arguments"],
    )
    if prior["is_centred"]:
        name += r" + \bar{x}^\top \beta"
    if joint := model.record["joint_prior"] if prior["key"] == "coefficients" else None:
        j = list(model.record["effects"]).index(prior["parameter"])
        arguments = [joint["mean"][j], math.sqrt(joint["cov"][j][j])]
    if law == "fixed":
        return maths(f"{name} = {_number(arguments[0])}")
    if law in ("flat", "reciprocal"):
        return maths(rf"p({name}) \propto {1 if law == 'flat' else f'1/{name}'}")
    written = rf"\text{{{_LAWS.get(law, law.capitalize())}}}({', '.join(map(_number, arguments))})"
    if limits := prior["truncated_to"]:
        lower, upper = limits
        written += (
            rf",\ {name} > {lower:g}" if upper is None else rf",\ {lower:g} < {name} < {upper:g}"
        )
    return maths(rf"{name} \sim {written}")


def _indices(model: ModelResults) -> dict[str, int]:
    slopes = [name for name in model.record["effects"] if name != "Intercept"]
    intercept = {"Intercept": 0} if "Intercept" in model.record["effects"] else {}
    return intercept | {name: j for j, name in enumerate(slopes, start=1)}


def _number(value: float) -> str:
    digits, _, power = f"{value:.6g}".partition("e")
    return rf"{digits} \times 10^{{{int(power)}}}" if power else digits
