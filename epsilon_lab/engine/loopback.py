"""Which addresses never leave this machine, and which account is at the other end of a connection to one."""

import ipaddress
import platform
import struct
from pathlib import Path

Address = tuple[str, int]

_SOCKET_TABLES = Path("/proc/net")
_ESTABLISHED = "01"
# Under WSL the browser runs in Windows, whose accounts Linux cannot see.
KNOWS_OWNERS = (_SOCKET_TABLES / "tcp").exists() and "microsoft" not in platform.release().lower()


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def client_owner(client: Address, server: Address) -> int | None:
    """The user id behind the client's socket, on Linux. None once it is closing, when Linux lists it as root's."""
    # An IPv6 socket can connect to an IPv4 address too.
    places = [("tcp6", "")] if ":" in client[0] else [("tcp", ""), ("tcp6", "::ffff:")]
    # Twice, since a line can be skipped when other sockets close during the reading.
    for name, prefix in 2 * [place for place in places if (_SOCKET_TABLES / place[0]).exists()]:
        wanted = " ".join([*(_as_listed(prefix + host, port) for host, port in (client, server)), _ESTABLISHED])
        for line in (_SOCKET_TABLES / name).read_text().splitlines():
            if wanted in line:
                return int(line.split()[7])
    return None


def _as_listed(host: str, port: int) -> str:
    words = struct.iter_unpack("=I", ipaddress.ip_address(host).packed)
    return "".join(f"{word:08X}" for (word,) in words) + f":{port:04X}"
