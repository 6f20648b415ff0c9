"""Small real servers, and names for them that need no DNS."""

import json
import socket
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


@dataclass
class Seen:
    method: str
    target: str
    headers: object
    form: dict


class Server(ThreadingHTTPServer):
    """Answers with `answer(seen) -> (status, headers, body)`. Also stands in for a proxy."""

    def __init__(self, answer=None, *, certificate=None, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer = answer or (lambda _: (200, {}, "ok"))
        self.seen = []
        self.port = self.server_port
        if certificate:
            secure(self, certificate)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        pass

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.shutdown()
        self.server_close()


def secure(server, certificate):
    """Make a socketserver speak TLS from its next connection on."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)

    def get_request():
        connection, address = server.socket.accept()
        return context.wrap_socket(connection, server_side=True), address

    server.get_request = get_request


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def respond(self):
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        seen = Seen(self.command, self.path, self.headers, dict(parse_qsl(form)))
        self.server.seen.append(seen)
        status, headers, body = self.server.answer(seen)
        if not isinstance(body, str):
            headers, body = headers | {"Content-Type": "application/json"}, json.dumps(body)
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body.encode())

    do_GET = do_POST = do_CONNECT = respond


class Names:
    """Stands in for DNS: NAME.test is this machine, and nothing else can be reached."""

    def __init__(self, monkeypatch):
        self.asked = []
        self.released = threading.Event()
        self._look_up = socket.getaddrinfo
        monkeypatch.setattr(socket, "getaddrinfo", self)

    def __call__(self, host, *arguments, **options):
        host = host.decode() if isinstance(host, bytes) else host
        self.asked.append(host)
        if host == "hanging.invalid":
            self.released.wait()
        if host not in ("localhost", "127.0.0.1") and not host.endswith(".test"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return self._look_up("127.0.0.1", *arguments, **options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as unused:
        return unused.getsockname()[1]
