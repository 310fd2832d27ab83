"""Record what it takes to reproduce a run."""

import json
import platform
from importlib.metadata import version
from typing import Any

from naismith.config.source import public_url
from naismith.config.study import Study
from naismith.layout import FORMAT_VERSION
from naismith.plan import LIBRARIES
from naismith.steps.job import Job, write_json


def run(job: Job) -> None:
    versions = {name: version(name) for name in (*LIBRARIES, "snakemake")}
    record = {
        "format_version": FORMAT_VERSION,
        **job["project"],
        "versions": versions | {"python": platform.python_version()},
        "platform": f"{platform.system()} {platform.machine()}",
        "studies": {name: _study(job, name) for name in job["studies"]},
    }
    write_json(record, job.layout.provenance)


def _study(job: Job, name: str) -> dict[str, Any]:
    seeds = {}
    for model in Study.parse(job["studies"][name]).resolved:
        record = json.loads(job.layout.model_file(name, model, "model.json").read_bytes())
        seeds[model] = {run["sampler"]: run["seeds"] for run in record["runs"]}
    settings = job["studies"][name]
    for source in (settings["data"], settings.get("predict", {})):
        if "url" in source:
            source["url"] = public_url(source["url"])
    return {**job["hashes"][name], "seeds": seeds, "settings": settings}
