"""Leave out the tables that have no rows, and note which they were."""

import pandas as pd

from naismith.layout import TABLES
from naismith.steps.job import Job, write_json


def write_receipt(job: Job) -> None:
    """After a step has run. Its tables may be absent, so Snakemake follows this file instead."""
    if job.step not in TABLES:
        return
    folder = [job[key] for key in ("study", "model") if key in job.content]
    written, empty = [], {}
    for name in TABLES[job.step]:
        path = job.layout.table(name, *folder)
        if len(head := pd.read_csv(path, nrows=1)):
            written.append(name)
        else:
            empty[name] = list(head)
            path.unlink()
    receipt = {"job": job.file.name, "written": written, "empty": empty}
    write_json(receipt, job.layout.receipt(job.step, *folder))
