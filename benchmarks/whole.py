"""From the hill races' file to both reports, beside Bambi, ArviZ and Quarto.

The first run starts with no compiled code on either side. Both may use every core.
"""

import os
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
    times = {"First": first, "Later": [*map(statistics.median, zip(*later, strict=True))]}
    print_table(
        [
            {"Run": run, "Naismith": f"{a:.1f} s", "Bambi": f"{b:.1f} s", "Ratio": f"{a / b:.2f}"}
            for run, (a, b) in times.items()
        ]
    )
