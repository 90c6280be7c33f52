import importlib.util
from pathlib import Path

import pytest

_spec = importlib.util.spec_from_file_location("generate", Path(__file__).parents[2] / "benchmarks" / "generate.py")
generator = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(generator)


@pytest.fixture(scope="package")
def world(tmp_path_factory):
    """A folder with two generated graphs of 1,200 entities, and their right links."""
    folder = tmp_path_factory.mktemp("world")
    generator.generate(folder, 1200)
    return folder
