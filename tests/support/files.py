"""One small table, and ways to read it from a file."""

import pandas as pd

from naismith.config.source import Source
from naismith.config.study import Analysis
from naismith.data.files import read_file
from naismith.model.study import prepare_study

CLEAN = "y,x,région\n1.5,2,east\n2.25,3.5,west\n0.5,1,east\n4,7,west\n3,-2,east\n"
FRAME = pd.DataFrame(
    {
        "y": [1.5, 2.25, 0.5, 4, 3],
        "x": [2, 3.5, 1, 7, -2],
        "région": ["east", "west"] * 2 + ["east"],
    }
)


def design(origin, formula="y ~ x + région", **options):
    origin = origin if isinstance(origin, Source) else Source(path=str(origin), **options)
    (found,) = prepare_study(Analysis(formula=formula), origin, 1).designs.values()
    return found


def assert_clean(found):
    assert found.names == ("Intercept", "x", "région[T.west]")
    assert found.y.tolist() == [1.5, 2.25, 0.5, 4, 3]
    assert found.x[:, 1:].T.tolist() == [[2, 3.5, 1, 7, -2], [0, 1, 0, 1, 0]]
    assert found.rows.tolist() == [1, 2, 3, 4, 5]


def raw(path, *wanted, **options):
    return read_file(Source(path=str(path), **options), wanted or ("y", "x"))


def values(column):
    return [None if pd.isna(value) else value for value in column]
