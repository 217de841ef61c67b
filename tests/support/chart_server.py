"""A chart repository over HTTP. What lies under /private needs a password."""

import base64
import contextlib
import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

LOGIN = {"chart_username": "reader", "chart_password": "correct-horse-9"}


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        wanted = "Basic " + base64.b64encode(":".join(LOGIN.values()).encode()).decode()
        if self.path.startswith("/private") and self.headers["Authorization"] != wanted:
            self.send_error(401)
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Handler, directory=folder)) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
