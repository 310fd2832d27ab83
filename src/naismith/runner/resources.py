"""What a job asks a cluster for, from the size of its study. The figures are generous bounds."""

import math

from naismith.plan import Size

_NUMERICAL = ("fit", "diagnose", "compare", "follow_up", "vary", "predict", "replicate")
_BASE_MB, _BASE_MINUTES, _MOST_THREADS = 1500, 10, 4
# Peak memory, in copies of the design and of a dense matrix over the sites.
_DESIGN_COPIES, _MATRIX_COPIES = 12, 30


def threads(step: str, size: Size) -> int:
    """Small regressions finish before a second thread would pay."""
    is_large = size.levels or size.rows * size.columns > 10_000
    return _MOST_THREADS if step in _NUMERICAL and is_large else 1


def mem_mb(size: Size) -> int:
    cells = _DESIGN_COPIES * size.rows * (size.columns + 10) + _MATRIX_COPIES * size.columns**2
    cells += _MATRIX_COPIES * min(size.levels, 2000) ** 2 + 2000 * size.levels
    return _BASE_MB + math.ceil(8 * cells / 1e6)


def minutes(step: str, size: Size) -> int:
    work = size.rows * (size.columns + 10) / 1e6 + size.columns**3 / 1e7
    if step in _NUMERICAL and size.levels:
        work += 10 + size.levels / 500 + min(size.levels, 2000) ** 3 / 5e7
    return _BASE_MINUTES + math.ceil(work * (10 if step == "replicate" else 1))
