import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML
from support.models import ROOT

from naismith import InputError
from naismith.config.files import load_project
from naismith.config.priors import PriorSpec, parse_prior
from naismith.config.schema import schema_text

STUDY = "studies:\n  s:\n    data: a.csv\n    formula: y ~ x\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config").mkdir()

    def load(text, overlay=None):
        Path("config/config.yaml").write_text(text)
        Path("overlay.yaml").write_text(overlay or "")
        return load_project([Path("overlay.yaml")] * bool(overlay))

    return load


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("    famly: normal", "studies.s: unknown key 'famly'; did you mean 'family'?"),
        ("    family: poison", "did you mean 'poisson'?"),
        ("    family: quasipoisson", "'quasipoisson' is not supported; the choices are"),
        ("    formula: y ~ z", 'line 5: found duplicate key "formula"'),
        ("    priors: {slopes: normal(0, 1)}", "put it in quotes"),
        ("    priors:\n      slopes: normal(0, -1)", "must be above 0"),
        ("    priors:\n      slopes: norml(0, 1)", "did you mean 'normal'?"),
        ("    priors:\n      sigma: 1\n      omega: 2", "set the same prior"),
        ("    chains: 1000", "chains: should be less than or equal to 64"),
        (f"    sensitivity:\n      slopes.sd: {list(range(1, 1002))}", "limit of 1,000 points"),
        ("    predict: {url: 'file:///etc/passwd'}", "must start with https://"),
        ("    predict: {url: 'https://example.org/a.csv'}", "url and sha256 go together"),
        ("    models: {../up: {}}", "becomes a folder"),
        ("    predict: {url: 'https://me:a/b@example.org/a.csv'}", "write / as %2F"),
        ("output: .", "a folder of their own"),
        ("only: [t]", "only: unknown study 't'"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(load, extra, message):
    with pytest.raises(InputError) as error:
        load(STUDY + extra)
    assert message in str(error.value)
    assert str(error.value).startswith("config/config.yaml: ") and "\n" not in str(error.value)


def test_yaml_reads_as_people_mean_it(load):
    study = load(
        STUDY + "    reference: {x: no}\n    title: 2024-13-01\n    priors:\n      sigma: 1e-3"
    ).studies["s"]
    assert study.reference == {"x": "no"}
    assert study.priors.sigma == PriorSpec("fixed", (0.001,))


def test_a_model_inherits_priors_but_replaces_rivals(load):
    extra = (
        "    priors: {slopes: flat, omega: 2}\n    models:\n      m:\n        priors: {sigma: 3}"
    )
    given = load(STUDY + extra).studies["s"].resolved["m"].priors.given
    assert {key: str(prior) for key, prior in given.items()} == {"slopes": "flat", "sigma": "3"}


def test_an_overlay_merges_and_null_removes(load):
    project = load(STUDY + "    label: id", "output: other\nstudies: {s: {label: null, chains: 2}}")
    study = project.studies["s"]
    assert (project.output, study.label, study.chains, study.formula) == ("other", None, 2, "y ~ x")


@given(st.floats(-1e30, 1e30), st.floats(1e-30, 1e30))
def test_a_prior_survives_being_written_and_read(mean, sd):
    prior = PriorSpec("normal", (mean, sd))
    assert parse_prior(str(prior)) == prior == parse_prior(f"Normal(sd={sd}, mean={mean})")


def test_the_schema_is_current_and_judges_configs():
    schema = json.loads((ROOT / "workflow/schemas/config.schema.json").read_text())
    assert schema == json.loads(schema_text())
    jsonschema.validate(YAML(typ="safe").load(ROOT / "config/config.yaml"), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(YAML(typ="safe").load(STUDY + "    famly: normal"), schema)
