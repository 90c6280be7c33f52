import shutil
from contextlib import ExitStack

import pytest
from starlette.testclient import TestClient

from kglink import Project
from kglink.service.app import create_app
from kglink.service.context import Service
from kglink.service.options import Options
from tests.linking.people import write_inputs
from tests.service.samples import SOURCE, TARGET


@pytest.fixture(scope="session")
def linked(tmp_path_factory):
    """A project after one run, with its inputs inside it. Tests that change anything use `project`."""
    project = Project(tmp_path_factory.mktemp("service") / "project", create=True)
    project.link(*write_inputs(project.folder, SOURCE, TARGET), fast=True)
    return project


@pytest.fixture
def project(linked, tmp_path):
    return Project(shutil.copytree(linked.folder, tmp_path / "project"))


@pytest.fixture
def empty(tmp_path):
    return Project(tmp_path / "empty", create=True)


def _client(project, **options):
    return TestClient(create_app(Service(project, Options(**options))), "http://127.0.0.1:8000", follow_redirects=False)


@pytest.fixture
def client_of():
    """Serves a project in this process. Without `matching`, its matcher is not loaded."""
    with ExitStack() as stack:

        def client_of(project, *, matching=False, **options):
            return stack.enter_context(_client(project, **options)) if matching else _client(project, **options)

        yield client_of


@pytest.fixture(scope="session")
def reader(linked):
    """For requests that change nothing."""
    with _client(linked, origins=("http://127.0.0.1:3333",)) as client:
        yield client
