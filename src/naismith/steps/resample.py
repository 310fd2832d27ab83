"""Bootstrap the statistics of a study's column."""

import pandas as pd

from naismith.analysis.bootstrap import bootstrap
from naismith.config.bootstrap import Bootstrap
from naismith.results import write_table
from naismith.steps.job import Job


def run(job: Job) -> None:
    (design,) = pd.read_pickle(job.layout.designs(job["study"])).values()
    tables = bootstrap(design.y, Bootstrap.parse(job["bootstrap"]), job["seed"], job["interval"])
    for table, path in zip(tables, job.layout.bootstrap(job["study"]), strict=True):
        write_table(table, path)
