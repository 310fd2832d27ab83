"""Imported once by the process that steps are forked from, so that each starts at once."""

import atexit
import gc
import os
import pkgutil
from importlib import import_module

# Set before NumPy loads, so that BLAS starts no threads: they would not survive a fork.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ["VECLIB_MAXIMUM_THREADS"] = "1"

gc.disable()
for module in pkgutil.iter_modules(import_module("naismith.steps").__path__):
    import_module(f"naismith.steps.{module.name}")
# numba sets itself up on first use.
import_module("numba.core.registry").cpu_target.target_context.refresh()
gc.freeze()
gc.enable()
_SERVER = os.getpid()


@atexit.register
def _leave_at_once() -> None:
    """Unloading the libraries takes a second, during which this process holds the terminal."""
    if os.getpid() == _SERVER:
        os._exit(0)
