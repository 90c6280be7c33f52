"""Every request passes here first: who may ask, how much they may send, and what browsers may do with the answer."""

import re
from hmac import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kglink.service.errors import Forbidden, Refusal, TooLarge, Unauthorized
from kglink.service.options import MEGABYTE, TOKEN_VARIABLE, Options, is_address, origin_of
from kglink.service.peers import is_stranger

MAX_BODY = MEGABYTE  # of any request but an upload
UPLOADS = "/api/uploads/"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, X-Requested-With",
    "Access-Control-Allow-Private-Network": "true",
}
_KEYED = re.compile(r"/reconcile/key/([^/]*)(.*)", re.DOTALL)
_WITHOUT_DATA = re.compile(r"/|/docs|/openapi\.json|/api/health|/pages/[\w.-]+")


def refused(status: int, message: str) -> Response:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}.get(status)
    return JSONResponse({"detail": message.encode(errors="replace").decode()}, status, headers)


class Guard:
    """It leaves in the request's state whether it `is_trusted`, and the `reconcile_url` for that client."""

    def __init__(self, app: ASGIApp, options: Options) -> None:
        self._app, self._options = app, options
        self._origins = {origin_of(origin) for origin in options.origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, added = Headers(scope=scope), dict(_HEADERS)
        is_reconciling = (scope["path"] + "/").startswith("/reconcile/")
        origin = headers.get("origin")
        is_guest = is_reconciling and origin is not None and not self._origins.isdisjoint({origin, "*"})
        if is_guest:
            added |= {"Access-Control-Allow-Origin": headers["origin"], "Vary": "Origin"}

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in added.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        answer = self._app
        try:
            own_url = self._own_url(headers.get("host", ""))
            if not is_guest:
                _check_origin(scope, headers, own_url)
            if is_guest and scope["method"] == "OPTIONS":
                answer = Response(status_code=204, headers=_PREFLIGHT)
            else:
                scope = self._admitted(scope, headers, own_url)
                receive = self._limited(receive, scope["path"], int(headers.get("content-length", 0)))
        except Refusal as refusal:
            answer = refused(refusal.status, str(refusal))
        return await answer(scope, receive, send_with_headers)

    def _own_url(self, host: str) -> str:
        """Any site can point a name of its own at this machine. It cannot do so with `localhost` or an address."""
        parts = re.fullmatch(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d+)?", host.lower())
        name = parts and (parts[1] or parts[2])
        if not name or not (is_address(name) or name in ("localhost", *self._options.host_names)):
            raise Forbidden("The service does not answer under this host name. To allow it, give --public-url.")
        public = self._options.public_url
        return public.rstrip("/") if public else f"http://{host}"

    def _admitted(self, scope: Scope, headers: Headers, own_url: str) -> Scope:
        options, path, base = self._options, scope["path"], "/reconcile"
        kind, _, token = headers.get("authorization", "").partition(" ")
        is_trusted = options.token is None or (kind.lower() == "bearer" and _equal(token, options.token))
        if options.token is None and is_stranger(scope["client"], scope["server"]):
            raise Forbidden(f"This service is another user's. To share it, they must set {TOKEN_VARIABLE}.")
        if options.reconcile_key and (keyed := _KEYED.fullmatch(path)):
            if not _equal(keyed[1], options.reconcile_key):
                raise Unauthorized("The key in this URL is wrong. The Overview page shows the right URL.")
            path, base, is_trusted = "/reconcile" + keyed[2], options.reconcile_path, True
        path = "/reconcile" if path == "/reconcile/" else path
        is_manifest = path == "/reconcile" and not scope["query_string"]
        if not is_trusted and not (scope["method"] == "GET" and (is_manifest or _WITHOUT_DATA.fullmatch(path))):
            raise Unauthorized("This needs the service's token, in the header Authorization: Bearer TOKEN.")
        state = {"is_trusted": is_trusted, "own_url": own_url, "reconcile_url": own_url + base}
        return {**scope, "path": path, "state": state}

    def _limited(self, receive: Receive, path: str, announced: int) -> Receive:
        is_upload = path.startswith(UPLOADS)
        limit, received = self._options.max_upload if is_upload else MAX_BODY, 0
        advice = "Compress the file, or give a larger --max-upload." if is_upload else "Send less at a time."
        too_large = TooLarge(f"The request is larger than the limit of {limit // MEGABYTE:,} MB. {advice}")
        if announced > limit:
            raise too_large

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        return counted


def _check_origin(scope: Scope, headers: Headers, own_url: str) -> None:
    """A browser sends no Origin for an image or a script, but it still says that another site asked."""
    if "origin" in headers:
        is_own = headers["origin"] in (origin_of(own_url), origin_of(f"http://{headers['host']}"))
    else:
        is_visit = headers.get("sec-fetch-mode") == "navigate" and not scope["path"].startswith("/api/")
        is_own = is_visit or headers.get("sec-fetch-site") not in ("cross-site", "same-site")
    if not is_own:
        raise Forbidden("Other sites' pages may not call this. --allow-origin or --openrefine opens /reconcile to one.")


def _equal(given: str, secret: str) -> bool:
    return compare_digest(given.encode(errors="replace"), secret.encode())
