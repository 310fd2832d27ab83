"""What the leading model says of each predictor, in the data's own units."""

from collections.abc import Iterator

from naismith.reporting.answers import Answers
from naismith.reporting.findings.effects import marginal, ratios, response
from naismith.reporting.findings.finding import Finding
from naismith.reporting.study_view import StudyView

_WRITERS = (
    *(response.events, response.overall, marginal.predictors, ratios.ratios, ratios.hazards),
    *(response.contrasts, marginal.left_out, response.default_family, response.tails),
)


def effects(view: StudyView) -> Iterator[Finding]:
    if view.leading and view.leading.record.get("marginal"):
        answers = Answers(view, view.leading)
        for write in _WRITERS:
            yield from write(answers)
