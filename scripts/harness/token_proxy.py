"""A loopback proxy that adds the token, for clients that cannot send one."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
import shutil
import socket
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

from .client import ENDPOINT, TIMEOUT_SECONDS
from .process import HomeAssistant


@contextmanager
def token_proxy(home: HomeAssistant) -> Iterator[str]:
    """Yield the endpoint's URL behind the proxy. The client's headers pass byte for byte."""
    # One request a connection, so that only the first head needs the token.
    added = f"Authorization: Bearer {home.api.token}\r\nConnection: close\r\n\r\n".encode()

    class Handler(StreamRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", home.port), TIMEOUT_SECONDS) as upstream:
                Thread(target=self.send_request, args=[upstream], daemon=True).start()
                with suppress(OSError), upstream.makefile("rb", buffering=0) as reply:
                    shutil.copyfileobj(reply, self.wfile)
                    self.connection.shutdown(socket.SHUT_RDWR)

        def send_request(self, upstream: socket.socket) -> None:
            with suppress(OSError, ValueError):
                while (line := self.rfile.readline()).strip():
                    if not line.lower().startswith(b"connection:"):
                        upstream.sendall(line)
                upstream.sendall(added)
                while chunk := self.rfile.read1():
                    upstream.sendall(chunk)
                upstream.shutdown(socket.SHUT_RDWR)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}{ENDPOINT}"
        finally:
            server.shutdown()
