"""Loopback ports: keeping one for a home, and finding out who listens on it."""

from contextlib import suppress
from pathlib import Path
import socket

_LISTENING = "0A"
# 127.0.0.1 and 0.0.0.0, as /proc writes them.
_LOCAL_ADDRESSES = ("0100007F", "00000000")


class Reservation:
    """Keeps a port for a home while that boots or restarts: the preferred one, if it is free."""

    def __init__(self, preferred: int = 0) -> None:
        try:
            self._take(preferred)
        except OSError:
            self._take(0)

    def share(self) -> None:
        """Let another home ask for the port by its number."""
        self._lock.close()

    def close(self) -> None:
        """Give the port back."""
        self._lock.close()
        self._holder.close()

    def _take(self, port: int) -> None:
        self._holder, self._lock = socket.socket(), socket.socket(socket.AF_UNIX)
        try:
            # Linux now gives the port to nobody by chance. The home can still bind it,
            self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            self._holder.bind(("127.0.0.1", port))
            self.port: int = self._holder.getsockname()[1]
            # and so could another home. Only one socket can have this name, which is no file.
            self._lock.bind(f"\0home-assistant-port-{self.port}")
        except OSError:
            self.close()
            raise


def listeners_on(port: int) -> set[str]:
    """Return the sockets that listen on a port, named as in `open_files`."""
    addresses = [f"{address}:{port:04X}" for address in _LOCAL_ADDRESSES]
    rows = map(str.split, Path("/proc/net/tcp").read_text().splitlines()[1:])
    return {f"socket:[{row[9]}]" for row in rows if row[1] in addresses and row[3] == _LISTENING}


def open_files(pid: int) -> set[str]:
    """Return the files and sockets that a process has open."""
    found = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # It has been closed meanwhile.
            found.add(str(descriptor.readlink()))
    return found
