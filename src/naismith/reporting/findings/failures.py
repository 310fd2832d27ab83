"""The models that failed their verdict."""

from collections.abc import Iterator

from naismith.reporting.findings.finding import Finding
from naismith.reporting.study_view import StudyView
from naismith.reporting.words import model_name, without_codes

# What to do, by a word of the problem.
_REMEDIES = {
    "exact fit": "use Normal errors, or a family for counts.",
    "tied": "use Normal errors, or a family for counts.",
    "stuck": "set samplers to auto.",
    "disagree": "trust neither sampler, and look for several answers in the supplement’s traces.",
    "divergence": "state tighter priors, or simplify the model.",
    "": "set samplers to auto, raise max_draws, or state tighter priors.",
}


def failures(view: StudyView) -> Iterator[Finding]:
    for model in view.study.models.values():
        for problem in model.record["problems"]:
            remedy = next(text for word, text in _REMEDIES.items() if word in problem)
            yield Finding(
                "Failed",
                f"The {model_name(model)} model is kept out of every finding: "
                f"{without_codes(problem)}. What to do: {remedy}",
                "failure",
            )
