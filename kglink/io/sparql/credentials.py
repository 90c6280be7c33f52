"""Users, passwords and tokens: where they come from, and how they are sent."""

import os
import threading
import tomllib
from base64 import b64encode
from collections.abc import Generator
from pathlib import Path
from typing import Literal

import httpx
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kglink.core.errors import SettingsError

Role = Literal["source", "target", "store"]


class Credentials(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    user: str | None = None
    password: str = Field(default="", repr=False)
    token: str | None = Field(default=None, repr=False, pattern=r"^\s*[!-~]+\s*$")
    auth: Literal["basic", "digest"] | None = None

    def secrets(self) -> list[str]:
        """Every form in which a server might echo them."""
        basic = b64encode(f"{self.user}:{self.password}".encode()).decode()
        return [secret for secret in (basic, (self.token or "").strip(), self.password) if secret]


def origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def find_credentials(url: httpx.URL, role: Role | None, file: Path | None) -> Credentials:
    """The first of: the URL's own, the role's environment variables, and the file's longest entry for this URL."""
    if url.username:
        return Credentials(user=url.username, password=url.password)
    prefix = f"KGLINK_{role}_".upper()
    variables = {name: value for name in Credentials.model_fields if (value := os.environ.get(prefix + name.upper()))}
    if role and variables:
        return _checked(variables, f"the {prefix}* variables")
    matching = {
        len(key.path): credentials
        for key, credentials in (_read_file(file) if file else [])
        if origin(key) == origin(url) and (url.path + "/").startswith(key.path.rstrip("/") + "/")
    }
    return matching[max(matching)] if matching else Credentials()


def _read_file(path: Path) -> list[tuple[httpx.URL, Credentials]]:
    try:
        tables = tomllib.loads(path.expanduser().read_text("utf-8-sig"))
        return [(httpx.URL(key), _checked(table, str(path))) for key, table in tables.items()]
    except (OSError, ValueError, httpx.InvalidURL) as error:
        raise SettingsError(f"Cannot read the credentials in {path}: {error}. Give a UTF-8 TOML file.") from None


def _checked(fields: object, where: str) -> Credentials:
    try:
        credentials = Credentials.model_validate(fields)
    except ValidationError:  # its text would quote the secret
        credentials = Credentials()
    if not (credentials.user or credentials.token):
        raise SettingsError(
            f"The credentials in {where} cannot be used. Each server needs a token, or a user and a password, as text; "
            'auth may be basic or digest. In a file, put them under a heading such as ["https://example.org"].'
        )
    return credentials


class Authentication(httpx.Auth):
    """A bearer token, or a password by the scheme that the server asks for."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._thread = threading.local()  # Digest numbers its requests, so threads cannot share one

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        user, password, scheme = self._credentials.user, self._credentials.password, self._credentials.auth
        if self._credentials.token:
            request.headers["Authorization"] = f"Bearer {self._credentials.token.strip()}"
        if self._credentials.token or not user:
            yield request
            return
        if not hasattr(self._thread, "auth"):
            basic = httpx.BasicAuth(user, password)
            # Some stores show strangers a part of the data and never ask. But in clear text, Basic has to be asked for.
            unasked = scheme == "basic" or (scheme is None and request.url.scheme == "https")
            response = yield next(basic.auth_flow(request)) if unasked else request
            if response.status_code not in (401, 403):
                return
            offers_digest = "digest " in response.headers.get("WWW-Authenticate", "").lower()
            self._thread.auth = httpx.DigestAuth(user, password) if offers_digest or scheme == "digest" else basic
            request.headers.pop("Authorization", None)
        yield from self._thread.auth.auth_flow(request)
