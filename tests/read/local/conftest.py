import zipfile
from datetime import date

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
def save_ods(tmp_path):
    """A number in place of a row stands for so many empty rows."""

    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        kind, attribute = ("date", "date-value") if isinstance(value, date) else ("float", "value")
        return f'<table:table-cell office:value-type="{kind}" office:{attribute}="{value}"/>'

    def row(cells):
        if isinstance(cells, int):
            return f'<table:table-row table:number-rows-repeated="{cells}"><table:table-cell/></table:table-row>'
        return f"<table:table-row>{''.join(map(cell, cells))}</table:table-row>"

    def save_ods(name, rows):
        table = f'<table:table table:name="One">{"".join(map(row, rows))}</table:table>'
        with zipfile.ZipFile(tmp_path / name, "w") as book:
            book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            book.writestr("META-INF/manifest.xml", "<manifest/>")
            book.writestr("content.xml", f"<office:document-content>{table}</office:document-content>")
        return tmp_path / name

    return save_ods


@pytest.fixture
def read(notes):
    """The statements that an input gives, as a set of rows."""
    return lambda data, **options: set(read_local(data, ReadOptions(**options), notes).statements().rows())
