import os
from contextlib import ExitStack

import pytest

from tests.remote import servers
from tests.remote.proxy import serving


@pytest.fixture(autouse=True)
def _no_logins(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("KGLINK_SOURCE_", "KGLINK_TARGET_", "KGLINK_STORE_")):
            monkeypatch.delenv(name)


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr("kglink.io.sparql.http.FIRST_WAIT", 0.001)


@pytest.fixture(scope="session")
def _oxigraph():
    with servers.oxigraph() as server:
        yield server


@pytest.fixture
def oxigraph(_oxigraph):
    """An empty Oxigraph server."""
    _oxigraph.update("DROP ALL")
    return _oxigraph


@pytest.fixture(scope="session")
def virtuoso(tmp_path_factory):
    if not servers.has_virtuoso():
        if os.environ.get("KGLINK_REQUIRE_VIRTUOSO"):
            pytest.fail("virtuoso-t is not on PATH")
        pytest.skip("virtuoso-t is not on PATH; .ci/run installs it")
    with servers.virtuoso(tmp_path_factory.mktemp("virtuoso")) as server:
        yield server


@pytest.fixture
def proxy(oxigraph, no_waiting):
    """Starts a proxy, with an optional fault, in front of the Oxigraph server."""
    with ExitStack() as stack:
        yield lambda fault=None: stack.enter_context(serving(oxigraph.query_url.removesuffix("/query"), fault))


@pytest.fixture
def run(capfd):
    """Runs the command line in this process, and gives its status, standard output and standard error."""
    from kglink.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, *capfd.readouterr()

    return run


def pytest_collection_modifyitems(items):
    """The slowest files go first and the quickest last, so that no worker is left alone at the end."""
    slowest = "test_page.py", "test_docs.py", "test_whole_graphs.py", "test_end_to_end.py", "test_cluster.py"
    quickest = "local", "write", "describe", "transforms"  # folders
    items.sort(key=lambda item: (item.path.name not in slowest, item.path.parent.name in quickest))
