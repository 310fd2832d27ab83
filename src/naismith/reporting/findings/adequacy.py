"""Where the models fall short of the data: modes, outliers, failed checks and dropped rows."""

from collections import defaultdict
from collections.abc import Iterator

from naismith.errors import listed, rows_listed
from naismith.reporting import numbers
from naismith.reporting.findings.finding import Finding
from naismith.reporting.statistics import STATISTICS
from naismith.reporting.study_view import StudyView, free_coefficients
from naismith.results import ModelResults

NOTABLE_SHIFT = 0.5  # posterior sds
_SMALL_COUNT = 20


def modes(view: StudyView) -> Iterator[Finding]:
    for model in view.ranked:
        found = model.table("modes").drop_duplicates("mode")
        if len(found):
            each = [
                f"Mode {mode.mode} holds {mode.probability:.0%} of the probability and is backed "
                f"by {rows_listed(mode.rows.split()) if mode.rows else 'no row in particular'}."
                for mode in found.itertuples()
            ]
            opening = (
                f"The posterior{view.under(model)} has {len(found)} separate modes, "
                "so a mean or an interval can describe none of them."
            )
            yield Finding("Several answers", " ".join([opening, *each]), "caution")


def outliers(view: StudyView) -> Iterator[Finding]:
    models = defaultdict(list)  # by what they flag
    for model in view.ranked:
        if len(flagged := model.table("outliers").query("outlier")):
            verb = "stands" if len(flagged) == 1 else "stand"
            named = (flagged["label"] != flagged["row"].astype(str)).any()
            rows = listed(flagged["label"]) if named else rows_listed(flagged["row"]).capitalize()
            models[f"{rows} {verb} out"].append(model)
    sentences = [f"{text}{view.under(*own)}." for text, own in models.items()]
    if not sentences:
        if view.ranked:
            yield Finding("Outliers", "No row is flagged.")
        return
    shifts = [found for model in view.ranked if (found := _largest_shift(view, model))]
    sentences += [text for text, _ in shifts]
    matters = any(size > NOTABLE_SHIFT for _, size in shifts)
    yield Finding("Outliers", " ".join(sentences), "caution" if matters else "note")


def _largest_shift(view: StudyView, model: ModelResults) -> tuple[str, float] | None:
    table = view.study.table("without_outliers")
    rows = table[(table["model"] == model.name) & table["parameter"].isin(free_coefficients(model))]
    if rows.empty:
        return None
    sizes = rows.set_index("parameter")["shift_in_sds"].abs()
    name = view.parameter(model, str(sizes.idxmax()))
    left_out = numbers.counted(int(rows["rows_left_out"].iloc[0]), "row")
    text = (
        f"Leaving out the {left_out} flagged{view.under(model)} moves the coefficients by up to "
        f"{sizes.max():.1f} posterior sds ({name})."
    )
    return text, float(sizes.max())


def failed_checks(view: StudyView) -> Iterator[Finding]:
    sentences, is_leading = [], False
    for model in view.ranked:
        failed = [
            STATISTICS[name] for name in model.table("checks").query("not passes")["statistic"]
        ]
        if failed:
            is_leading |= model is view.leading
            advice = _overdispersion(view, model) or dict.fromkeys(
                s.advice for s in failed if s.advice
            )
            sentences += [
                f"The {model.name} model fails to reproduce {listed((s.name for s in failed), 9)}.",
                *advice,
            ]
        if unreliable := int((model.table("outliers")["loo_method"] == "unreliable").sum()):
            is_leading = True
            sentences.append(
                f"Leave-one-out figures{view.under(model)} are unreliable for "
                f"{numbers.counted(unreliable, 'row')} that could not be refitted."
            )
    if sentences:
        yield Finding("Model checks", " ".join(sentences), "caution" if is_leading else "note")
    elif view.ranked:
        yield Finding("Model checks", "Every posterior predictive check passes.")


def _overdispersion(view: StudyView, model: ModelResults) -> list[str]:
    found = model.table("checks").query(
        "statistic == 'dispersion' and not passes and p_value < 0.5"
    )
    remedy = model.record["if_overdispersed"] * (
        model is view.leading or model.record["terms"] == []
    )
    return [
        f"The counts are overdispersed, with {numbers.plain(ratio, 2)} times the variance that it "
        f"allows, so its intervals may be too narrow. {remedy}".strip()
        for ratio in found["observed"]
    ]


def counts(view: StudyView) -> Iterator[Finding]:
    """Small whole numbers, given only to families for measurements."""
    if (model := view.leading) and not any(m.record["is_discrete"] for m in view.ranked):
        column = view.study.record["columns"].get(model.record["response"], {})
        if column.get("is_whole") and column["min"] == 0 and column["median"] <= _SMALL_COUNT:
            yield Finding(
                "Counts",
                f"The values of {view.response(model)} look like counts, but are modelled as "
                "measurements. If they are counts, use the negative_binomial or poisson family.",
                "caution",
            )


def separation(view: StudyView) -> Iterator[Finding]:
    for model in view.ranked:
        if found := model.record["separation"]:
            total, names = view.study.record["used_rows"], found["parameters"]
            kind = "complete" if found["rows"] == total else "quasi-complete"
            yield Finding(
                "Separation",
                f"There is {kind} separation{view.under(model)}: "
                f"{listed(view.parameter(model, name) for name in names)} can fit "
                f"{found['rows']:,} of the {total:,} rows perfectly by growing without limit. "
                "No maximum-likelihood estimate exists, and only the prior bounds that growth.",
                "caution",
            )


def left_out_rows(view: StudyView) -> Iterator[Finding]:
    if rows := view.study.record["incomplete_rows"]:
        total = len(rows) + view.study.record["used_rows"]
        yield Finding(
            "Missing values",
            f"Every model leaves out the {numbers.counted(len(rows), 'row')} of {total:,} with a "
            f"missing value ({rows_listed(rows)}).",
            "caution" if len(rows) > 0.05 * total else "note",
        )
