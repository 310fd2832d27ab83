"""The report's figures, as matplotlib's own."""

import io
from functools import cache, partial
from importlib import import_module
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from naismith.errors import InputError, unknown
from naismith.reporting.markup import Markdown
from naismith.reporting.study_view import StudyView

KINDS = "effects", "checks", "trace", "latent"


class _Collector(list[Figure]):
    """Stands in for the gallery, which would save them."""

    def add(self, figure: Figure, *_: Any, **__: Any) -> Markdown:
        self.append(figure)
        return Markdown("")


def plot(view: StudyView, kind: str, term: int) -> Figure:
    if kind not in KINDS:
        raise InputError(unknown("plot", kind, KINDS))
    (model,), drawn = view.study.models.values(), _Collector()
    with mpl.rc_context(_style()):
        from naismith.reporting import figures

        gallery: Any = drawn
        if kind == "checks":
            figures.adequacy.replicates(view, model, gallery)
        elif kind == "trace":
            figures.draws.traces(view, model, model.record["runs"][0], gallery)
        elif kind == "latent":
            figures.latent.terms(view, model, gallery)
        if kind == "effects" or (kind == "latent" and model.record["terms"] and not drawn):
            figures.effects.effects(view, gallery)  # which is where a smooth is drawn
        if not drawn:
            lacking = "latent terms, such as (1 | g)" if kind == "latent" else "free parameters"
            raise InputError(f"the model has no {lacking} to plot")
        if term not in range(len(drawn)):
            raise InputError(f"`term` counts the figures from 0, and there are {len(drawn)}")
        (figure := drawn[term]).draw_without_rendering()  # while the style holds
    figure._repr_png_ = partial(_png, figure)  # type: ignore[attr-defined]
    return figure


@cache
def _style() -> Any:
    """The figures' module sets it on import, which must not restyle the user's own plots."""
    with mpl.rc_context():
        before = dict(dict.items(mpl.rcParams))
        import_module("naismith.reporting.figures")
        return {key: value for key, value in dict.items(mpl.rcParams) if before[key] != value}


def _png(figure: Figure) -> bytes:
    """A notebook shows a figure by this, even where pyplot was never imported."""
    figure.savefig(image := io.BytesIO(), format="png", dpi=130)
    return image.getvalue()
