import re
import shutil
import subprocess

import pytest
from support.project import hills, mean


@pytest.mark.slurm
def test_a_cluster_gives_the_same_csvs(project):
    project.configure(studies={"races": hills(), "other": mean()})
    project.naismith("run", "tables")
    local = project.tables()
    shutil.rmtree(project.results)
    no_accounting = ["--slurm-status-command", "squeue", "--slurm-no-account"]
    prompt = [
        "--slurm-init-seconds-before-status-checks",
        "3",
        "--seconds-between-status-checks",
        "3",
    ]
    project.naismith("run", "tables", "--slurm", *no_accounting, *prompt)
    assert len(local) > 20 and project.tables() == local
    jobs = subprocess.run(["scontrol", "show", "jobs"], capture_output=True, text=True).stdout
    assert re.search(r"MinMemoryNode=15\d\dM", jobs) and "TimeLimit=00:11:00" in jobs
