"""A web site on loopback. It also stands in for a proxy, and so for any public host."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

WEB_ON = "[webSearch]\nenabled = true\n"


@dataclass
class Request:
    method: str
    target: str
    headers: object
    fields: dict


def answer(body="", status=200, kind="text/html", **headers):
    """A list as the body is sent piece by piece, and an event in it holds the rest back."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    if isinstance(body, str):
        body = body.encode()
    if isinstance(body, bytes):
        headers, body = {"Content-Length": len(body)} | headers, [body]
    return status, headers | ({"Content-Type": kind} if kind else {}), body


def as_json(value, status=200, **headers):
    return answer(json.dumps(value), status, "application/json", **headers)


def redirect(location, status=302, **headers):
    return answer("", status, Location=location, **headers)


class Site(ThreadingHTTPServer):
    """`pages` has an answer for each path, or a function from the request to one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.pages = {"/": answer("Home", kind="text/plain")}
        self.seen = []
        self.hold = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        pass

    def __exit__(self, *_):
        self.hold.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def respond(self):
        url = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = Request(self.command, self.path, self.headers, dict(parse_qsl(form or url.query)))
        self.server.seen.append(request)
        page = self.server.pages.get(url.path, answer("Not here", 404))
        status, headers, pieces = page(request) if callable(page) else page
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        with suppress(ConnectionError):
            self.end_headers()
            for piece in pieces:
                piece.wait() if isinstance(piece, threading.Event) else self.wfile.write(piece)

    do_GET = do_POST = respond
