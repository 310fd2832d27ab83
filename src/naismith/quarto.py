"""Find a recent Quarto on PATH, or install conda-forge's build once into the user's cache."""

import asyncio
import os
import re
import resource
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from naismith.caches import USER_CACHE, writable, writable_homes
from naismith.errors import InputError, stop_on_input_error

OLDEST = (1, 9)
PINNED = "1.9.38"
_COMPLETE = ".complete"


@dataclass(frozen=True)
class Quarto:
    program: Path
    environment: dict[str, str]


def find_quarto() -> Quarto:
    found = _located()
    quarto = Quarto(found.program, found.environment | writable_homes())
    _refuse_a_low_limit(quarto)
    return quarto


def _refuse_a_low_limit(quarto: Quarto) -> None:
    """Quarto's JavaScript engine reserves tens of gigabytes of addresses that it never uses."""
    if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) == resource.RLIM_INFINITY:
        return
    if subprocess.run(
        [quarto.program, "--help"], env=quarto.environment, capture_output=True
    ).returncode:
        raise InputError(
            f"Quarto cannot start under this limit on virtual memory "
            f"(ulimit -v, {limit / 2**30:.3g} GB). Lift it, or build the `tables` target, "
            "which does without Quarto"
        )


def _located() -> Quarto:
    if program := shutil.which("quarto"):
        quarto = _activated(Path(program))
        if _version(quarto) >= OLDEST:
            return quarto
    prefix = USER_CACHE / f"quarto-{PINNED}"
    if not os.path.exists(prefix / _COMPLETE):  # noqa: PTH110 (Path.exists fails on a closed home)
        prefix = writable(prefix.parent) / prefix.name
        _install(prefix)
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


def _install(prefix: Path) -> None:
    import rattler

    complete, downloads = prefix / _COMPLETE, writable(USER_CACHE.with_name("rattler")) / "cache"

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"quarto=={PINNED}"],
            gateway=rattler.Gateway(downloads / "repodata"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads / "pkgs", show_progress=False)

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
