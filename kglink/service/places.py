"""The files and servers that a job may reach."""

import glob
from collections.abc import Iterable, Sequence
from pathlib import Path

import httpx

from kglink.io.sparql.connect import GRAPH_PARAMETER
from kglink.io.sparql.http import parse_url, public_name
from kglink.io.sparql.kinds import as_path, is_url
from kglink.service.errors import Forbidden


class Places:
    """The project's folder, and what the operator has `allowed`."""

    def __init__(self, project: Path, allowed: Sequence[str]) -> None:
        self.urls = [parse_url(public_name(parse_url(place))) for place in allowed if is_url(place)]
        self._paths = [as_path(place).absolute() for place in allowed if not is_url(place)]
        self._folders = [path.resolve() for path in (project, *self._paths)]

    def checked_url(self, text: str) -> str:
        """The URL as it will be sent. Other parameters could carry an update, or a secret that would be recorded."""
        url = parse_url(text)
        if url.userinfo or url.fragment or set(url.params) - {GRAPH_PARAMETER}:
            raise Forbidden(
                f"A URL in a request takes no login, and no parameter but {GRAPH_PARAMETER}. "
                "The operator gives logins with --credentials."
            )
        # Some servers read a backslash as a slash, and `..;` or a twice escaped `..` as `..`.
        is_plain = not any(step.startswith(("..", "%2")) for step in url.path.replace("\\", "/").split("/"))
        if not (is_plain and any(_is_under(url, allowed) for allowed in self.urls)):
            name = public_name(url)
            raise Forbidden(f"The service may not contact {name}. To let it, start it with --allow {name}")
        return str(url)

    def outside(self, locations: Iterable[str]) -> list[str]:
        """Those files, folders and globs that are not allowed by name and lead elsewhere, as by a symbolic link."""
        unnamed = (location for location in locations if Path(location) not in self._paths)
        return [location for location in unnamed if not all(map(self._holds, _reached(location)))]

    def _holds(self, path: Path) -> bool:
        return any(map(path.resolve().is_relative_to, self._folders))


def _is_under(url: httpx.URL, allowed: httpx.URL) -> bool:
    is_same_server = (url.scheme, url.netloc) == (allowed.scheme, allowed.netloc)
    return is_same_server and (url.path + "/").startswith(allowed.path.rstrip("/") + "/")


def _reached(location: str) -> list[Path]:
    path = Path(location)
    if path.exists():
        return [path, *path.rglob("*")]
    return [path, *map(Path, glob.glob(location, recursive=True))]  # noqa: PTH207
