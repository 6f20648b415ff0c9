"""Stands in for llama-server. What follows GGUF in the model's file tells it how to behave."""

import argparse
import json
import os
import signal
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

TRAINED_WINDOW = 40_960


def put_on_path(folder):
    program = folder / "llama-server"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{__file__}" "$@"\n')
    program.chmod(0o755)


def starts(home):
    """The process id and the arguments of each start."""
    record = home / "starts"
    lines = record.read_text().splitlines() if record.exists() else []
    return [json.loads(line) for line in lines]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        options = self.server.options
        if options.model.read_bytes() == b"GGUF loading":
            self.send(503, json.dumps({"error": {"message": "Loading model"}}))
        else:
            window = min(options.ctx_size, TRAINED_WINDOW)
            self.send(200, json.dumps({"default_generation_settings": {"n_ctx": window}}))

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        choice = {"delta": {"content": "Hello from the stand-in."}, "finish_reason": "stop"}
        events = f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n"
        self.send(200, events, "text/event-stream")

    def send(self, status, body, kind="application/json"):
        if self.headers["Authorization"] != f"Bearer {os.environ['LLAMA_API_KEY']}":
            status, body = 401, "{}"
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--model", type=Path)
    parser.add_argument("--host")
    parser.add_argument("--port", type=int)
    parser.add_argument("--ctx-size", type=int)
    options, _ = parser.parse_known_args()
    with (Path.home() / "starts").open("a") as record:
        record.write(json.dumps([os.getpid(), sys.argv[1:]]) + "\n")
    if options.model.read_bytes() == b"GGUF unknown":
        print("system_info: built with -Werror and error-checking")
        print("E llama_model_load: error loading model: unknown model architecture: 'future'")
        print("E main: exiting due to model loading error")
        sys.exit(1)
    if options.model.read_bytes() == b"GGUF huge":
        os.kill(os.getpid(), signal.SIGKILL)
    server = HTTPServer((options.host, options.port), Handler)
    server.options = options
    server.serve_forever()


if __name__ == "__main__":
    main()
