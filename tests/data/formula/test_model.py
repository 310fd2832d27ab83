import json

import numpy as np
import pandas as pd
import pytest
from support.models import build, line

import naismith
from naismith import InputError


def test_odd_names_transforms_and_interactions():
    frame = line(12).rename(columns={"x": "air flow", "z": "stack.loss"}).assign(code=[3, 1, 2] * 4)
    formula = "y ~ 0 + I(`air flow`^2) + `air flow`:stack.loss + C(code) + offset(stack.loss)"
    design = build(formula, frame)[0].design
    columns = dict(zip(design.names, design.x.T, strict=True))
    assert np.allclose(columns["I(air flow ** 2)"], frame["air flow"] ** 2)
    assert np.allclose(columns["air flow:stack.loss"], frame["air flow"] * frame["stack.loss"])
    assert np.array_equal(columns["C(code)[3]"], frame["code"] == 3)
    assert np.allclose(design.offset, frame["stack.loss"])


def test_where_reference_and_missing_values():
    frame = line(8).assign(kind=list("abcabcab"), unused=np.nan)
    frame.loc[1, "x"] = np.nan
    design = build("y ~ x + kind", frame, where='kind != "c"', reference={"kind": "b"})[0].design
    assert design.rows.tolist() == [1, 4, 5, 7, 8]
    assert design.names[-1] == "kind[T.a]"


@pytest.mark.parametrize("values", [[0, 1], [False, True], ["no", "yes"], [1, 2]])
def test_a_two_valued_response_is_bernoulli_with_the_later_value_as_event(values):
    model, settings = build("y ~ x", line(6).assign(y=values * 3))
    assert (settings.family, model.design.y.tolist()) == ("bernoulli", [0, 1] * 3)


FRAME = line(30).assign(
    id=[f"p{k}" for k in range(30)],
    k=range(30),
    one=1.0,
    g=list("abc") * 10,
    lon=10.0,
    lat=range(30),
)


@pytest.mark.parametrize(
    ("formula", "keys", "message"),
    [
        ("y ~ x + z + I(x - z)", {}, r"'x', 'z' and 'I\(x - z\)' are exactly collinear"),
        ("y ~ log(k)", {}, r"'log\(k\)' is infinite or undefined in row 1"),
        ("one ~ x", {}, "is 1 in every row"),
        ("y ~ z + x^2", {}, r"write I\(x \*\* 2\)"),
        ("y (cm) ~ x", {}, "backticks"),
        ("y ~ id", {}, "like an ID"),
        ("y ~ open('a')", {}, r"open\(\) is not supported"),
        ("y ~ gp(lon, lat)", {}, "look like longitude and latitude"),
        ("y ~ car(g)", {}, "needs `neighbors`"),
        ("I(k - 2) ~ x", {"family": "poisson"}, "is negative in rows 1 and 2"),
        ("I(k / 2) ~ x", {"family": "poisson"}, "not a whole number in rows 2, 4"),
        ("prop(k, 28) ~ x", {}, "more successes than trials in row 30"),
        ("y ~ x", {"family": "normal", "priors": {"nu": 3}}, "no such parameter"),
        ("y ~ x", {"priors": {"slopes": {"xx": 1}}}, "did you mean 'x'"),
        ("y ~ x", {"family": "student_t", "priors": {"nu": "flat"}}, "posterior is improper"),
        ("I(x > 0) ~ x", {"priors": {"slopes": "flat"}}, "separation"),
    ],
)
def test_bad_input_is_named_before_sampling(formula, keys, message):
    with pytest.raises(InputError, match=message):
        build(formula, FRAME, **keys)


def test_too_many_predictors_are_refused_before_the_matrix_is_built():
    frame = line(9000).assign(a=np.arange(9000) % 90, b=np.arange(9000) // 100)
    with pytest.raises(InputError, match="limits are 2,000 predictors"):
        build("y ~ C(a) * C(b)", frame)


def square(name, x):
    ring = [[x, 0], [x + 1, 0], [x + 1, 1], [x, 1], [x, 0]]
    return {"properties": {"NAME": name}, "geometry": {"type": "Polygon", "coordinates": [ring]}}


MAPS = {
    "once.csv": "from,to\na,b\nb,c\n",
    "twice.csv": "from;to\na;b\nb;a\nc;b\nb;c\n",
    "trailing.csv": "from,to,\na,b,\nb,c,\n",
    "map.gal": "4\na 1\nb\nb 2\na c\nc 1\nb\nd 0\n\n",
    "map.geojson": json.dumps({"features": [*map(square, "abcd", [0, 1, 2, 9])]}),
}


@pytest.mark.parametrize("name", MAPS)
def test_every_form_of_a_map_means_the_same(tmp_path, name):
    (tmp_path / name).write_text(MAPS[name])
    frame = pd.DataFrame({"y": [1.0, 3, 2, 5], "area": list("dcba")})
    (areas,) = build("y ~ car(area)", frame, neighbors=tmp_path / name)[0].design.structures
    assert sorted(areas.levels) == list("abcd")
    assert sorted("".join(sorted(pair)) for pair in areas.levels[areas.edges]) == ["ab", "bc"]
    with pytest.raises(InputError, match="area 'C'"):
        build("y ~ car(area)", frame.replace("c", "C"), neighbors=tmp_path / name)


SHOPS = line(6).assign(
    g=[1, 2, 3] * 2, r=["North", "south", "NA"] * 2, day=["2024-01-31", "2024-02-01"] * 3
)


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("g != 3", [1, 2, 4, 5]),
        ("g not in [1] & 3 >= g", [2, 3, 5, 6]),
        ('lower(r) in ["north", "south"]', [1, 2, 4, 5]),
        ('day < "2024-02-01"', [1, 3, 5]),
    ],
)
def test_a_filter_applies_to_a_grouping_column_too(tmp_path, where, rows):
    SHOPS.to_csv(tmp_path / "a.csv")
    fit = naismith.fit("y ~ (1 | g)", tmp_path / "a.csv", where=where)
    assert sorted(fit.outliers()["row"]) == rows


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ('r != "north"', "did you mean 'North'"),
        ('g != "4"', "unknown level of 'g': '4'"),
        ("r != 3", "unknown level of 'r'"),
        ('r > "North"', "give their order in `levels`"),
        ("x[99] > 1", "is not supported"),
        ("g = 3", "write a condition"),
    ],
)
def test_a_filter_that_cannot_mean_what_it_says_is_refused(where, message):
    with pytest.raises(InputError, match=f"where: .*{message}"):
        build("y ~ x", SHOPS, where=where)


def test_a_filter_removes_a_row_of_totals():
    frame = pd.DataFrame({"year": [2021, 2022, 2024, "Total"], "y": [1, 4, 2, 7]})
    assert build("y ~ year", frame, where='year != "Total"')[0].design.names == (
        "Intercept",
        "year",
    )


def test_an_offset_never_becomes_a_factor():
    with pytest.raises(InputError, match="needs numbers"):
        build("y ~ offset(r)", SHOPS)
