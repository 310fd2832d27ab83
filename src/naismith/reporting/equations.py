"""Models and priors as typeset maths. Users' names never enter it: coefficients are numbered."""

import math
import re
from itertools import combinations
from typing import Any

from naismith.reporting.markup import Markdown, maths
from naismith.results import ModelResults

type Record = dict[str, Any]

_SYMBOLS = {"sigma": r"\sigma", "sigma2": r"\sigma^2", "omega": r"\omega", "nu": r"\nu"}
_SYMBOLS |= {"dispersion": r"\phi", "precision": r"\phi", "shape": r"\alpha", "zero": r"\pi"}
_SYMBOLS |= {"threshold": r"\kappa", "rate": r"e^{\beta_0}"}
_TERM_SYMBOLS = {"range": r"\ell", "mixing": r"\psi", "rho": r"\rho"}
_DEFINITIONS = {"omega": r"\omega = 1/\sigma^2"}
_SUBMODEL_LINKS = {"zero": r"\mathrm{logit}\,"}  # every other parameter is positive
_LAWS = {
    "student_t": "Student-t",
    "half_normal": "Half-Normal",
    "half_student_t": "Half-Student-t",
    "half_cauchy": "Half-Cauchy",
    "inverse_gamma": "Inverse-Gamma",
    "discrete_gamma": "Discrete-Gamma",
    "lkj": "LKJ",
}
_MOST_TERMS, _MOST_PREDICTORS = 5, 4


def model_equation(model: ModelResults) -> Markdown:
    record = model.record
    first, *others = (_linear_predictor(record, name) for name in predictors(record))
    if len(others) >= _MOST_PREDICTORS:
        others = [r"\vdots", others[-1]]
    defined = [p["quantity"] for p in record["priors"] if p["quantity"] in _DEFINITIONS]
    lines = [
        record["equation"],
        r", \qquad ".join([first, *map(_DEFINITIONS.__getitem__, defined)]),
    ]
    if not (record["scale"] or record["terms"] or others) and r"\quad" not in lines[0]:
        lines = [r", \qquad ".join(lines)]
    lines += others
    for term, (letter, scale) in zip(record["terms"], _latent_symbols(record), strict=True):
        lines.append(term["equation"].replace("TAU", scale).replace("U", letter))
    return Markdown("\n\n".join(f"$${line}$$" for line in lines))


def predictors(record: Record) -> list[str]:
    """What each linear predictor models: a parameter or a category. The main one's is empty."""
    owners = [own["submodel"] for own in [*record["effects"].values(), *record["terms"]]]
    named = list(dict.fromkeys([*owners, *record["submodels"]]))
    return named if is_categorical(record) else ["", *filter(None, named)]


def is_categorical(record: Record) -> bool:
    """Whether each category after the first has a linear predictor."""
    return bool(record.get("has_categories") and not record.get("is_ordered"))


def prior_equation(model: ModelResults, prior: Record) -> Markdown:
    record, law, arguments = model.record, prior["distribution"], prior["arguments"]
    name = _symbol(record, prior["quantity"])
    if prior["is_centred"] and (effect := record["effects"].get(prior["parameter"])):
        name += rf" + \bar{{x}}^\top \beta{_mark(record, effect['submodel'])}"
    elif prior["is_centred"]:  # a threshold, from which the linear predictor is taken
        name += r" - \bar{x}^\top \beta"
    if joint := record["joint_prior"] if prior["key"] == "coefficients" else None:
        j = list(record["effects"]).index(prior["parameter"])
        arguments = [joint["mean"][j], math.sqrt(joint["cov"][j][j])]
    if law == "fixed":
        return maths(f"{name} = {_number(arguments[0])}")
    if law in ("flat", "reciprocal"):
        return maths(rf"p({name}) \propto {1 if law == 'flat' else f'1/{name}'}")
    if law == "lkj" and name.startswith(r"\Omega"):  # it is a prior on the whole matrix
        name = name.partition("_")[0]
    elif law == "lkj" and arguments == [1]:
        law, arguments = "uniform", [-1, 1]
    written = rf"\text{{{_LAWS.get(law, law.capitalize())}}}({', '.join(map(_number, arguments))})"
    if limits := prior["truncated_to"]:
        lower, upper = limits
        written += (
            rf",\ {name} > {lower:g}" if upper is None else rf",\ {lower:g} < {name} < {upper:g}"
        )
    return maths(rf"{name} \sim {written}")


def _linear_predictor(record: Record, owner: str) -> str:
    mark = _mark(record, owner)
    summands = [
        rf"\beta{mark}_{{{j}}}" + f" x_{{i{j}}}" * bool(j) for j in _indices(record, owner).values()
    ]
    if len(summands) > _MOST_TERMS:
        summands = [*summands[:2], r"\cdots", summands[-1]]
    summands += ["o_i"] * (record["has_offset"] and not owner)
    for term, (letter, _) in zip(record["terms"], _latent_symbols(record), strict=True):
        if term["submodel"] == owner:
            summands.append(term.get("summand", "U_{j[i]}").replace("U", letter))
    left = r"\eta_i"
    if is_categorical(record):
        left = rf"\eta_{{i{mark.strip('^{()}')}}}"
    elif owner:
        left = _SUBMODEL_LINKS.get(owner, r"\log") + f" {_family_symbol(owner)}_i"
    return f"{left} = {' + '.join(summands) or 0}"


def _mark(record: Record, owner: str) -> str:
    """The superscript of one linear predictor's coefficients."""
    if is_categorical(record):
        return f"^{{({predictors(record).index(owner) + 2})}}"
    return f"^{{{_family_symbol(owner)}}}" if owner else ""


def _indices(record: Record, owner: str) -> dict[str, int]:
    names = [name for name, effect in record["effects"].items() if effect["submodel"] == owner]
    intercept = {name: 0 for name in names if name in ("Intercept", f"{owner}.Intercept")}
    slopes = [name for name in names if name not in intercept]
    return intercept | {name: j for j, name in enumerate(slopes, start=1)}


def _latent_symbols(record: Record) -> list[tuple[str, str]]:
    """The symbols of each latent term's values, and of its sd."""
    count = len(record["terms"])
    if count == 1:
        return [("u", r"\tau")]
    return [(f"u^{{({k})}}", rf"\tau_{{{k}}}") for k in range(1, count + 1)]


def _symbol(record: Record, name: str) -> str:
    if effect := record["effects"].get(name):
        owner = effect["submodel"]
        return rf"\beta{_mark(record, owner)}_{{{_indices(record, owner)[name]}}}"
    for term, (_, scale) in zip(record["terms"], _latent_symbols(record), strict=True):
        if name in term["parameters"]:
            return _term_symbols(term, scale)[term["parameters"].index(name)]
    return _family_symbol(name)


def _term_symbols(term: Record, scale: str) -> list[str]:
    """In the order of its parameters."""
    if (width := len(term["labels"])) == 1:
        return [scale, *(_TERM_SYMBOLS[p.rpartition(".")[2]] for p in term["parameters"][1:])]
    places, star = range(1, width + 1), "^{*}" * term["is_whitened"]
    return [
        *(f"({scale}{star})_{{{a}}}" if "_" in scale else f"{scale}{star}_{{{a}}}" for a in places),
        *(rf"\Omega{star}_{{{a},{b}}}" for a, b in combinations(places, 2)),
    ]


def _family_symbol(name: str) -> str:
    """Of `shape` or `threshold[2]`. One with no letter of its own is spelt out."""
    stem, _, index = name.removesuffix("]").partition("[")
    letter = _SYMBOLS.get(stem) or rf"\text{{{re.sub('[^A-Za-z0-9]', ' ', stem)}}}"
    return f"{letter}_{{{index}}}" if index.isdigit() else letter


def _number(value: float) -> str:
    digits, _, power = f"{value:.6g}".partition("e")
    return rf"{digits} \times 10^{{{int(power)}}}" if power else digits
