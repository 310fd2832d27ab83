"""The priors that a model used, and where each came from."""

from typing import Any

from naismith.reporting.equations import prior_equation
from naismith.reporting.markup import Markdown, table
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

_MARGIN, _WHITENED = "margin of the default joint Normal", "default, on orthonormal columns"
_EXPLANATIONS = {
    _MARGIN: " Default slopes are jointly Normal, under a g-prior; each is shown alone.",
    _WHITENED: (
        " A starred sd or correlation is that of the varying columns once they are made "
        "orthonormal, so that their origins and units cannot matter."
    ),
}


def priors(view: StudyView, model: ModelResults) -> Markdown:
    rows = [
        {
            "Parameter": view.parameter(model, prior["quantity"]),
            "Prior": prior_equation(model, prior),
            "Origin": _origin(model.record, prior),
        }
        for prior in model.record["priors"]
    ]
    origins = {row["Origin"] for row in rows}
    notes = "".join(text for origin, text in _EXPLANATIONS.items() if origin in origins)
    return table(rows, f"The priors used{view.under(model)}.{notes}")


def _origin(record: dict[str, Any], prior: dict[str, Any]) -> str:
    if prior["key"] == "coefficients":
        return "margin of the stated joint Normal"
    if not prior["is_default"]:
        return "stated"
    if any(t.get("is_whitened") and prior["parameter"] in t["parameters"] for t in record["terms"]):
        return _WHITENED
    alike = sum(p["is_default"] and p["key"] == prior["key"] for p in record["priors"])
    return _MARGIN if prior["key"].endswith("slopes") and alike > 1 else "default"
