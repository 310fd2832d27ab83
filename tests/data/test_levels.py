import json

import pytest
from support.designs import Prepared, holding

import naismith
from naismith import InputError


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (["1.1", "1.10", "01", "1"], ["1", "1.1", "1.10"]),
        (["2", "10", "NA", "100"], ["10", "100"]),
        (["0.5", "1", "2"], ["1.0", "2.0"]),
        ([10**17 + 1, 10**17 + 2], [str(10**17 + 2)]),
        (["R&D", "T_cd4_pos", "lot_c41_x"], ["T_cd4_pos", "lot_c41_x"]),
    ],
)
@pytest.mark.parametrize("separator", [",", ";"])
def test_levels_are_kept_apart_and_in_order(tmp_path, values, levels, separator):
    holding(values).to_csv(tmp_path / "a.csv", sep=separator)
    names = Prepared("y ~ C(v)", tmp_path / "a.csv").names
    assert names[1:] == tuple(f"C(v)[T.{level}]" for level in levels)


@pytest.mark.parametrize(
    ("fitted", "given", "codes"),
    [
        (["1.0", "2.0"], [2, 3], [1, -1]),
        (["004", "005"], [5.0, 4.0], [1, 0]),
        ([4, 5], ["005", "x"], [1, -1]),
        (["1.1", "1.10"], ["1.10", "1.2"], [1, -1]),
        (["2024-01-05", "2024-01-06"], ["06-Jan-24"], [1]),
    ],
)
def test_a_group_is_recognised_where_that_is_unambiguous(fitted, given, codes):
    assert (
        Prepared("y ~ (1 | v)", holding(fitted)).new(v=given).placements[0].codes.tolist() == codes
    )


@pytest.mark.parametrize("term", ["(1 | v)", "(1 | a:v)", "C(v)"])
@pytest.mark.parametrize(
    ("fitted", "given"),
    [(["West", "East"], "west"), (["Site 1", "Site 2"], "Site1"), (["1.10", "1.1"], 1.1)],
)
def test_a_near_miss_is_refused_by_name(term, fitted, given):
    with pytest.raises(InputError, match=repr(fitted[0])):
        Prepared(f"y ~ {term}", holding(fitted)).new(v=[given], a=["p"])


def test_predictions_mark_the_groupings_in_which_a_row_is_new():
    fit = naismith.fit("y ~ (1 | v) + (1 | a)", holding(range(5)), family="normal", target_ess=400)
    predicted = fit.predict({"v": [1, 9, 9], "a": ["p", "p", "s"]})
    assert predicted["new_levels"].tolist() == ["", "v", "v, a"]


@pytest.mark.parametrize("name", ["map.csv", "map.geojson"])
@pytest.mark.parametrize("areas", [["1.0", "2.0", "3.0"], [1, 2, 3]])
def test_a_map_and_the_data_may_spell_a_number_differently(tmp_path, name, areas):
    def square(x):
        ring = [[x, 0], [x + 1, 0], [x + 1, 1], [x, 1], [x, 0]]
        return {"properties": {"code": x}, "geometry": {"type": "Polygon", "coordinates": [ring]}}

    (tmp_path / "map.csv").write_text("from,to\n1.0,2.0\n2.0,3.0\n")
    (tmp_path / "map.geojson").write_text(json.dumps({"features": [*map(square, [1.0, 2.0, 3.0])]}))
    design = Prepared("y ~ car(v)", holding(areas), neighbors=tmp_path / name).design
    assert (len(design.structures[0].levels), design.placements[0].codes[:3].tolist()) == (
        3,
        [0, 1, 2],
    )
