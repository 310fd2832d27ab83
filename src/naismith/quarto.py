"""Find a recent Quarto on PATH, or install conda-forge's build once into the user's cache."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock

from naismith.errors import InputError, stop_on_input_error

OLDEST = (1, 9)
PINNED = "1.9.38"


@dataclass(frozen=True)
class Quarto:
    program: Path
    environment: dict[str, str]


def find_quarto() -> Quarto:
    if program := shutil.which("quarto"):
        quarto = _activated(Path(program))
        if _version(quarto) >= OLDEST:
            return quarto
    prefix = Path(platformdirs.user_cache_dir("naismith"), f"quarto-{PINNED}")
    complete = prefix / ".complete"
    if not complete.exists():
        _install(prefix, complete)
    return _activated(prefix / "bin" / "quarto")


def _activated(program: Path) -> Quarto:
    """conda-forge's build finds its tools only through the variables that activation sets."""
    prefix = program.resolve().parents[1]
    if not (prefix / "conda-meta").is_dir():
        return Quarto(program, dict(os.environ))
    tools = {
        "DENO": "deno",
        "PANDOC": "pandoc",
        "ESBUILD": "esbuild",
        "TYPST": "typst",
        "DART_SASS": "sass",
    }
    variables = {f"QUARTO_{name}": prefix / "bin" / tool for name, tool in tools.items()}
    variables["QUARTO_SHARE_PATH"] = prefix / "share" / "quarto"
    for plugin in prefix.glob("lib/*deno_dom.*"):
        variables["QUARTO_DENO_DOM"] = plugin
    return Quarto(program, os.environ | {name: str(path) for name, path in variables.items()})


def _version(quarto: Quarto) -> tuple[int, ...]:
    answer = subprocess.run(
        [quarto.program, "--version"], env=quarto.environment, capture_output=True, text=True
    )
    found = re.match(r"(\d+)\.(\d+)", answer.stdout)
    return tuple(map(int, found.groups())) if found else ()


def _install(prefix: Path, complete: Path) -> None:
    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"], [f"quarto=={PINNED}"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, show_progress=False)

    try:
        with FileLock(prefix.with_name("quarto.lock")):
            if not complete.exists():
                print(f"Installing Quarto {PINNED} into {prefix}", file=sys.stderr)
                asyncio.run(install())
                complete.touch()
    except Exception as error:  # rattler's errors share no base class
        raise InputError(
            f"the report needs Quarto {'.'.join(map(str, OLDEST))} or later. None is on PATH, and "
            f"installing it from conda-forge failed ({str(error).splitlines()[0]}). "
            "Install it from quarto.org, or build the `tables` target, which does without it"
        ) from None


if __name__ == "__main__":
    with stop_on_input_error():
        find_quarto()
