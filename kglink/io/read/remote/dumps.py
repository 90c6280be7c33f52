"""Reading a file from a URL."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from kglink.core.errors import InputError
from kglink.core.graph import Graph
from kglink.core.settings import ReadOptions
from kglink.io.read.formats import check_readable, format_of
from kglink.io.read.local import read_local
from kglink.io.sparql.faults import Refused
from kglink.io.sparql.http import Connection, media_type, parse_url
from kglink.progress import Progress


def is_dump(url: str, options: ReadOptions) -> bool:
    """Any other URL is an endpoint. One of a file that cannot be read, such as a tar archive, is refused."""
    if options.input_format:
        return True
    check_readable(name := _file_name(url))
    return "." in name and (bool(format_of(name)) or name.lower().endswith(".zip"))


def read_dump(url: str, options: ReadOptions, progress: Progress) -> Graph:
    with closing(Connection(parse_url(url), options.side, options)) as connection, TemporaryDirectory() as folder:
        path = Path(folder, "dump" + "".join(PurePosixPath(_file_name(url)).suffixes[-2:]))
        try:
            connection.retrying(lambda: _download(connection, path, progress))
            return replace(read_local(path, options, progress), name=connection.name)
        except InputError as error:
            raise InputError(str(error).replace(str(path), connection.name)) from None
        except OSError as error:
            raise InputError(f"Cannot keep {connection.name} in {folder}: {error.strerror}. Set TMPDIR.") from None


def _download(connection: Connection, path: Path, progress: Progress) -> None:
    """A download may take hours, so here the timeout limits only the pauses."""
    with connection.open("GET") as response, path.open("wb") as file:
        if media_type(response) == "text/html":
            raise Refused(f"{connection.name} is a web page. Give the URL of the file itself, and any login it needs.")
        length = response.headers.get("Content-Length")
        for chunk in response.iter_bytes():
            file.write(chunk)
            progress.step(f"Downloading {connection.name}", response.num_bytes_downloaded, length and int(length))


def _file_name(url: str) -> str:
    return parse_url(url).path.rpartition("/")[2]
