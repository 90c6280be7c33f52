"""A proxy on 127.0.0.1 that puts faults between kglink and a real store."""

import re
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl

import httpx


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut_after: int | None = None  # bytes, although all were announced
    pause: float = 0  # seconds between bytes


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    upstream: httpx.Client

    @property
    def query(self):
        return dict(parse_qsl(self.body.decode())).get("query", "")

    @property
    def update(self):
        return dict(parse_qsl(self.body.decode())).get("update", "")

    @property
    def is_page(self):
        return bool(re.search(r"CONSTRUCT \{ \?s \S+ \?o \}", self.query))

    def forward(self, **form):
        """The store's own answer, to this request or to `form` in its place."""
        headers = {name: self.headers[name] for name in ("Accept", "Content-Type") if name in self.headers}
        body = {"data": form} if form else {"content": self.body}
        path = self.path if self.path.startswith("/store") else self.path.partition("?")[0]
        answer = self.upstream.request(self.method, path, headers=headers, **body)
        return Reply(answer.status_code, answer.content, {"Content-Type": answer.headers.get("Content-Type", "")})


@dataclass
class Proxy:
    url: str
    fault: object  # from a Request to a Reply, or to None for the store's own answer
    requests: list = field(default_factory=list)

    @property
    def updates(self):
        return [request.update for request in self.requests if request.update]


def at(turn, fault, when=lambda request: True):
    """A fault that strikes once: at that `turn`, from 0, among the requests that `when` picks."""
    turns = count()
    return lambda request: fault(request) if when(request) and next(turns) == turn else None


@contextmanager
def serving(store_url, fault):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(self.command, self.path, dict(self.headers), body, upstream)
            proxy.requests.append(request)
            reply = (proxy.fault and proxy.fault(request)) or request.forward()
            with suppress(ConnectionError):
                self.send_response(reply.status)
                for name, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
                    self.send_header(name, value)
                self.end_headers()
                body = reply.body[: reply.cut_after]
                for part in [bytes([byte]) for byte in body] if reply.pause else [body]:
                    self.wfile.write(part)
                    time.sleep(reply.pause)

        do_GET = do_POST = do_PUT = do_DELETE = answer

        def log_message(self, *arguments):
            pass

    with (
        httpx.Client(base_url=store_url, trust_env=False, verify=False, timeout=60) as upstream,  # plain HTTP
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
    ):
        proxy = Proxy(f"http://127.0.0.1:{server.server_port}", fault)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            server.shutdown()
