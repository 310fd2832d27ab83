"""The one figure of what the leading model found."""

from naismith.reporting.answers import Answers
from naismith.reporting.figures.canvas import Gallery
from naismith.reporting.figures.effects import forests, panels
from naismith.reporting.findings import effects as findings
from naismith.reporting.markup import Markdown
from naismith.reporting.meta_analysis import pooled
from naismith.reporting.study_view import StudyView

_ALT_LENGTH = 500


def effects(view: StudyView, gallery: Gallery) -> Markdown:
    if view.leading is None:
        return Markdown("")
    answers = Answers(view, view.leading)
    if found := pooled(answers):
        figure, caption = forests.studies(answers, found)
    elif not answers.predictors:
        figure, caption = panels.overall(answers)
    elif layout := panels.layout(answers):
        figure, caption = panels.draw(answers, layout)
    else:
        figure, caption = forests.effects(answers)
    return gallery.add(figure, "effects", caption, _alt(view))


def _alt(view: StudyView) -> str:
    """The findings that the figure shows, in whole sentences."""
    text = " ".join(found.text for found in findings.effects(view) if found.kind == "answer")
    end = text.find(". ", _ALT_LENGTH)
    return (text if end < 0 else text[: end + 1]) or "The fitted value, over the data."
