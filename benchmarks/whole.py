"""From the hill races' file to both reports, beside Bambi, ArviZ and Quarto.

The first run starts with no compiled code on either side. Both may use every core.
Then the case studies are built, and built again after a change to one prior.
"""

import os
import shutil
import statistics
import tempfile
from pathlib import Path

from cases import DATA
from common import HERE, NAISMITH, PEERS, peer_environment, print_table, timed

from naismith.quarto import find_quarto

REPEATS = 3


def ours(folder: Path, caches: dict[str, str]) -> float:
    command = [NAISMITH, "analyze", DATA / "hills.csv", "time ~ dist + climb"]
    return timed(command, cwd=folder, env=os.environ | caches)[0]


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
        first, *later = (
            [run(Path(tempfile.mkdtemp(dir=scratch)), caches) for run in (ours, theirs)]
            for _ in range(1 + REPEATS)
        )
        builds = case_studies(Path(scratch, "examples"), {"NUMBA_CACHE_DIR": f"{scratch}/fresh"})
    times = {"First": first, "Later": [*map(statistics.median, zip(*later, strict=True))]}
    print_table(
        [
            {"Run": run, "Naismith": f"{a:.1f} s", "Bambi": f"{b:.1f} s", "Ratio": f"{a / b:.2f}"}
            for run, (a, b) in times.items()
        ]
    )
    print_table([builds])
