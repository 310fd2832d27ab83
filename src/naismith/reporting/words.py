"""What the report's main part calls things: plain words, where the supplement has files' names."""

import re
from dataclasses import fields
from typing import Any, Self

from naismith.errors import listed
from naismith.reporting.study_view import StudyView, owner_of
from naismith.results import ModelResults

_PARAMETERS = {
    **dict.fromkeys(("Intercept", "intercept"), "the baseline level"),
    **dict.fromkeys(("slopes", "coefficients"), "the effects"),
    **dict.fromkeys(("sigma", "sigma2", "omega"), "the rows’ scatter"),
    "nu": "the weight of the tails",
    "rate": "the rate",
    "dispersion": "the counts’ extra variation",
    "shape": "the distribution’s shape",
    "precision": "the shares’ scatter",
    "zero": "the zero part",
    "thresholds": "the cut-points",
    "gp.sd": "the size of the spatial variation",
    "gp.range": "the reach of the spatial variation",
    "car.sd": "the spread between areas",
    "car.rho": "the likeness of neighbours",
    "car.mixing": "the spatial share of the spread between areas",
    "ar1.sd": "the size of the drift over time",
    "ar1.rho": "the persistence of the drift over time",
}
_TERMS = {
    "groups": "differences between the levels of {}",
    "sites": "smooth variation over {}",
    "areas": "likeness between neighbouring levels of {}",
    "smooth": "a curve of any smooth shape along {}",
    "series": "a drift along {}, so that rows close in time are alike",
}


class PlainView(StudyView):
    """A view whose names a reader needs no manual for."""

    @classmethod
    def of(cls, view: StudyView) -> Self:
        return cls(**{field.name: getattr(view, field.name) for field in fields(view)})

    def under(self, *models: ModelResults) -> str:
        names = f"{listed(map(model_name, models))} model{'s' * (len(models) > 1)}"
        return f" under the {names}" if len(self.study.models) > 1 else ""

    def parameter(self, model: ModelResults, name: str) -> str:
        """Of a parameter, or of a prior's key."""
        is_coefficient = name in model.record["effects"]
        if is_coefficient and (owner := owner_of(model, name)):
            own = super().parameter(model, name).removeprefix(f"{owner}.")
            own = _PARAMETERS[own] if own == "Intercept" else without_codes(own)
            is_category = model.record["has_categories"]
            return f"{own} in {f'the odds of {owner}' if is_category else _PARAMETERS[owner]}"
        if is_coefficient and model.record["effects"][name]["column"]:  # it can have any name
            return super().parameter(model, name)
        if name in _PARAMETERS:
            return _PARAMETERS[name]
        if found := re.fullmatch(r"sd\(s\(([^,]+).*\)\).*", name):
            return f"the bendiness of the curve along {self.label(found[1])}"
        if found := re.fullmatch(r"center\(([^()]+)\)", name):
            return f"the overall trend along {self.label(found[1])}"
        if found := re.fullmatch(r"(sd|cor)\((?:(.+) \| )?(.+)\)", name):
            kind = "spread" if found[1] == "sd" else "correlation"
            of = f" of {without_codes(found[2])}" if found[2] else ""
            return f"the {kind}{of} between the levels of {self.label(found[3])}"
        head, _, rest = name.partition(".")
        if rest and head in _PARAMETERS:  # one effect's prior, or a coefficient of a submodel
            within = f" in {_PARAMETERS[head]}" * (head != "slopes")
            return self.parameter(model, rest) + within
        return without_codes(super().parameter(model, name))


def model_name(model: ModelResults) -> str:
    return spoken(model.name, model.record)


def spoken(name: str, record: dict[str, Any]) -> str:
    """A model that is named after its family is spelt as its title or equation spells that."""
    words, spellings = name.split("_"), f"{record['title']} {record.get('equation', '')}"
    found = re.search("(?i)" + "[- ]".join(map(re.escape, words)), spellings)
    if found and name == record["family"]:
        return found[0]
    text = " ".join(words)
    if name == record["family"]:
        return text.replace("zero inflated", "zero-inflated").replace("poisson", "Poisson")
    return text


def without_codes(text: str) -> str:
    """'factor(arm)[T.b]:sex[T.male]' becomes 'arm (b) × sex (male)'."""
    text = re.sub(
        r"\b(?:C|factor|as\.factor|ordered|relevel)\(([^(),]+)[^()]*\)(?=\[)", r"\1", text
    )
    return re.sub(r"\[T\.(.*?)\](:?)", lambda m: f" ({m[1]})" + " × " * bool(m[2]), text)


def question(view: StudyView) -> str:
    """The study's goal, or else the one that its formula implies."""
    if view.wording.goal or (model := view.leading) is None:
        return view.wording.goal or ""
    subject = _subject(view, model)
    if columns := _predictors(view, model) or _term_columns(model):
        return f"How does {subject} vary with {listed(map(view.label, columns), 8)}?"
    return f"What do the data say of {subject}?"


def model_in_words(view: StudyView, model: ModelResults) -> str:
    record, columns = model.record, _predictors(view, model)
    rows = (
        f"{view.cases:,} cases in " * view.has_weights + f"{view.study.record['used_rows']:,} rows"
    )
    subject, names = _subject(view, model), listed(map(view.label, columns), 8)
    opening = f"relates {subject} to {names}" if columns else f"estimates {subject}"
    sentences = [f"From {rows}, it {opening}."]
    if crossed := _interacting(model, columns):
        names = listed(map(view.label, crossed), 8)
        sentences.append(f"The effects of {names} may depend on one another.")
    if terms := dict.fromkeys(_term(view, term) for term in record["terms"]):
        sentences.append(f"It allows for {listed(terms)}.")
    tolerant = ", which allow for a few extreme values" * record["heavy_tailed"]
    return " ".join([*sentences, f"It has {record['title']}{tolerant}."])


def _subject(view: StudyView, model: ModelResults) -> str:
    record = model.record
    label = view.label(record["response_columns"][0])
    if record.get("is_survival"):
        return "survival"
    if record["outcomes"] and not record.get("has_categories"):
        return f"the chance that {label} is {record['outcomes'][1]}"
    if record["has_trials"] or (record["has_exposure"] and record["has_offset"]):
        return f"the rate of {label}"
    return label if record["response"] in record["response_columns"] else view.response(model)


def _predictors(view: StudyView, model: ModelResults) -> list[str]:
    """The columns that its coefficients and curves are made of, in the formula's order."""
    curves = [c for t in model.record["terms"] if t["kind"] == "smooth" for c in t["columns"]]
    columns = view.study.record["columns"]
    found = [c for name in model.record["effects"] for c in _named_in(name, columns)]
    return list(dict.fromkeys([*found, *curves]))


def _interacting(model: ModelResults, columns: list[str]) -> list[str]:
    products = (name for name in model.record["effects"] if ":" in _without_levels(name))
    each = (found for name in products if len(found := _named_in(name, columns)) > 1)
    return list(dict.fromkeys(column for found in each for column in found))


def _named_in(coefficient: str, columns: list[str]) -> list[str]:
    text = _without_levels(coefficient)
    return [c for c in columns if re.search(rf"(?<!\w){re.escape(c)}(?![\w(])", text)]


def _without_levels(coefficient: str) -> str:
    return re.sub(r"\[.*?\](?=:|$)", "", coefficient)


def _term_columns(model: ModelResults) -> list[str]:
    return list(dict.fromkeys(c for term in model.record["terms"] for c in term["columns"]))


def _term(view: StudyView, term: dict[str, Any]) -> str:
    if term["kind"] not in _TERMS:
        return term["title"]
    return _TERMS[term["kind"]].format(listed(map(view.label, term["columns"])))
