import numpy as np
import pandas as pd

from naismith import Results


def test_follow_ups_are_a_step_that_stores_no_value_of_a_spare_column(project):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"arm": [*"ab"] * 20, "id": [f"secret{k // 2}" for k in range(40)]})
    frame["y"] = 3 * rng.normal(size=20).repeat(2) + rng.normal(size=40) / 2
    frame.assign(odd="#REF!").to_csv(project.folder / "pairs.csv", index=False)
    study = {"data": "pairs.csv", "formula": "y ~ arm", "family": "normal"}
    project.configure(studies={"on": study, "off": study | {"follow_up": False}})
    project.naismith("run", "tables")
    results = Results(project.folder / "results")
    assert list(results.study("on").table("follow_ups")["formula"]) == ["y ~ arm + (1 | id)"]
    assert results.study("off").table("follow_ups").empty
    assert "fails" in set(results.study("off").model("normal").table("assumptions")["outcome"])
    files = (path for path in (project.folder / "results").rglob("*") if path.is_file())
    assert not [path for path in files if b"secret" in path.read_bytes()]
