"""Compare the models of a study that passed their verdict."""

import math

from naismith.analysis.comparison import Scores, compare
from naismith.analysis.outliers import without_rows
from naismith.results import write_table
from naismith.steps.job import Job
from naismith.steps.loading import load_evidence, load_models, load_passed, load_results


def run(job: Job) -> None:
    posteriors = load_passed(job, load_models(job))
    scores, flagged = {}, {}
    for name in posteriors:
        results, found = load_results(job, name), load_evidence(job, name)
        rows = results.table("outliers").sort_values("row")
        flagged[name] = set(rows.loc[rows["outlier"], "row"])
        evidence = (found.log_evidence, found.error) if found else (math.nan, math.nan)
        scores[name] = Scores(
            rows["elpd_loo"].to_numpy(), results.record["loo"]["error"], *evidence
        )
    models = {name: posterior.model for name, posterior in posteriors.items()}
    write_table(compare(models, scores), job.study_file("comparison.csv"))
    without = without_rows(posteriors, flagged, job["interval"])
    write_table(without, job.study_file("without_outliers.csv"))
