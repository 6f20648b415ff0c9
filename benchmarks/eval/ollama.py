"""Serves the model that prepare-model.sh built, on a free loopback port."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MODEL = "smollm3"
_START_SECONDS = 30


@contextmanager
def serve(cache: Path) -> Iterator[str]:
    """Yield the endpoint."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    env = {"PATH": os.defpath, "HOME": str(cache), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    ollama = str(cache / "ollama/bin/ollama")
    with (
        (cache / "ollama.log").open("w") as log,
        subprocess.Popen([ollama, "serve"], env=env, stdout=log, stderr=log) as server,
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while subprocess.run([ollama, "list"], env=env, stdout=log, stderr=log).returncode:
                if time.monotonic() > deadline:
                    raise SystemExit(f"Ollama did not start; see {log.name}.")
                time.sleep(0.2)
            shutil.copy(Path(__file__).with_name("Modelfile"), cache)
            create = [ollama, "create", MODEL, "-f", "Modelfile"]
            subprocess.run(create, cwd=cache, env=env, stdout=log, stderr=log, check=True)
            yield f"http://{host}/v1"
        finally:
            server.terminate()
