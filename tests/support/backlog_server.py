"""What the stand-ins for backlog hosts share: an HTTP server, its items, and mishaps on demand."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from pydantic.alias_generators import to_snake

from bob_tui.core.settings.model import BacklogConnection

TOKEN = "backlog-token-0123456789"
SIGN_IN_PAGE = "<!DOCTYPE html><html><body><h1>Sign in</h1></body></html>"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: object

    @property
    def writes(self):
        return self.method != "GET" and not self.path.endswith(("/wiql", "/workitemsbatch"))

    @property
    def creates(self):
        return self.method == "POST" and (self.path.endswith("/issues") or "/$" in self.path)


class Answer(Exception):
    """Returned or raised. A string is sent as a web page, and status 0 hangs up."""

    def __init__(self, status, body=None, **headers):
        self.status, self.body = status, body
        self.headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}


HANG_UP = Answer(0)


def refusal(status, message, **more):
    return Answer(status, {"message": message, **more})


@dataclass
class Stored:
    number: int
    title: str
    body: str = ""
    labels: list = field(default_factory=list)
    is_open: bool = True
    parent: int = 0
    comments: list = field(default_factory=list)
    is_indexed: bool = False
    """A search finds only what `index` has seen."""
    more: dict = field(default_factory=dict)


class BacklogServer(ThreadingHTTPServer):
    kind, page_size = "", 100
    owner, repo, root, token = "acme", "shop", "", TOKEN

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.stored = []
        self._mishaps = []
        self._lock = threading.Lock()
        self._holds = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        for hold in self._holds:
            hold.set()
        self.shutdown()
        self.server_close()

    def fields(self, **changes):
        return {
            "name": "Work",
            "providerType": self.kind,
            "baseUrl": self.url + self.root,
            "owner": self.owner,
            "repo": self.repo,
            "tokenEnv": "BACKLOG_TOKEN",
        } | changes

    def connection(self, **changes):
        return BacklogConnection(**{to_snake(k): v for k, v in self.fields(**changes).items()})

    def toml(self, **changes):
        lines = (f"{name} = {json.dumps(value)}" for name, value in self.fields(**changes).items())
        return "\n".join(("[[planning.connections]]", *lines, ""))

    def items(self):
        return self.stored

    def titles(self):
        return [item.title for item in self.items()]

    def add(self, title, body="", labels=(), is_open=True):
        self.stored.append(Stored(len(self.stored) + 1, title, body, list(labels), is_open))
        return self.stored[-1]

    async def index(self):
        for item in self.stored:
            item.is_indexed = True

    @property
    def writes(self):
        return [request for request in self.requests if request.writes]

    def mishap(self, answer, when=lambda _: True, *, skip=0, times=1, is_done=False):
        """Answers so in place of the host, or, if `is_done`, after it has acted."""
        self._mishaps.append((when, [None] * skip + [answer] * times, is_done))

    def hold(self, when, **options):
        """The request is carried out, and its answer waits for the event."""
        self._holds.append(threading.Event())
        self.mishap(self._holds[-1], when, is_done=True, **options)
        return self._holds[-1]

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            due = [(q.pop(0), is_done) for when, q, is_done in self._mishaps if q and when(request)]
            mishap, is_done = next((each for each in due if each[0]), (None, True))
            try:
                answer = self.serve(request) if is_done else None
            except Answer as raised:
                answer = raised
        if isinstance(mishap, threading.Event):
            mishap.wait()
            return answer
        return mishap or answer

    def serve(self, request):
        raise NotImplementedError

    def numbered(self, number):
        if not 0 < int(number) <= len(self.stored):
            raise refusal(404, "Not Found")
        return self.stored[int(number) - 1]

    def paged(self, request, rows, usual, wrap=lambda rows: rows):
        size = min(int(request.query.get("per_page", usual)), 100)
        page = int(request.query.get("page", 1))
        link = f"{self.url}{request.path}?{urlencode(request.query | {'page': page + 1})}"
        more = {"Link": f'<{link}>; rel="next"'} if page * size < len(rows) else {}
        return Answer(200, wrap(rows[(page - 1) * size : page * size]), **more)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        query, body = dict(parse_qsl(url.query)), json.loads(sent or "null")
        answer = self.server.answer(Request(self.command, url.path, query, self.headers, body))
        if not answer.status:
            self.close_connection = True
            return
        is_page = isinstance(answer.body, str)
        data = (answer.body if is_page else json.dumps(answer.body)).encode()
        kind = "text/html" if is_page else "application/json"
        with contextlib.suppress(ConnectionError):
            self.send_response(answer.status)
            headers = {"Content-Type": kind, "Content-Length": len(data)} | answer.headers
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    do_POST = do_PUT = do_PATCH = do_GET

    def log_message(self, *_):
        pass
