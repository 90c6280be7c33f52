"""One URL of a server: deadlines, retries and redirects, with its secrets kept to it."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from importlib.metadata import version
from typing import Any, ClassVar, TypeVar

import httpx

from kglink.core.errors import InputError
from kglink.core.settings import ServerSettings
from kglink.io.sparql.credentials import Authentication, Credentials, Role, find_credentials, origin
from kglink.io.sparql.faults import Incomplete, Refused, Unavailable, fault, is_fault

T = TypeVar("T")

FIRST_WAIT = 0.5  # seconds before the first retry; each further one waits twice as long
_MAX_REDIRECTS = 5
_SHORTEST_KEY = 8  # shorter values in a URL or header are switches, and hiding them would garble messages


def parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:  # its text may quote a password
        raise InputError("A server's URL cannot be read. Percent-encode any special character in it.") from None
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError(f"'{public_name(url)}' is not a server's URL. Give one that starts with http:// or https://.")
    return url


def public_name(url: httpx.URL) -> str:
    """The URL without the parts that may hold a secret."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))


def server_of(url: httpx.URL) -> str:
    """Host and port. A step from http to https on the usual ports stays on the same server."""
    return url.netloc.decode()


class Connection:
    only_servers: ClassVar[Collection[str] | None] = None  # if set, this process contacts no other

    def __init__(
        self,
        url: httpx.URL,
        role: Role,
        settings: ServerSettings,
        credentials: Credentials | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        credentials = credentials or find_credentials(url, role, settings.credentials)
        self.name = public_name(url)
        self._url = url.copy_with(userinfo=b"")
        self._settings = settings
        self._auth = Authentication(credentials)
        self._private_headers = dict(headers or {})
        keys = [*url.params.values(), *(word for value in self._private_headers.values() for word in value.split())]
        self._secrets = credentials.secrets() + [key for key in keys if len(key) >= _SHORTEST_KEY]
        variables = f"KGLINK_{role.upper()}"
        self._login_advice = (
            f"Check the login and its rights: {variables}_USER and {variables}_PASSWORD, {variables}_TOKEN, "
            "or --credentials FILE."
        )
        self._quiet_until = 0.0  # shared by all threads, so that one Retry-After holds them all
        agent = f"kglink/{version('kglink')} ({settings.contact or 'knowledge graph linker'}) httpx/{httpx.__version__}"
        self._client = httpx.Client(headers={"User-Agent": agent}, timeout=settings.timeout, verify=_trust())
        logging.getLogger("httpx").addFilter(self._censor)

    def close(self) -> None:
        self._client.close()
        logging.getLogger("httpx").removeFilter(self._censor)

    def post(self, read: Callable[[bytes, str], T], *, writes: bool = False, **request: Any) -> T:
        """What `read` makes of the whole body and its media type. The request must be safe to repeat."""

        def attempt() -> T:
            deadline = time.monotonic() + self._settings.timeout
            with self.open("POST", writes=writes, **request) as response:
                chunks = []
                for chunk in response.iter_bytes():
                    chunks.append(chunk)
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("past the deadline")
            return read(b"".join(chunks), media_type(response))

        return self.retrying(attempt)

    def retrying(self, attempt: Callable[[], T]) -> T:
        failures = 0
        while True:
            time.sleep(max(0, self._quiet_until - time.monotonic()))
            try:
                return attempt()
            except Incomplete:
                # Once only: it costs the server a lot, and the caller may be able to ask for less.
                if failures >= min(1, self._settings.retries):
                    raise
                wait = FIRST_WAIT
            except Unavailable as error:
                if error.retry_after > self._settings.timeout:
                    raise Refused(f"{error} It asks for a pause of {error.retry_after:.0f} s.") from None
                if failures >= self._settings.retries:
                    raise
                wait = max(error.retry_after, min(FIRST_WAIT * 2**failures, 60))
            failures += 1
            self._quiet_until = max(self._quiet_until, time.monotonic() + wait)

    @contextmanager
    def open(self, method: str, *, writes: bool = False, **request: Any) -> Iterator[httpx.Response]:
        """A sound response whose body is still to be read."""
        try:
            with closing(self._follow(method, writes, **request)) as response:
                if is_fault(response):
                    response.read()
                    text = "" if media_type(response) == "text/html" else response.text
                    raise fault(response, self.excerpt(text), self.name, self._login_advice, writes=writes)
                yield response
        except httpx.ReadTimeout:
            raise Incomplete(f"{self.name} did not finish within --timeout {self._settings.timeout:g} s.") from None
        except httpx.RequestError as error:
            reason = self.excerpt(str(error)) or type(error).__name__
            raise Unavailable(f"The connection to {self.name} failed ({reason}). Check the URL and network.") from None

    def excerpt(self, text: str) -> str:
        """The start of something that the server said, fit for a message."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return " ".join(text[:1000].split())[:300]

    def _follow(
        self,
        method: str,
        writes: bool,
        headers: Mapping[str, str] | None = None,
        params: Mapping[str, str] | None = None,
        **body: Any,
    ) -> httpx.Response:
        """Unlike a browser, keep the method and body: a POST that became a GET would be lost and look successful."""
        url = self._url.copy_merge_params(params) if params else self._url
        for _ in range(_MAX_REDIRECTS + 1):
            if self.only_servers is not None and server_of(url) not in self.only_servers:
                place = f"{url.scheme}://{server_of(url)}"
                raise Refused(f"A redirect leads to {place}, which the service may not contact. See --allow.")
            trusted = self._is_same_server(url)
            if writes and not trusted:
                raise Refused(f"{self.name} redirects updates to {public_name(url)}. Give that URL if you trust it.")
            sent = {**(self._private_headers if trusted else {}), **(headers or {})}
            request = self._client.build_request(method, url, headers=sent, **body)
            if not trusted:
                request.headers.pop("Cookie", None)
            response = self._client.send(request, auth=self._auth if trusted else None, stream=True)
            if response.next_request is None:
                return response
            response.close()
            if url.scheme == "https" and response.next_request.url.scheme != "https":
                raise Refused(f"{self.name} redirects to an address without encryption. Check the URL.")
            url = response.next_request.url.copy_with(userinfo=b"")
        raise Refused(f"{self.name} redirects more than {_MAX_REDIRECTS} times. Check the URL.")

    def _is_same_server(self, url: httpx.URL) -> bool:
        upgraded = self._url.port is None and origin(url) == ("https", self._url.host, None)
        return upgraded or origin(url) == origin(self._url)

    def _censor(self, record: logging.LogRecord) -> bool:
        """httpx logs each URL, with any key in it."""
        if self._url.query and isinstance(record.args, tuple):
            record.args = tuple(public_name(part) if isinstance(part, httpx.URL) else part for part in record.args)
        return True


def media_type(response: httpx.Response) -> str:
    return str(response.headers.get("Content-Type", "")).partition(";")[0].strip().lower()


_trust = cache(httpx.create_ssl_context)  # loading the certificates takes longer than a small query
