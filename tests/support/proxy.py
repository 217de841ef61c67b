"""A proxy on the loopback address that wants a password, and alone can resolve the names of `ports`."""

import base64
import contextlib
import socket
import socketserver
import ssl
import threading
from select import select
from urllib.parse import quote

USER, PASSWORD = "corp\\sailor", "p@ss:w/rd-ü#1"


class Proxy(socketserver.ThreadingTCPServer):
    """`scheme` is http, socks5, or https with `pem`, a file of its certificate and key."""

    daemon_threads = True

    def __init__(self, scheme, ports, pem=None):
        super().__init__(("127.0.0.1", 0), _Socks if scheme == "socks5" else _Connect)
        self.ports = ports
        self.url = f"{scheme}://{quote(USER)}:{quote(PASSWORD, safe='')}@127.0.0.1:{self.server_address[1]}"
        if pem:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pem)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Tunnel(socketserver.StreamRequestHandler):
    rbufsize = 0

    def relay(self, host, greeting):
        with socket.create_connection(("127.0.0.1", self.server.ports[host])) as far, contextlib.suppress(OSError):
            self.wfile.write(greeting)
            other = {far: self.request, self.request: far}
            while data := (source := select(other, [], [])[0][0]).recv(65536):
                other[source].sendall(data)


class _Connect(_Tunnel):
    def handle(self):
        lines = list(iter(lambda: self.rfile.readline().decode().strip(), ""))
        if f"Proxy-Authorization: Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}" in lines:
            self.relay(lines[0].split()[1].partition(":")[0], b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")


class _Socks(_Tunnel):
    def handle(self):
        self.rfile.read(1), self.field()  # the version, and the methods on offer
        self.wfile.write(b"\5\2")
        self.rfile.read(1)
        is_known = (self.field(), self.field()) == (USER.encode(), PASSWORD.encode())
        self.wfile.write(b"\1\0" if is_known else b"\1\1")
        if is_known and self.rfile.read(4) == b"\5\1\0\3":  # connect to a name
            host, _ = self.field().decode(), self.rfile.read(2)
            self.relay(host, b"\5\0\0\1" + bytes(6))

    def field(self):
        return self.rfile.read(self.rfile.read(1)[0])
