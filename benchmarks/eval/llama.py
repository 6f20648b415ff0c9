"""Serves SmolLM3 with llama-server on a free loopback port. LLAMA_ARG_* variables reach it."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from benchmarks.eval.embedded import TEMPLATE, llama_server

WINDOW = 8192
_START_SECONDS = 120


@contextmanager
def serve(cache: Path) -> Iterator[str]:
    """Yield the endpoint."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        *(llama_server(cache), "-m", cache / "smollm3.gguf", "--port", port, "--offline"),
        *("-c", WINDOW, "-np", 1, "--top-k", 1, "--reasoning", "off", "--flash-attn", "off"),
        *("--chat-template-file", TEMPLATE),
    ]
    with (
        (cache / "llama-server.log").open("w") as log,
        subprocess.Popen(list(map(str, command)), stdout=log, stderr=log) as server,
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_up(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise SystemExit(f"llama-server did not start; see {log.name}.")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def _is_up(port: int) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False
