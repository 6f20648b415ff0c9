"""A real sshd on a loopback port, and the way to log in to it."""

import shutil
import socket
import subprocess

import pytest

from tests.core.network.servers import free_port
from tests.support.waiting import wait_until

# As root, sshd would change to users that the namespace lacks, so it runs as a made-up one. That
# user's group is what a terminal's unmapped group looks like, which spares sshd a chown.
AS_DEV = (
    "mount --bind passwd /etc/passwd; mount --bind group /etc/group; "
    'exec unshare --map-user=1000 --map-group=65534 "$@"'
)


def new_key(path):
    subprocess.run(
        ["ssh-keygen", "-qt", "ed25519", "-N", "", "-C", path.name, "-f", path], check=True
    )
    return path


@pytest.fixture
def programs():
    started = []
    yield started
    for process in started:
        process.terminate()
        process.wait()


@pytest.fixture
def port(named, home, programs):
    port = free_port()
    (home / "passwd").write_text(f"dev:x:1000:65534::{home}:/bin/sh\n")
    (home / "group").write_text("dev:x:65534:\n")
    (home / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {new_key(home / 'host')}\nPidFile none\n"
        f"AuthorizedKeysFile {new_key(home / 'user')}.pub\nStrictModes no\n"
    )
    sshd = [shutil.which("sshd"), "-D", "-e", "-f", home / "sshd_config"]
    argv = ["unshare", "--mount", "sh", "-ec", AS_DEV, "sh", *sshd]
    programs.append(subprocess.Popen(argv, cwd=home))

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(is_listening)
    return port


def ssh_options(port, home):
    return (
        *("-F", "/dev/null", "-tt", "-p", str(port), "-i", str(home / "user")),
        *("-o", "IdentitiesOnly=yes", "-o", "StrictHostKeyChecking=accept-new"),
        *("-o", f"UserKnownHostsFile={home / 'known'}", "dev@127.0.0.1"),
    )
