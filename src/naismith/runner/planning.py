"""Check each study against its data before anything is sampled."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from naismith.errors import InputError, unknown
from naismith.plan import Plan, Size
from naismith.runner.launch import StepFailed, launch


def check_studies(plan: Plan) -> Plan:
    """A study with bad input is set aside with its reason, so that the others are still built."""
    with ThreadPoolExecutor(2) as pool:
        checks = {name: pool.submit(_checked, plan, name) for name in plan.studies}
    for name, check in checks.items():
        try:
            found = check.result()
        except (InputError, StepFailed) as error:
            plan.set_aside(name, str(error).removeprefix("Error: "))
        except OSError as error:
            plan.set_aside(name, f"{error.filename or 'planning'}: {error.strerror}")
        else:
            plan.studies[name] = plan.studies[name].settled(found["suited"])
            plan.sizes[name] = Size(**found["size"])
    return plan


def _checked(plan: Plan, name: str) -> dict[str, Any]:
    """The result is kept beside the job, so that later runs need not read the data to plan."""
    for key, path in plan.studies[name].files:
        if not Path(path).is_file():
            raise InputError(f"{key}: {unknown('file', path, Path(path).parent.glob('*.*'))}")
    job = plan.job("check", study=name)
    study, result = plan.studies[name], job.with_suffix(".result")
    downloads = [source.file for source in (study.data, study.predict) if source and source.url]
    if not all(path.exists() for path in (result, *downloads)):
        launch(job, job.with_name(f"check.{name}.log"))
    return json.loads(result.read_bytes())
