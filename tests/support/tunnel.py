"""A proxy that speaks SOCKS5 and CONNECT, and leads every connection to one loopback port."""

import base64
import contextlib
import re
import socket
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer


@contextlib.contextmanager
def tunnel_to(port):
    """The server has `port`, and in `asked` the login and the destination of each connection."""
    with ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.daemon_threads, server.far_port, server.asked = True, port, []
        server.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(StreamRequestHandler):
    rbufsize, timeout = 0, 30

    def handle(self):
        self.server.asked.append(self._socks() if self.rfile.read(1) == b"\5" else self._connect())
        with socket.create_connection(("127.0.0.1", self.server.far_port), self.timeout) as far:
            threading.Thread(target=_copy, args=(self.connection, far), daemon=True).start()
            _copy(far, self.connection)

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def _socks(self):
        self._counted()
        self.wfile.write(b"\5\2")
        self.rfile.read(1)
        login = self._counted() + b":" + self._counted()
        self.wfile.write(b"\1\0")
        assert self.rfile.read(4) == b"\5\1\0\3", "the proxy must be given a name, and resolve it itself"
        host, port = self._counted(), int.from_bytes(self.rfile.read(2))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        return login.decode(), f"{host.decode()}:{port}"

    def _connect(self):
        head = b"".join(iter(lambda: self.rfile.readline().replace(b"\r\n", b" ").lstrip(), b"")).decode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return base64.b64decode(re.search(r"Basic (\S+)", head)[1]).decode(), head.split()[1]


def _copy(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
