import os

import pytest
from hypothesis import settings

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the tests already run side by side
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--whole-crossing", action="store_true", help="every family with every term")


@pytest.fixture
def project(tmp_path):
    from support.project import Project

    return Project(tmp_path / "a project")
