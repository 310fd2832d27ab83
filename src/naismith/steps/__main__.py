"""python -m naismith.steps JOB_FILE THREADS"""

import os
import sys
from importlib import import_module
from pathlib import Path

from naismith.errors import stop_on_input_error
from naismith.steps.job import Job

# Set before NumPy loads: threaded BLAS adds in an order that depends on the number of cores.
for variable in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"
os.environ["VECLIB_MAXIMUM_THREADS"] = "1"

job = Job.read(Path(sys.argv[1]), threads=int(sys.argv[2]))
with stop_on_input_error():
    import_module(f"naismith.steps.{job.step}").run(job)
