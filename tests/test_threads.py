import os
import subprocess
import sys
import threading

import numpy as np

from naismith.threads import in_parallel, using_cores

OVERLAPPING = """
import time
from concurrent.futures import ThreadPoolExecutor

import numpy
from threadpoolctl import threadpool_info

from naismith.threads import using_cores

def blas():
    return [pool["num_threads"] for pool in threadpool_info()]

def caller(pause):
    with using_cores():
        time.sleep(pause)
        return blas()

before = blas()
print(list(ThreadPoolExecutor(2).map(caller, [0.1, 0.2])), blas() == before)
"""


def test_overlapping_callers_get_serial_blas_and_leave_it_as_it_was():
    """In a process of its own, because the tests run with serial BLAS."""
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    printed = subprocess.check_output([sys.executable, "-c", OVERLAPPING], env=variables, text=True)
    assert printed == "[[1], [1]] True\n"


def test_workers_keep_the_callers_errstate_and_start_no_more_workers():
    def work(_):
        inner = in_parallel(lambda _: threading.get_ident(), range(4))
        return np.geterr()["over"], set(inner) == {threading.get_ident()}

    with using_cores(2), np.errstate(over="ignore"):
        assert in_parallel(work, range(4)) == [("ignore", True)] * 4
