"""Record what it takes to reproduce a run, once every table is written."""

import platform
from importlib.metadata import version
from typing import Any

from naismith.config.source import public_url
from naismith.config.study import Study
from naismith.data.columns import folded
from naismith.layout import FORMAT_VERSION
from naismith.origin import way_to_project
from naismith.plan import LIBRARIES
from naismith.results import StudyResults, empty_tables
from naismith.steps.job import Job, write_json


def run(job: Job) -> None:
    layout, versions = job.layout, {name: version(name) for name in (*LIBRARIES, "snakemake")}
    studies = {name: _study(job, name) for name in job["studies"]}
    folders: list[tuple[str, ...]] = [(name,) for name in studies]
    folders += [(name, model) for name, study in studies.items() for model in study["seeds"]]
    record = {
        "format_version": FORMAT_VERSION,
        **job["project"],
        "versions": versions | {"python": platform.python_version()},
        "platform": f"{platform.system()} {platform.machine()}",
        "studies": studies,
        "empty_tables": {
            name: columns for own in folders for name, columns in empty_tables(layout, *own).items()
        },
    }
    write_json(job["origin"] | {"project": way_to_project(layout)}, layout.origin)
    write_json(record, layout.provenance)
    for folder in folders:
        layout.outdated(*folder).unlink(missing_ok=True)


def _study(job: Job, name: str) -> dict[str, Any]:
    settings = job["studies"][name]
    results = StudyResults(job.layout, name, Study.parse(settings).resolved)
    seeds = {
        model.name: {run["sampler"]: run["seeds"] for run in model.record["runs"]}
        for model in results.models.values()
    }
    used = {folded(column) for column in results.record["columns"]}
    for source in (settings["data"], settings.get("predict", {})):
        if "url" in source:
            source["url"] = public_url(source["url"])
        if "values" in source:
            source["values"] = {c: own for c, own in source["values"].items() if folded(c) in used}
    return {**job["hashes"][name], "seeds": seeds, "settings": settings}
