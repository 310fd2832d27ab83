"""From the hill races' file to both reports, beside Bambi, ArviZ and Quarto.

The first run starts with no compiled code on either side. Both may use every core.
Then the case studies are built, and built again after a change to one prior.
"""

import json
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from cases import DATA
from common import HERE, NAISMITH, PEERS, peer_environment, print_table, timed

from naismith.quarto import find_quarto

REPEATS = 3


def ours(folder: Path, caches: dict[str, str]) -> tuple[float, float]:
    """Seconds until the findings are on screen, and until both reports exist. No follow-ups."""
    study = {"data": str(DATA / "hills.csv"), "formula": "time ~ dist + climb"}
    (folder / "config").mkdir()
    config = {"follow_up": False, "studies": {"hills": study}}
    (folder / "config/config.yaml").write_text(json.dumps(config))
    start, options = time.perf_counter(), {"cwd": folder, "env": os.environ | caches}
    with Popen([NAISMITH, "run"], stdout=PIPE, stderr=DEVNULL, **options) as process:
        findings, *_ = [time.perf_counter() - start for _ in process.stdout]
    assert not process.returncode
    return findings, time.perf_counter() - start


def theirs(folder: Path, caches: dict[str, str]) -> float:
    command = [PEERS / "bin/python", HERE / "peers/bambi_analysis.py", DATA / "hills.csv"]
    seconds, quarto = timed(command, cwd=folder, env=peer_environment() | caches)[0], find_quarto()
    render = [
        quarto.program,
        "render",
        "report.qmd",
        "--to",
        "html,typst",
        "-M",
        "embed-resources:true",
    ]
    return seconds + timed(render, cwd=folder, env=quarto.environment)[0]


def case_studies(folder: Path, caches: dict[str, str]) -> dict[str, str]:
    def run() -> str:
        return f"{timed([NAISMITH, 'run'], cwd=folder, env=os.environ | caches)[0]:.0f} s"

    timed([NAISMITH, "examples", folder])
    row, config = {"First build": run()}, folder / "config/config.yaml"
    shutil.rmtree(folder / "results")
    row["Later build"] = run()
    config.write_text(config.read_text().replace("normal(0, 100)", "normal(0, 50)", 1))
    return row | {"One prior changed": run(), "Nothing changed": run()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        caches = {
            "NUMBA_CACHE_DIR": f"{scratch}/numba",
            "PYTENSOR_FLAGS": f"base_compiledir={scratch}",
        }

        def new_folder() -> Path:
            return Path(tempfile.mkdtemp(dir=scratch))

        first, *later = (
            [*ours(new_folder(), caches), theirs(new_folder(), caches)] for _ in range(1 + REPEATS)
        )
        builds = case_studies(Path(scratch, "examples"), {"NUMBA_CACHE_DIR": f"{scratch}/fresh"})
    times = {"First": first, "Later": [*map(statistics.median, zip(*later, strict=True))]}
    print_table(
        [
            {"Run": run, "Bambi": f"{peer:.1f} s"}
            | {
                name: f"{own:.1f} s ({own / peer:.2f})"
                for name, own in (("Findings", a), ("Reports", b))
            }
            for run, (a, b, peer) in times.items()
        ]
    )
    print_table([builds])
