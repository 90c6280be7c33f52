import pytest

from tests.embed import samples


@pytest.fixture(scope="session")
def twins(tmp_path_factory):
    return samples.twins(tmp_path_factory.mktemp("twins"))
