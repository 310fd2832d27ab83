"""Load the plan. Where a study names no family, its data decide which models it has."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from naismith.errors import located
from naismith.plan import Plan, write_whole


def load_plan(overlays: Sequence[Path] = (), overrides: Mapping[str, Any] = {}) -> Plan:
    plan = Plan.load(overlays, overrides)
    for name, study in plan.studies.items():
        if not study.is_settled:
            # Remembered beside the job, so that later runs need not read the data to plan.
            memo = plan.job("prepare", study=name).with_suffix(".families")
            if not memo.exists():
                from naismith.model.study import prepare_study

                with located(f"study {name!r}"):
                    write_whole(
                        memo, json.dumps(prepare_study(study, study.data, plan.project.seed).suited)
                    )
            plan.studies[name] = study.settled(json.loads(memo.read_bytes()))
    return plan
