"""What a results folder was computed from, and whether its project has changed since."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from naismith.config.files import CONFIG, load_project
from naismith.config.study import Project, Wording
from naismith.errors import InputError
from naismith.layout import Layout, file_hash


def way_to_project(layout: Layout) -> str:
    """From the results to the current folder. It is relative, so that a project can be moved."""
    return os.path.relpath(Path.cwd(), layout.root.resolve())


def changes(layout: Layout, provenance: Mapping[str, Any]) -> Iterator[str]:
    """Each reason why the results are not those of their project's present data and settings.

    A folder that was copied away has no project, and a file that is not there has not changed.
    """
    for study in provenance["studies"]:
        if layout.outdated(study).exists():
            yield f"a later run did not finish study {study!r}"
    has_origin = layout.origin.exists()
    origin = json.loads(layout.origin.read_bytes()) if has_origin else _usual_origin(provenance)
    project = (layout.root.resolve() / origin["project"]).resolve()
    if (project / origin["output"]).resolve() != layout.root.resolve():
        return
    for name, digest in origin["files"].items():
        if (project / name).is_file() and file_hash(project / name) != digest:
            yield f"{name} has changed"
    configs = origin.get("overlays") or [CONFIG]
    if has_origin and all((project / name).is_file() for name in configs):
        yield from _changed_settings(project, origin)


def _usual_origin(provenance: Mapping[str, Any]) -> dict[str, Any]:
    """For results with no record of their project, such as those of format 1."""
    studies = provenance["studies"].values()
    paths = ((study["settings"]["data"].get("path"), study["data_sha256"]) for study in studies)
    return {"project": "..", "output": "results", "files": {p: sha for p, sha in paths if p}}


def _changed_settings(project: Path, origin: Mapping[str, Any]) -> Iterator[str]:
    """Both sets go through today's parser, so that neither spelling nor an upgrade is a change."""
    try:
        with contextlib.chdir(project):
            now = load_project([*map(Path, origin["overlays"])], origin["overrides"])
            then = Project.parse(origin["settings"])
    except InputError as error:
        yield f"the config has changed ({error})"
        return
    for key in ("seed", "interval", "follow_up"):
        if getattr(now, key) != getattr(then, key):
            yield f"the {key} has changed"
    wording = set(Wording.model_fields)
    for name, study in then.studies.items():
        if name not in now.studies:
            yield f"study {name!r} has left the config"
        elif now.studies[name].model_dump(exclude=wording) != study.model_dump(exclude=wording):
            yield f"the settings of study {name!r} have changed"
