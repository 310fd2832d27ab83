"""Each effect under the user's model, and under every follow-up."""

import pandas as pd

from naismith.reporting.answers import Answers
from naismith.reporting.assumptions import KEYS, FollowUp, before, effect_name
from naismith.reporting.figures.canvas import BLUE, GREY, INK, VERMILION, Gallery, panels, short
from naismith.reporting.markup import Markdown
from naismith.reporting.numbers import counted
from naismith.reporting.study_view import StudyView

_MOST_EFFECTS = 9


def follow_ups(view: StudyView, gallery: Gallery) -> Markdown:
    if view.leading is None:
        return Markdown("")
    answers = Answers(view, view.leading)
    tried = FollowUp.all_of(answers)
    each = [(own, own.effects.dropna(subset="mean_before")) for own in tried]
    if not (fitted := [(own, effects) for own, effects in each if len(effects)]):
        return Markdown("")
    rows = pd.concat(effects.assign(place=k) for k, (_, effects) in enumerate(fitted, start=1))
    effects = [own for _, own in rows.groupby(KEYS, sort=False)]
    # If there is no room for all, those that change come first.
    ranked = sorted(range(len(effects)), key=lambda k: not effects[k]["changes_conclusion"].any())
    shown = [effects[k] for k in sorted(ranked[:_MOST_EFFECTS])]
    figure, axes = panels(len(shown), height=0.8 + 0.18 * len(fitted), sharey=True)
    for panel, own in zip(axes, shown, strict=True):
        first = own.iloc[0]
        drawn = [(0, before(first), INK, "s")]
        for _, row in own.iterrows():
            style = (VERMILION, "D") if row["changes_conclusion"] else (BLUE, "o")
            drawn.append((row["place"], row.to_dict(), *style))
        for place, estimate, colour, marker in drawn:
            panel.hlines(place, estimate["lower"], estimate["upper"], colour)
            if estimate["lower"] <= estimate["mean"] <= estimate["upper"]:
                panel.plot(estimate["mean"], place, marker, color=colour)
        if first["predictor"]:
            panel.axvline(0, color=GREY, lw=0.6)
        panel.set_title(short(effect_name(answers, first), 30))
        panel.locator_params(axis="x", nbins=4)
    names = ["your model", *(short(own.change, 36) for own, _ in fitted)]
    axes[0].set_yticks(range(len(names)), names)
    axes[0].set_ylim(len(fitted) + 0.5, -0.5)
    changed = sum(own["changes_conclusion"].any() for own in effects)
    caption = (
        f"Estimates with their {view.interval_name}s, under your model and under follow-ups that "
        "each allow for one failed check. A diamond marks a changed conclusion. The data suggested "
        "these models, so they are exploratory; the supplement lists all that were tried."
    )
    if len(shown) < len(effects):
        caption += f" These are {len(shown)} of {len(effects):,}; follow_ups.csv has the rest."
    alt = (
        f"Intervals under your model and {counted(len(fitted), 'follow-up')}. "
        f"The conclusion changes for {changed} of {counted(len(effects), 'estimate')}."
    )
    return gallery.add(figure, "follow-ups", caption, alt)
