"""A scripted model behind a real HTTP server."""

import contextlib
import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.protocols import PROTOCOLS

_call_ids = itertools.count()


@dataclass
class Reply:
    """Byte strings to send in turn. A `threading.Event` among them holds the stream there."""

    parts: list = field(default_factory=list)
    status: int = 200
    headers: dict = field(default_factory=dict)
    meaning: tuple | None = None
    """Reasoning, items and ending, for saying the same in another protocol."""


def event(value):
    return f"data: {json.dumps(value)}\n\n".encode()


def delta(**fields):
    return event({"choices": [{"index": 0, "delta": fields, "finish_reason": None}]})


def ending(reason="stop", prompt_tokens=1200):
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 30}
    return [
        event({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}),
        event({"choices": [], "usage": usage}),
        b"data: [DONE]\n\n",
    ]


def call(name, /, raw=None, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments) if raw is None else raw}
    return {"id": f"call_{next(_call_ids)}", "type": "function", "function": function}


def says(*items, reasoning="", finish="stop", prompt_tokens=1200):
    """An answer made of text, calls and events to wait for."""
    parts, indexes = [delta(reasoning_content=reasoning)] * bool(reasoning), itertools.count()
    for item in items:
        if isinstance(item, str):
            parts += [delta(content=item[at : at + 7]) for at in range(0, len(item), 7)]
        elif isinstance(item, dict):
            parts.append(delta(tool_calls=[{"index": next(indexes), **item}]))
        else:
            parts.append(item)
    return Reply(parts + ending(finish, prompt_tokens), meaning=(reasoning, items, finish))


def fails(status, body, **headers):
    text = body if isinstance(body, str) else json.dumps(body)
    return Reply([text.encode()], status, {k.replace("_", "-"): v for k, v in headers.items()})


def history_fault(messages):
    """What a strict server would refuse in this history, if anything."""
    unanswered, previous = [], None
    for message in messages:
        role = message["role"]
        if role == "tool":
            if not unanswered or unanswered.pop(0) != message["tool_call_id"]:
                return "a result without its call, or out of order"
        elif unanswered:
            return "a call without its result"
        elif role == previous or (role, previous) == ("user", "tool"):
            return f"{role} after {previous}"
        elif not (message["content"] or message.get("tool_calls")):
            return "an empty message"
        for made in message.get("tool_calls", ()):
            unanswered.append(made["id"])
            try:
                json.loads(made["function"]["arguments"])
            except ValueError:
                return "invalid tool call arguments"
        previous = role
    return "no open turn at the end" if unanswered or previous == "assistant" else None


class ScriptedModel(ThreadingHTTPServer):
    """Serves its replies in order, and answers 400 to any history that is not valid."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = deque()
        self.requests = []
        self.headers = []
        self.paths = []
        self.pages = {}
        """What a GET of each path returns: a value for JSON, or a reply."""
        self.fetched = []
        self.connections = 0
        self._holds = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        self.replies.extend(replies)

    def respond(self, request):
        """A test replaces this where the reply depends on the request."""
        return (
            self.replies.popleft()
            if self.replies
            else fails(400, {"error": "the script has ended"})
        )

    def hold(self):
        self._holds.append(threading.Event())
        return self._holds[-1]

    def sent(self, role, request=-1):
        return [m["content"] for m in self.requests[request]["messages"] if m["role"] == role]

    def offered(self, request=-1):
        return [tool["function"]["name"] for tool in self.requests[request].get("tools", ())]

    def stop(self):
        for hold in self._holds:
            hold.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        self.server.connections += 1
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        model = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        other = PROTOCOLS.get(urlsplit(self.path).path.rpartition("/")[2])
        fault = other.fault(body) if other else history_fault(body["messages"])
        reply = fails(400, {"error": fault}) if fault else model.respond(body)
        if other and reply.meaning:
            said = other.events(*reply.meaning)
            reply = Reply([event(part) if isinstance(part, dict) else part for part in said])
        model.headers.append(self.headers)
        model.paths.append(self.path)
        model.requests.append(body)
        self._send(reply)

    def do_GET(self):
        self.server.fetched.append(self.path)
        page = self.server.pages.get(urlsplit(self.path).path, fails(404, "no such page"))
        self._send(page if isinstance(page, Reply) else fails(200, page))

    def _send(self, reply):
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for part in reply.parts:
            if isinstance(part, threading.Event):
                part.wait()
            elif part is None:  # the connection drops
                self.close_connection = True
                return
            elif part:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
        self.wfile.write(b"0\r\n\r\n")
