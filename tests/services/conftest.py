import socket
import subprocess
from pathlib import Path

import pytest
import trustme

from tests.core.network.servers import free_port
from tests.support.terminal import BOB, Terminal
from tests.support.waiting import LIMIT_SECONDS, wait_until


class Tinyproxy:
    def __init__(self, folder):
        self.port = free_port()
        self.address = f"proxy.corp.test:{self.port}"
        self._config, self._log = folder / "tinyproxy.conf", folder / "tinyproxy.log"
        self._process = None

    def start(self, more=""):
        self._config.write_text(f"Port {self.port}\nListen 127.0.0.1\nLogLevel Connect\n{more}\n")
        with self._log.open("a") as log:
            self._process = subprocess.Popen(["tinyproxy", "-d", "-c", self._config], stdout=log)
        wait_until(self._is_listening)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    @property
    def requests(self):
        """Such as "CONNECT host:443", in order."""
        lines = (line for line in self._log.read_text().splitlines() if "Request (" in line)
        return [" ".join(line.split()[-3:-1]) for line in lines]

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def named():
    assert "corp.test" in Path("/etc/hosts").read_text(), "run these with `make test-services`"


@pytest.fixture
def proxy(named, home):
    proxy = Tinyproxy(home)
    yield proxy
    proxy.stop()


@pytest.fixture
def private_ca(named, home, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(home / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "ca.pem"))
    return authority


@pytest.fixture
def host(named, model):
    return f"model.corp.test:{model.server_port}"


@pytest.fixture
def ask(workspace):
    def ask(*wrapper):
        argv = [*wrapper, *BOB, "run", "hello"]
        options = {"capture_output": True, "text": True, "timeout": LIMIT_SECONDS}
        return subprocess.run(argv, cwd=workspace, input="", **options)

    return ask


@pytest.fixture
def start(workspace):
    opened = []

    def start():
        opened.append(Terminal(workspace, "--trust", size=(140, 40)))
        opened[-1].see("· Local")
        return opened[-1]

    yield start
    for terminal in opened:
        terminal.close()
