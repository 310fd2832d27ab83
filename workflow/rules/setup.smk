from pathlib import Path

from naismith.layout import REPORT_FORMATS, TABLES
from naismith.runner.launch import confirm_table, launch
from naismith.runner.run import Run

# Every rule launches one step of the package on a job file. The file holds the step's slice of the
# settings and hashes of its data and code, and is named after its content: change any of them
# and the rule has a new input.
this = Run(workflow)
plan, layout = this.plan, this.plan.layout


wildcard_constraints:
    study=r"\w[\w-]*",
    model=r"\w[\w-]*",
    sampler=r"\w+",
    batch=r"\d+",
    target="report|tables|calibration",
    format="|".join(REPORT_FORMATS),


onstart:
    this.on_start()


onerror:
    this.on_error()
