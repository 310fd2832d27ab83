"""The irises with each model's boundary, and the gaps between the models."""

import numpy as np
import pandas as pd

from naismith.arrays import evenly
from naismith.reporting import numbers
from naismith.reporting.figures.canvas import COLOURS, INK, MARKERS, Gallery, dots, legend, panels
from naismith.reporting.markup import Markdown
from naismith.results import MissingResult, ModelResults, StudyResults

# Each model's panel: the column along the bottom, and the one that its boundary is solved for.
AXES = {"sepal": ("sepal_width", "sepal_length"), "petal": ("sepal_width", "petal_width")}


def odds_ratio(model: ModelResults, name: str, step: float) -> str:
    row = model.parameter(name) * step
    median, lower, upper = (
        numbers.from_log(row[k], row["mcse_interval"]) for k in ("median", "lower", "upper")
    )
    return f"{median} ({lower} to {upper})"


def gaps(study: StudyResults) -> dict[str, float]:
    rows = study.table("comparison").set_index("model")[["elpd_loo", "log_evidence"]]
    elpd, log_evidence = rows.loc["petal"] - rows.loc["sepal"]
    return {"elpd": elpd, "log_evidence": log_evidence}


def boundary_figure(study: StudyResults, gallery: Gallery) -> Markdown:
    figure, axes = panels(2, height=2.6)
    for panel, (name, (x, y)) in zip(axes, AXES.items(), strict=True):
        model = study.model(name)
        if (
            not {x, y, "Intercept"} <= set(model.record["effects"])
            or not model.record["maximum_likelihood"]
        ):
            raise MissingResult(f"the {name} model has changed")
        flowers = pd.read_csv(study.record["path"]).iloc[model.table("outliers")["row"] - 1]
        for index, (species, own) in enumerate(flowers.groupby("species")):
            dots(panel, own[x], own[y], COLOURS[index], marker=MARKERS[index], label=species)
        panel.set(xlim=panel.get_xlim(), ylim=panel.get_ylim(), title=f"{name} model")
        panel.set(xlabel=f"{x.replace('_', ' ')} (cm)", ylabel=f"{y.replace('_', ' ')} (cm)")
        betas = pd.DataFrame({key: draws.ravel() for key, draws in model.draws().items()})
        betas = pd.concat(
            [betas.iloc[evenly(np.arange(len(betas)), 40)], betas.mean().to_frame().T]
        )
        others = [key for key in model.record["effects"] if key not in (x, y, "Intercept")]
        level, ends = (
            betas["Intercept"] + betas[others] @ flowers[others].mean(),
            np.array(panel.get_xlim()),
        )
        lines = -(level.to_numpy() + np.outer(ends, betas[x])) / betas[y].to_numpy()
        panel.plot(ends, lines[:, :-1], color=INK, alpha=0.08, lw=0.7)
        panel.plot(ends, lines[:, -1], color=INK)
    legend(figure, axes)
    caption = (
        "The flowers, and the line where the species are equally likely: at the posterior mean, "
        "and faintly at forty draws. In the petal model, sepal length is held at its mean."
    )
    alt = "Virginica lies above each line. The species overlap on sepals, and barely on petals."
    return gallery.add(figure, "boundary", caption, alt)
