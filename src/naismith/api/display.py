"""A fit as HTML, for a notebook."""

from html import escape

import pandas as pd

from naismith.reporting.answers import Answers
from naismith.reporting.findings import Finding
from naismith.reporting.study_view import StudyView
from naismith.reporting.tables.effects import effect_table

_MOST_ROWS = 40


def as_html(view: StudyView, findings: list[Finding], summary: pd.DataFrame) -> str:
    (model,) = view.study.models.values()
    points = "".join(
        f"<li><b>{'Caution: ' * (own.kind == 'caution')}{escape(own.topic)}.</b> "
        f"{escape(own.text)}</li>"
        for own in findings
    )
    rows, caption = effect_table(Answers(view, model))
    effects = pd.DataFrame(rows).to_html(index=False, max_rows=_MOST_ROWS, border=0)
    estimates = summary.to_html(max_rows=_MOST_ROWS, float_format="{:.4g}".format, border=0)
    # Those classes stop a notebook from reading a column's dollar signs as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><code>{escape(model.record['formula'])}</code>, with "
        f"{escape(model.record['title'])}</p><ul>{points}</ul>"
        + f"<p>{escape(caption)}</p>{effects}" * bool(rows)
        + f"<p>Estimates</p>{estimates}</div>"
    )
