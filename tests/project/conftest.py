import shutil

import pytest

from kglink import Project
from tests.project.weeks import week


@pytest.fixture(scope="session")
def _first_week(tmp_path_factory):
    return week(tmp_path_factory.mktemp("week")).folder


@pytest.fixture
def project(_first_week, tmp_path):
    """After one run, which links a:1 to b:1 and a:2 to b:2 besides the ordinary entities."""
    return Project(shutil.copytree(_first_week, tmp_path / "project"))
