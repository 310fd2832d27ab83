import shlex
import sys
import time
from pathlib import Path

from naismith.errors import stop_on_input_error
from naismith.steps.planning import load_plan

with stop_on_input_error():
    plan = load_plan(workflow.config_settings.configfiles, workflow.config_settings.config)
layout = plan.layout
STARTED = time.time()

# Every rule runs one step of the package on a job file. The file holds the step's slice of the
# settings and hashes of its data and code, and is named after its content: change any of them
# and the rule has a new input.
STEP = shlex.quote(sys.executable) + " -m naismith.steps {input.job:q} {threads} > {log:q} 2>&1"


def job(step):
    return lambda wildcards: plan.job(step, **wildcards)


wildcard_constraints:
    study=r"\w[\w-]*",
    model=r"\w[\w-]*",
    sampler=r"\w+",
    target="report|tables",
    format="html|pdf",


onstart:
    from naismith.steps.preflight import preflight

    with stop_on_input_error():
        preflight(plan, [(job.name, job.wildcards_dict) for job in workflow.dag.needrun_jobs()])


onerror:
    from naismith.steps.verdict import explain_failure

    explain_failure(layout.logs.glob("*.log"), STARTED)
