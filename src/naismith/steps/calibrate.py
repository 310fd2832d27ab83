"""Pool the batches of a model's calibration, and test its ranks."""

import pandas as pd

from naismith.analysis.calibration import uniformity
from naismith.errors import listed
from naismith.results import read_table, write_table
from naismith.steps.job import Job, write_json
from naismith.steps.loading import calibration_skipped, load_models


def run(job: Job) -> None:
    batches = [job.layout.batch(job["study"], job["model"], k) for k in range(job["batches"])]
    ranks = pd.concat(map(read_table, batches))
    table = uniformity(ranks)
    problems = [
        f"the {sampler} sampler is not calibrated for {listed(rows['parameter'])}"
        for sampler, rows in table[~table["passes"].astype(bool)].groupby("sampler")
    ]
    write_table(ranks, job.model_file("ranks.csv"))
    write_table(table, job.model_file("calibration.csv"))
    skipped = calibration_skipped(job, load_models(job)[job["model"]])
    record = {"problems": problems, "skipped": skipped, "job": job.file.name}
    write_json(record | {"replications": job["replications"]}, job.model_file("calibration.json"))
