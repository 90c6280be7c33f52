"""Runs the service on a socket."""

import os
import socket
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import filelock
import uvicorn
from starlette.types import ASGIApp

from kglink.core.errors import SettingsError
from kglink.project import Project, ProjectError
from kglink.service.app import create_app, create_index_app
from kglink.service.context import Service
from kglink.service.options import Options
from kglink.service.reconcile.offers import IndexOffer


def serve(folder: Path, options: Options, port: int, announce: Callable[[str, Service], None]) -> None:
    """Until the process is told to stop. `announce` gets the service's URL once connections are taken."""
    with _listening(options.host, port) as listener, _reserved(project := Project(folder, create=True)):
        service = Service(project, options)
        _run(create_app(service), listener, options, lambda url: announce(url, service))


def serve_index(folder: Path, options: Options, port: int, announce: Callable[[str], None]) -> None:
    """Only reconciliation, with no project. Any number of these can share an index."""
    with _listening(options.host, port) as listener:
        _run(create_index_app(IndexOffer(folder), options), listener, options, announce)


def _run(app: ASGIApp, listener: socket.socket, options: Options, announce: Callable[[str], None]) -> None:
    address, port = listener.getsockname()[:2]
    host = f"[{address}]" if ":" in address else address
    # No access log, since a URL may hold the key to /reconcile.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=5,
    )
    announce((options.public_url or f"http://{host}:{port}").rstrip("/"))
    uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise SettingsError(f"Cannot listen on {host}, port {port}: {reason}. Give another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits 40 ms for its head
    return listener


def _reserved(project: Project) -> AbstractContextManager[object]:
    try:
        return filelock.FileLock(project.folder / "service.lock").acquire(blocking=False)
    except filelock.Timeout:
        raise ProjectError(f"Another `kglink serve` has {project.folder} open. Use that one, or stop it.") from None
    except OSError as error:
        raise ProjectError(f"Cannot lock {project.folder}: {error.strerror}. Check the permissions.") from None
