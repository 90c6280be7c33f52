"""What can be wrong with a server's answer, sorted by what helps."""

import re
import time
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING

from kglink.core.errors import ServerError

if TYPE_CHECKING:
    import httpx

_TIMED_OUT = re.compile("timed out|took too long", re.IGNORECASE)  # QLever's 429, and Fuseki's and RDF4J's 503


class Refused(ServerError):
    """The server will not do this. Asking again does not help."""


class NotUnderstood(Refused):
    """The server does not accept this query."""


class Incomplete(ServerError):
    """The server gave up on the way. Asking for less may help."""


class Unavailable(ServerError):
    """The server is busy or out of reach. Waiting may help."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


def is_fault(response: "httpx.Response") -> bool:
    return not response.is_success or _is_partial(response)


def fault(response: "httpx.Response", excerpt: str, name: str, login_advice: str, *, writes: bool) -> ServerError:
    """The error for an answer that `is_fault`. `excerpt` is the start of its body, without secrets."""
    status = response.status_code
    said = f"{name} answered {status} {response.reason_phrase}" + (f" ({excerpt})." if excerpt else ".")
    retry_after = _seconds(response.headers.get("Retry-After", ""))
    if _is_partial(response):
        return Incomplete(f"{name} ran out of time and gave a partial answer.")
    if status in (401, 403) or (status == 500 and ("SR186" in excerpt or "SR619" in excerpt)):  # Virtuoso's 403
        return Refused(f"{said} {login_advice}")
    if writes and status in (400, 404, 405, 415):
        return Refused(f"{said} Check that this URL takes updates: most stores have another for queries.")
    if status in (400, 501) or "QuadsOperationInTriplesMode" in response.text:  # Blazegraph without named graphs
        return NotUnderstood(f"{said} Check the URL, and any pattern that you gave.")
    if status in (408, 500, 504) or (status in (429, 503) and not retry_after and _TIMED_OUT.search(response.text)):
        return Incomplete(said)
    if status in (429, 502, 503):
        return Unavailable(f"{said} Try again later.", retry_after)
    return Refused(f"{said} Check the URL.")


def _is_partial(response: "httpx.Response") -> bool:
    return response.status_code == 206 or (response.is_success and "X-SQL-State" in response.headers)


def _seconds(retry_after: str) -> float:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(0, mktime_tz(date) - time.time()) if date else 0
