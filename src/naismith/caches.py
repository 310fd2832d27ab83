"""Somewhere to cache things, even where the home folder is read-only."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import platformdirs

# As it is on import, before `writable_homes` can hide a Quarto that is installed there.
USER_CACHE = platformdirs.user_cache_path("naismith")


def writable(preferred: Path) -> Path:
    """`preferred` if files can be made there, and otherwise a temporary folder of its name."""
    return preferred if _takes_files(preferred) else _temporary() / preferred.name


def writable_homes() -> dict[str, str]:
    """Environment variables that steer Snakemake, Quarto and the rest off read-only folders."""
    homes = {
        "XDG_CACHE_HOME": platformdirs.user_cache_path(),
        "XDG_DATA_HOME": platformdirs.user_data_path(),
        "MPLCONFIGDIR": platformdirs.user_config_path("matplotlib"),
    }
    # A cluster's job often inherits a runtime folder that only the login node has.
    given = [name for name in ("MPLCONFIGDIR", "XDG_RUNTIME_DIR") if os.environ.get(name)]
    homes |= {name: Path(os.environ[name]) for name in given}
    return {name: str(_temporary()) for name, home in homes.items() if not _takes_files(home)}


def _takes_files(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@cache
def _temporary() -> Path:
    """Kept between runs, unless another user could have written to it: caches hold code."""
    folder = Path(tempfile.gettempdir(), f"naismith-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if (status := folder.lstat()).st_uid != os.getuid() or status.st_mode & 0o022:
        folder = Path(tempfile.mkdtemp(prefix="naismith-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
