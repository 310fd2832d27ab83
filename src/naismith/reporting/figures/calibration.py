"""The ranks from simulation-based calibration."""

from naismith.reporting import numbers
from naismith.reporting.figures.canvas import Gallery, legend, panels, series, short, uniformity
from naismith.reporting.markup import Markdown
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

_MOST_PANELS = 8


def ranks(view: StudyView, model: ModelResults, gallery: Gallery) -> Markdown:
    tests, found = model.table("calibration"), model.table("ranks")
    if tests.empty:
        return Markdown("")
    worst = tests.groupby("parameter", sort=False)["p_value"].min()
    names = worst.index[worst.index.isin(worst.nsmallest(_MOST_PANELS).index)]
    figure, axes = panels(len(names), across=4, height=1.6, sharey=True)
    for panel, name in zip(axes, names, strict=True):
        own = found[found["parameter"] == name].groupby("sampler", sort=False)["rank"]
        for index, (sampler, values) in enumerate(own):
            uniformity(panel, values.to_numpy(), not index, label=sampler, **series(index))
        panel.set(title=short(view.parameter(model, name), 24), xlabel="Rank")
    axes[0].set_ylabel("Excess share below")
    legend(figure, axes)
    caption = (
        f"Calibration{view.under(model)}: the ECDF of each true value’s rank, less the uniform "
        "one. The whole of a correct sampler’s curve stays in the band 95% of the time."
    )
    if len(names) < len(worst):
        caption += f" These are the {len(names)} least uniform."
    outcome = "fail" if model.calibration["problems"] else "pass"
    alt = (
        f"The ranks {outcome} as uniform. Those of {view.parameter(model, str(worst.idxmin()))} "
        f"are the least so, with a p of {numbers.plain(worst.min(), 2)}."
    )
    return gallery.add(figure, f"{model.name}-ranks", caption, alt)
