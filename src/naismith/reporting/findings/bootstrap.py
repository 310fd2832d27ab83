"""What a bootstrap study found."""

from collections.abc import Iterator

from naismith.reporting import numbers
from naismith.reporting.findings.finding import Finding, caution
from naismith.reporting.study_view import StudyView

_NAMES = {"min": "minimum", "max": "maximum", "sd": "standard deviation"}


def statistics(view: StudyView) -> Iterator[Finding]:
    column = next(iter(view.data))
    for row in view.study.table("bootstrap").itertuples():
        name = _NAMES.get(row.statistic, row.statistic)
        estimate = numbers.rounded(row.estimate, row.se / 40)
        opening = f"The {name} of {view.label(column)} is {estimate}{view.unit(column)}"
        if row.method != "withheld":
            within = numbers.interval(row.lower, row.upper, row.se / 20)
            yield Finding(
                name.capitalize(),
                f"{opening}, with a standard error of {numbers.plain(row.se, 2)} "
                f"({view.interval_name} {within}).",
                "answer",
            )
            continue
        yield Finding(name.capitalize(), f"{opening}. Its interval is withheld.", "answer")
        share = max(row.share_at_extreme, row.share_at_estimate)
        edge = " at the edge of their range" * (row.share_at_extreme == share)
        yield caution(
            "Bootstrap failure",
            f"For the {name}, {share:.0%} of the resamples pile up on one value{edge}. "
            "A resample can hold no value but those observed, so it "
            "cannot show how this statistic varies between samples, and neither its interval nor "
            "its standard error can be trusted.",
            "quote the estimate alone, or choose a statistic that every row bears on, such as "
            "the mean.",
        )
