import pytest

from benchmarks.generate import generate


@pytest.fixture(scope="package")
def world(tmp_path_factory):
    """A folder with two generated graphs of 1,200 entities, and their right links."""
    folder = tmp_path_factory.mktemp("world")
    generate(folder, 1200)
    return folder
