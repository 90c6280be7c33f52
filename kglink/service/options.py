"""What the operator decides when starting the service. No request changes any of it."""

import hmac
import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from kglink.core.errors import SettingsError

MEGABYTE = 2**20
SHORTEST_TOKEN = 16
TOKEN_VARIABLE = "KGLINK_SERVICE_TOKEN"
OPENREFINE = ("http://127.0.0.1:3333", "http://localhost:3333")

_ORIGIN = r"https?://(\[[0-9a-f:]+\]|[a-z0-9._-]+)(:\d{1,5})?"


@dataclass(frozen=True)
class Options:
    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    public_url: str | None = None
    origins: tuple[str, ...] = ()  # whose pages may call /reconcile
    allowed: tuple[str, ...] = ()  # the URLs, files and folders that jobs may read
    credentials: Path | None = None
    publishing: dict[str, str] = field(default_factory=dict, repr=False)  # `publish`, `graph` and `query_url`
    max_upload: int = 1024 * MEGABYTE

    def __post_init__(self) -> None:
        if self.public_url and not re.fullmatch(_ORIGIN + r"(/[\w./~-]*)?", self.public_url, re.IGNORECASE):
            raise SettingsError("--public-url is not the URL of a page. Give one such as https://links.example.org.")
        for origin in self.origins:
            if origin != "*" and not re.fullmatch(_ORIGIN, origin_of(origin)):
                raise SettingsError(f"--allow-origin {origin} is no origin. Give one such as {OPENREFINE[0]}.")
        if self.token is None and (exposed := [name for name in self.host_names if not is_loopback(name)]):
            raise SettingsError(
                f"Other machines can reach '{exposed[0]}', so the service needs a token. "
                f"Set {TOKEN_VARIABLE} to {SHORTEST_TOKEN} or more random characters, as from `openssl rand -hex 16`."
            )
        if self.token is not None and not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", self.token):
            raise SettingsError(f"The token needs {SHORTEST_TOKEN} or more ASCII characters, and no spaces.")
        if self.publishing and not {"publish", "graph"} <= self.publishing.keys():
            raise SettingsError("Give both --publish STORE and --graph IRI, or neither.")

    @property
    def host_names(self) -> list[str]:
        return [self.host.lower(), *([urlsplit(self.public_url).hostname or ""] if self.public_url else [])]

    @property
    def reconcile_key(self) -> str | None:
        """Opens /reconcile and nothing else. OpenRefine cannot send a header, so this goes in the URL."""
        return self.token and hmac.new(self.token.encode(), b"reconcile", "sha256").hexdigest()[:32]

    @property
    def reconcile_path(self) -> str:
        return f"/reconcile/key/{self.reconcile_key}" if self.token else "/reconcile"


def origin_of(url: str) -> str:
    """As a browser writes it."""
    origin = "/".join(url.lower().split("/")[:3])
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")


def is_loopback(host: str) -> bool:
    return host == "localhost" or (is_address(host) and ip_address(host).is_loopback)


def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
