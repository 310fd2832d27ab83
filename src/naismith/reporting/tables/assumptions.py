"""Every assumption that was tested, and every follow-up that was tried."""

from naismith.errors import listed
from naismith.reporting import numbers
from naismith.reporting.answers import Answers
from naismith.reporting.assumptions import UNFITTED, WORDS, FollowUp
from naismith.reporting.markup import Markdown, table
from naismith.reporting.study_view import StudyView
from naismith.results import ModelResults

_OUTCOMES = {"holds": "not found", "fails": "found", "not_checked": "not checked"}


def assumptions(view: StudyView, model: ModelResults) -> Markdown:
    rows = []
    checks = model.table("assumptions").groupby(["assumption", "outcome"], sort=False)
    for _, own in checks:
        name, outcome = own[["assumption", "outcome"]].iloc[0]
        columns = listed(view.label(column) or "the file’s order" for column in own["column"])
        details = f"Tried on {columns}." if outcome == "holds" else " ".join(own["detail"])
        rows.append({"Fault": WORDS[name].fault, "Outcome": _OUTCOMES[outcome], "Detail": details})
    return table(rows, f"The checks of assumptions{view.under(model)}.")


def follow_ups(view: StudyView) -> Markdown:
    if view.leading is None:
        return Markdown("")
    rows = (
        {
            "Follow-up": own.change,
            "To adopt it": own["remedy"].replace("~", "∼"),
            "Outcome": UNFITTED.get(own["status"]) or _changes(own),
            "Gain in elpd": numbers.fixed(own["elpd_diff"], 1),
            "SE": numbers.fixed(own["diff_se"], 1),
        }
        for own in FollowUp.all_of(Answers(view, view.leading))
    )
    return table(
        rows,
        f"Every follow-up that the data suggested{view.under(view.leading)}, the most harmful "
        "fault first. There is no gain where the two models describe different things.",
    )


def _changes(follow_up: FollowUp) -> str:
    count = int(follow_up.effects["changes_conclusion"].eq(True).sum())
    return f"changes {count or 'none'} of {numbers.counted(len(follow_up.effects), 'conclusion')}"
