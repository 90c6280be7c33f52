"""Who is at the other end of a connection on the loopback."""

import os
import struct
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

_TABLES = Path("/proc/net/tcp"), Path("/proc/net/tcp6")  # Linux lists every socket there, with its owner
_READINGS = 3  # a line can be missed while other sockets come and go
_MAPPED = "::ffff:"  # before an IPv4 address, on an IPv6 socket


def is_stranger(client: tuple[str, int], server: tuple[str, int]) -> bool:
    """Whether the client is neither this user nor root. False where the system does not tell."""
    try:
        ours, theirs = _spellings(*server), _spellings(*client)
    except ValueError:  # not a socket
        return False
    return all(_lacks_own_socket(ours, theirs) for _ in range(_READINGS))


def _lacks_own_socket(ours: set[str], theirs: set[str]) -> bool:
    sockets = []
    for table in _TABLES:
        with suppress(OSError):
            sockets += [line.split() for line in table.read_text().splitlines()[1:]]
        # A socket that its owner has closed is listed as root's, with no inode.
        if any(
            row[1] in theirs and row[2] in ours and row[9] != "0" and int(row[7]) in (0, os.getuid()) for row in sockets
        ):
            return False
    return any(row[1] in ours for row in sockets)


def _spellings(host: str, port: int) -> set[str]:
    addresses = [ip_address(name).packed for name in (host, *[_MAPPED + host] * (":" not in host))]
    return {
        "".join(f"{word:08X}" for (word,) in struct.iter_unpack("=I", packed)) + f":{port:04X}" for packed in addresses
    }
