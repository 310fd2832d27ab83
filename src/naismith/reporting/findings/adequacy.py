"""Where the models fall short of the data: modes, outliers, failed checks and dropped rows."""

from collections.abc import Iterator

from naismith.errors import listed, rows_listed
from naismith.reporting import numbers
from naismith.reporting.findings import assumptions
from naismith.reporting.findings.finding import Finding, caution
from naismith.reporting.statistics import STATISTICS, Statistic
from naismith.reporting.study_view import StudyView, free_coefficients
from naismith.reporting.words import model_name
from naismith.results import ModelResults

_SLIGHT_SHIFT, NOTABLE_SHIFT = 0.1, 0.5  # posterior sds
_SMALL_COUNT = 20


def modes(view: StudyView) -> Iterator[Finding]:
    for model in view.ranked:
        found = model.table("modes").drop_duplicates("mode")
        if len(found):
            each = [
                f"Answer {mode.mode} holds {mode.probability:.0%} of the probability and is backed "
                f"by {rows_listed(mode.rows.split()) if mode.rows else 'no row in particular'}."
                for mode in found.itertuples()
            ]
            opening = (
                f"The data{view.under(model)} support {len(found)} separate answers (modes), "
                "so a mean or an interval can describe none of them."
            )
            yield caution(
                "Several answers",
                " ".join([opening, *each]),
                "find what sets those rows apart and add it to the formula, or report each answer "
                "from the supplement’s table of modes.",
            )


def outliers(view: StudyView) -> Iterator[Finding]:
    """The leading model's are a finding, and its rivals' a detail."""
    for model in view.ranked:
        flagged = model.table("outliers").query("outlier")
        if flagged.empty:
            is_decided = assumptions.failed(model)["assumption"].eq("no_deciding_row").any()
            if model is view.leading and not is_decided:
                yield Finding("Outliers", "No row stands out from the fit.")
            continue
        named = (flagged["label"] != flagged["row"].astype(str)).any()
        rows = listed(flagged["label"]) if named else rows_listed(flagged["row"]).capitalize()
        verb, them = ("stands", "it") if len(flagged) == 1 else ("stand", "them")
        text, size = f"{rows} {verb} out from the fit{view.under(model)}.", 0.0
        if shift := _largest_shift(view, model):
            name, size = shift
            text += (
                f" Leaving {them} out moves the estimate for {view.parameter(model, name)} most, "
                f"by {share_of_interval(view, model, name, size)}."
                if size > _SLIGHT_SHIFT
                else f" Leaving {them} out barely moves the estimates."
            )
        if model is not view.leading:
            yield Finding("Outliers", text, "detail")
        elif size > NOTABLE_SHIFT:
            advice = f"check {them} for errors, and report the results with and without {them}."
            yield caution("Outliers", text, advice)
        else:
            yield Finding("Outliers", text)


def _largest_shift(view: StudyView, model: ModelResults) -> tuple[str, float] | None:
    """The coefficient that moves most without the flagged rows, and how far in posterior sds."""
    table, names = view.study.table("without_outliers"), quoted_coefficients(model)
    rows = table[(table["model"] == model.name) & table["parameter"].isin(names)]
    sizes = rows.set_index("parameter")["shift_in_sds"].abs().dropna()
    return (str(sizes.idxmax()), float(sizes.max())) if len(sizes) else None


def quoted_coefficients(model: ModelResults) -> list[str]:
    """Beside predictors, the intercept is the value where they are all zero, and is not quoted."""
    names = free_coefficients(model)
    return [name for name in names if name != "Intercept"] or names


def share_of_interval(view: StudyView, model: ModelResults, name: str, sds: float) -> str:
    """A move of so many posterior sds, against the yardstick that readers know."""
    row = model.parameter(name)
    share = sds * row["sd"] / ((row["upper"] - row["lower"]) or row["sd"])
    size = f"{share:.0%} of" if share < 1 else f"{numbers.plain(share, 2)} times"
    return f"{size} the width of its {view.interval_name}"


def failed_checks(view: StudyView) -> Iterator[Finding]:
    for model in view.ranked:
        failed = [
            STATISTICS[name] for name in model.table("checks").query("not passes")["statistic"]
        ]
        if failed:
            text = (
                f"Data simulated from the {model_name(model)} model differ from the real data in "
                f"{listed((own.name for own in failed), 9)}."
            )
            text = " ".join([text, *_overdispersion(model)])
            if model is not view.leading:
                yield Finding("Model checks", text, "detail")
            elif advice := _remedy(model, failed):
                yield caution("Model checks", text, advice)
            else:
                yield Finding("Model checks", f"{text} The failed assumptions may explain that.")
        elif model is view.leading:
            text = f"Data simulated from the {model_name(model)} model look like the real data."
            yield Finding("Model checks", text)
        if unreliable := int((model.table("outliers")["loo_method"] == "unreliable").sum()):
            yield caution(
                "Left-out rows",
                f"For {numbers.counted(unreliable, 'row')}, how well the {model_name(model)} model "
                "predicts a row that it has not seen could not be worked out reliably.",
                "do not choose between models by their predictions alone.",
            )


def _remedy(model: ModelResults, failed: list[Statistic]) -> str:
    """Empty where a failed assumption has its own, better advice."""
    if _overdispersion(model) and (remedy := model.record["if_overdispersed"]):
        return f"allow for the extra variation. {remedy.replace('_', ' ')}"
    has_other_errors = model.record["heavy_tailed"] or model.record["scale"]
    is_explained = len(assumptions.failed(model)) > 0
    unsuited = [STATISTICS["residual_tails"]] if has_other_errors or is_explained else []
    if advice := [own.advice for own in failed if own.advice and own not in unsuited]:
        return advice[0]
    if is_explained:
        return ""
    columns = {own["column"] for own in model.record["effects"].values()} - {""}
    if len(columns) > 1 and {STATISTICS["calibration"], STATISTICS["curvature"]} & set(failed):
        return "let one predictor’s effect depend on another’s, as in a * b."
    return "compare another family, since no assumption that was checked explains this."


def _overdispersion(model: ModelResults) -> list[str]:
    found = model.table("checks").query(
        "statistic == 'dispersion' and not passes and p_value < 0.5"
    )
    noun = "levels" if model.record["has_categories"] else "counts"
    return [
        f"The {noun} are overdispersed, with {numbers.plain(ratio, 2)} times the variance that it "
        "allows, so its intervals may be too narrow."
        for ratio in found["observed"]
    ]


def counts(view: StudyView) -> Iterator[Finding]:
    """Small whole numbers, given only to families for measurements."""
    if (model := view.leading) and not any(m.record["is_discrete"] for m in view.ranked):
        column = view.study.record["columns"].get(model.record["response"], {})
        if column.get("is_whole") and column["min"] == 0 and column["median"] <= _SMALL_COUNT:
            yield caution(
                "Counts",
                f"The values of {view.response(model)} look like counts, but are modelled as "
                "measurements.",
                "if they are counts, set the family to negative_binomial or poisson.",
            )


def separation(view: StudyView) -> Iterator[Finding]:
    for model in view.ranked:
        if found := model.record["separation"]:
            total, names = view.study.record["used_rows"], found["parameters"]
            kind = "complete" if found["rows"] == total else "quasi-complete"
            yield caution(
                "Separation",
                f"There is {kind} separation{view.under(model)}: "
                f"{listed(view.parameter(model, name) for name in names)} can fit "
                f"{found['rows']:,} of the {total:,} rows perfectly by growing without limit. "
                "The data give the direction, and only the prior gives the size.",
                "quote the direction but not a ratio, merge any sparse levels, or state a prior "
                "that you can defend.",
            )


def left_out_rows(view: StudyView) -> Iterator[Finding]:
    if rows := view.study.record["incomplete_rows"]:
        total = len(rows) + view.study.record["used_rows"]
        text = (
            f"Every model leaves out the {numbers.counted(len(rows), 'row')} of {total:,} with a "
            f"missing value ({rows_listed(rows)})."
        )
        if len(rows) > 0.05 * total:
            advice = "check whether those rows differ from the rest, and say so when you report."
            yield caution("Missing values", text, advice)
        else:
            yield Finding("Missing values", text)
