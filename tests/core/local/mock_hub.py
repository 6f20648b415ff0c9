"""A Hugging Face hub on loopback, whose files lie on a second host behind a redirect."""

import hashlib
import json
import random
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

REPOSITORY = "acme/Coder-GGUF"
_PAGE = 2


def gguf(seed, size=50_000):
    return b"GGUF" + random.Random(seed).randbytes(size - 4)


class MockHub:
    def __init__(self):
        self.repository = REPOSITORY
        self.files = {
            "README.md": b"# Coder",
            "coder-Q8_0.gguf": gguf(8),
            "coder-Q4_K_M.gguf": gguf(4),
        }
        self.refusals = {}  # "tree" or "resolve": the status, and the hub's error code
        self.faults = []  # one for each download; see _send_file
        self.requests = []  # the kind, the path and the headers

    def headers_of(self, kind):
        return [headers for seen, _, headers in self.requests if seen == kind]

    def answer(self, request):
        url = urlsplit(request.path)
        path = unquote(url.path)
        kind = "tree" if path.startswith("/api/") else "resolve" if "/resolve/" in path else "store"
        self.requests.append((kind, url.path, request.headers))
        if kind == "store":
            return self._send_file(request, self.files[path[1:]])
        if kind in self.refusals:
            status, code = self.refusals[kind]
            return request.send(status, b"<html>", {"X-Error-Code": code})
        if f"/{self.repository}/" not in path:
            return request.send(401, b'{"error":"Invalid username or password."}')
        if kind == "resolve":
            name = url.path.split("/", 5)[5]
            return request.send(302, b"", {"Location": f"{self.store}/{name}"})
        start = int(parse_qs(url.query).get("cursor", [0])[0])
        entries = [{"type": "directory", "size": 0, "path": "BF16"}]
        entries += [_entry(name, content) for name, content in self.files.items()]
        link = f'<{self.store}{url.path}?recursive=true&cursor={start + _PAGE}>; rel="next"'
        headers = {"Link": link} if entries[start + _PAGE :] else {}
        return request.send(200, json.dumps(entries[start : start + _PAGE]).encode(), headers)

    def _send_file(self, request, content):
        fault = self.faults.pop(0) if self.faults else None
        start = int(request.headers["Range"].removeprefix("bytes=").rstrip("-"))
        match fault:
            case ("status", status):
                request.send(status, b"")
            case ("cut", length):
                request.send(206, content[start:], cut=length)
            case "no range":
                request.send(200, content)
            case "damage":
                request.send(206, content[start:-1] + bytes([content[-1] ^ 1]))
            case _:
                request.send(206, content[start:])


def _entry(name, content):
    entry = {"type": "file", "path": name, "size": len(content)}
    lfs = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content)}
    return entry | {"lfs": lfs} if name.endswith(".gguf") else entry


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.hub.answer(self)

    def send(self, status, body, headers=None, cut=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:cut])

    def log_message(self, *_):
        pass


@contextmanager
def serve_hub(monkeypatch):
    hub = MockHub()
    with ExitStack() as servers:
        for name in ("url", "store"):
            server = servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _Handler))
            server.hub = hub
            threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
            servers.callback(server.shutdown)
            setattr(hub, name, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setattr("bob_tui.core.local.hub._RETRY_SECONDS", (0, 0))
        yield hub
