import pytest

from kglink.core.settings import ReadOptions
from kglink.io.read.local import read_local
from kglink.progress import Progress


class Notes(Progress, list):
    def note(self, message):
        self.append(message)


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(notes):
    """The statements that an input gives, as a set of rows."""
    return lambda data, **options: set(read_local(data, ReadOptions(**options), notes).statements().rows())
