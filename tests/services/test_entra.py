"""The real program and azure-identity, always with a pinned credential."""

import signal
import subprocess

import pytest

from tests.core.credentials.entra_mocks import Authority, Az, ManagedIdentity
from tests.support.model import call, fails, says
from tests.support.terminal import BOB, ENTER
from tests.support.waiting import LIMIT_SECONDS, wait_until

ENTRA = 'authMethod = "azureIdentity"\n'
DEVICE_CODE = f'{ENTRA}azureCredential = "deviceCode"\nazureTenant = "corp"\n'


@pytest.fixture
def az(home, monkeypatch):
    return Az(home, monkeypatch)


@pytest.fixture
def authority(private_ca, monkeypatch):
    with Authority(monkeypatch, "login.corp.test", private_ca.issue_cert("login.corp.test")) as it:
        yield it


def bearers(model):
    return [headers["Authorization"].removeprefix("Bearer ") for headers in model.headers]


def refusal():
    return fails(401, {"error": {"message": "Principal does not have access"}})


def test_a_token_from_az_serves_each_round_and_is_renewed_after_a_401(az, model, configure, ask):
    configure(ENTRA)
    model.script(says(call("list_directory")), refusal(), says("Signed in."))
    assert ask().stdout == "Signed in.\n"
    assert bearers(model) == [az.tokens[0], az.tokens[0], az.tokens[1]]


def test_a_second_401_names_the_identity_and_no_token_is_kept(az, model, configure, ask, home):
    configure(ENTRA)
    model.script(refusal(), fails(401, {"error": f"Bad token {az.tokens[1]}"}))
    done = ask()
    assert (done.returncode, len(az.calls)) == (1, 2)
    assert "ada@corp.example in tenant corp, from AzureCliCredential" in done.stderr
    kept = b"".join(path.read_bytes() for path in (home / "bob").rglob("*") if path.is_file())
    assert az.tokens[1].encode() not in kept + done.stderr.encode()


def test_managed_identity_goes_past_the_proxy(proxy, model, host, configure, ask, monkeypatch):
    configure(f'{ENTRA}[proxy]\nurl = "{proxy.address}"', f"http://{host}/v1")
    model.script(says("Managed."))
    proxy.start()
    with ManagedIdentity(monkeypatch, "identity.corp.test") as endpoint:
        assert ask().stdout == "Managed.\n"
    assert bearers(model) == endpoint.tokens
    assert f"POST http://{host}/v1/chat/completions" in proxy.requests
    assert all(host in request for request in proxy.requests)


def test_a_device_code_on_screen_through_proxy_and_private_authority(
    authority, proxy, model, configure, start
):
    configure(f'{DEVICE_CODE}[proxy]\nurl = "{proxy.address}"')
    model.script(says("Signed in."))
    authority.error = "authorization_pending"
    proxy.start()
    terminal = start()

    terminal.press("hello", ENTER)
    terminal.see(f"{authority.url}/device", "ABCD-1234")
    authority.error = ""
    terminal.see("Signed in.")

    assert bearers(model) == authority.tokens
    assert proxy.requests == [f"CONNECT login.corp.test:{authority.port}"] * len(authority.seen)


def test_a_pending_device_code_does_not_hold_up_the_exit(authority, configure, workspace):
    configure(DEVICE_CODE)
    authority.error = "authorization_pending"
    pipes = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*BOB, "run", "hello"], cwd=workspace, **pipes) as process:
        try:
            wait_until(lambda: len(authority.grants) > 1)
            process.send_signal(signal.SIGINT)
            said = process.communicate(timeout=LIMIT_SECONDS)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert "ABCD-1234" in said
    assert "Traceback" not in said
