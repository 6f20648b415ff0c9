import asyncio
import os
import threading

import pytest
import trustme

from bob_tui.core.credentials.entra import EntraTokens
from bob_tui.core.errors import BobError
from bob_tui.core.network.client import Network
from bob_tui.core.redaction import redact
from bob_tui.core.settings.model import Profile, ProxySettings
from tests.core.credentials.entra_mocks import SCOPE, Authority, Az, ManagedIdentity
from tests.core.network.servers import Names, Server
from tests.support.waiting import until


@pytest.fixture
def told():
    return []


@pytest.fixture
async def network(monkeypatch):
    Names(monkeypatch)
    network = Network(ProxySettings())
    yield network
    await network.aclose()


@pytest.fixture
def sign_in(network, told):
    def tell(line):
        assert threading.current_thread() is threading.main_thread()
        told.append(line)

    def make(credential, tenant=""):
        azure = {"azure_credential": credential, "azure_tenant": tenant}
        profile = Profile(name="Work", endpoint="api.test", model="m", **azure)
        return EntraTokens(profile, SCOPE, network, tell)

    return make


@pytest.fixture
def az(home, monkeypatch):
    return Az(home, monkeypatch)


@pytest.fixture
def authority(home, monkeypatch):
    ca = trustme.CA()
    ca.cert_pem.write_to_path(home / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "ca.pem"))
    with Authority(monkeypatch, "login.test", ca.issue_cert("login.test")) as server:
        yield server


@pytest.fixture
def client_secret(monkeypatch):
    monkeypatch.setenv("AZURE_TENANT_ID", "home")
    monkeypatch.setenv("AZURE_CLIENT_ID", "robot")
    monkeypatch.setenv("AZURE_CLIENT_SECRET", "a-long-client-secret")


async def refusal(tokens):
    with pytest.raises(BobError) as caught:
        await tokens.token()
    return str(caught.value)


async def test_callers_share_one_token_until_it_is_refused(sign_in, az):
    tokens = sign_in("default", "corp")
    assert await asyncio.gather(tokens.token(), tokens.token()) == [az.tokens[0]] * 2
    assert await tokens.token() == az.tokens[0]
    assert az.calls == [
        "account get-access-token --output json --resource https://ai.azure.com --tenant corp"
    ]
    assert redact(az.tokens[0]) == "[key]"
    tokens.forget()
    assert tokens.identity == "ada@corp.example in tenant corp, from AzureCliCredential"
    assert await tokens.token() == az.tokens[1]


async def test_a_token_near_its_end_is_renewed_and_kept_if_that_fails(sign_in, az):
    az.behave(seconds=200)
    tokens = sign_in("cli")
    assert [await tokens.token(), await tokens.token()] == az.tokens[:2]
    az.behave("echo Offline >&2; exit 1")
    assert await tokens.token() == az.tokens[1]
    tokens.forget()
    assert "(Offline)" in await refusal(tokens)


async def test_az_gets_the_proxy_and_bob_keeps_its_environment(sign_in, az, network):
    network.configure(ProxySettings(url="proxy.test:3128"))
    await sign_in("default").token()
    assert "HTTPS_PROXY=http://proxy.test:3128" in az.environment
    assert any(line.startswith("REQUESTS_CA_BUNDLE=") for line in az.environment)
    assert "HTTPS_PROXY" not in os.environ


async def test_no_module_is_imported_from_the_workspace(sign_in, az, workspace, monkeypatch):
    (workspace / "json.py").write_text("raise SystemExit")
    monkeypatch.chdir(workspace)
    assert await sign_in("cli").token() == az.tokens[0]


async def test_a_failure_names_the_credential_and_the_way_out(sign_in, az):
    az.behave("echo Please run az login >&2; exit 1")
    assert await refusal(sign_in("default")) == (
        'Entra ID gave profile "Work" no token through DefaultAzureCredential (AzureCliCredential: '
        "Please run 'az login' to set up an account). Run `az login`, or set azureCredential to "
        "deviceCode."
    )
    assert "Check AZURE_TENANT_ID, AZURE_CLIENT_ID" in await refusal(sign_in("environment"))
    assert "Invalid tenant" in await refusal(sign_in("cli", "not a tenant"))


@pytest.mark.parametrize("credential", ["default", "managedIdentity"])
async def test_managed_identity_is_never_proxied(sign_in, network, monkeypatch, credential):
    with Server() as proxy, ManagedIdentity(monkeypatch, "identity.test") as endpoint:
        network.configure(ProxySettings(url=f"127.0.0.1:{proxy.port}"))
        tokens = sign_in(credential, "corp")
        first = await tokens.token()
        tokens.forget()
        assert [first, await tokens.token()] == endpoint.tokens
    assert not proxy.seen
    assert tokens.identity == "application robot in tenant corp, from ManagedIdentityCredential"


async def test_the_profiles_tenant_wins_over_the_variable(sign_in, authority, client_secret):
    tokens = sign_in("environment", "corp")
    first = await tokens.token()
    tokens.forget()
    assert [first, await tokens.token()] == authority.tokens
    assert "in tenant corp" in tokens.identity
    assert authority.seen[-1].form["scope"] == SCOPE


async def test_the_authority_is_reached_by_bobs_rules(
    sign_in, authority, client_secret, network, monkeypatch
):
    with Server(lambda _: (407, {}, "")) as proxy:
        network.configure(ProxySettings(url=f"127.0.0.1:{proxy.port}"))
        assert "wants credentials (HTTP 407)" in await refusal(sign_in("environment"))
    assert "Cannot reach the proxy" in await refusal(sign_in("environment"))
    network.configure(ProxySettings())
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "name its file in SSL_CERT_FILE" in await refusal(sign_in("environment"))


async def test_a_device_code_is_asked_for_once(sign_in, authority, told):
    tokens = sign_in("deviceCode", "corp")
    first = await tokens.token()
    tokens.forget()
    assert [first, await tokens.token()] == authority.tokens
    assert authority.grants == ["device_code", "refresh_token"]
    assert told == [
        f"To sign in to Entra ID, open {authority.url}/device on any device and enter the code "
        "ABCD-1234."
    ]


async def test_a_device_code_is_shown_again_after_a_cancel(sign_in, authority, told):
    authority.error = "authorization_pending"
    tokens = sign_in("deviceCode")
    waiting = asyncio.create_task(tokens.token())
    await until(lambda: told and authority.grants)
    waiting.cancel()
    await asyncio.wait([waiting])
    authority.error = ""
    assert [await tokens.token()] == authority.tokens
    assert told == [told[0]] * 2


async def test_a_declined_device_code_can_be_tried_again(sign_in, authority):
    authority.error = "authorization_declined"
    tokens = sign_in("deviceCode")
    assert "DeviceCodeCredential (AADSTS1: No). Try again" in await refusal(tokens)
    authority.error = ""
    assert [await tokens.token()] == authority.tokens
