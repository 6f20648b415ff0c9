import socket

import pytest

from bob_tui.core.errors import UsageError
from bob_tui.core.local.hub import Hub, HubError
from bob_tui.core.local.sources import HubModel
from bob_tui.core.network.client import Network
from bob_tui.core.redaction import redact
from bob_tui.core.settings.model import ProxySettings
from tests.core.local.mock_hub import REPOSITORY, gguf, serve_hub

NAME = "coder-Q4_K_M.gguf"


@pytest.fixture
def hub(monkeypatch):
    with serve_hub(monkeypatch) as hub:
        yield hub


@pytest.fixture
def download(hub, workspace):
    """Return what the folder holds afterwards."""

    def run(revision="main"):
        with Network(ProxySettings()).blocking_client() as client:
            source = Hub(client)
            for file in source.files(HubModel(REPOSITORY, revision=revision), workspace):
                source.download(file, lambda: None)
        return {path.name: path.read_bytes() for path in workspace.iterdir()}

    return run


def ranges(hub):
    return [headers["Range"] for headers in hub.headers_of("store")]


def test_the_token_goes_to_the_hub_alone(hub, download, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", " hf_abcdefghijklmnop\r\n")
    assert download() == {NAME: hub.files[NAME]}
    sent = {(kind, headers["Authorization"]) for kind, _, headers in hub.requests}
    token = "Bearer hf_abcdefghijklmnop"
    assert sent == {("tree", token), ("resolve", token), ("store", None)}
    assert {headers["Host"] for headers in hub.headers_of("tree")} == {hub.url[len("http://") :]}
    assert redact(token) == "Bearer [key]"


def test_cut_connections_are_resumed_for_as_long_as_they_bring_data(hub, download):
    hub.faults = [("cut", 10_000), ("status", 503)] * 4
    assert download() == {NAME: hub.files[NAME]}
    assert ranges(hub)[::2] == [f"bytes={start}-" for start in range(0, 50_000, 10_000)]


def test_the_next_run_goes_on_where_one_gave_up(hub, download, workspace):
    hub.faults = [("cut", 20_000), *[("cut", 0)] * 3]
    with pytest.raises(HubError, match="broke"):
        download()
    assert not (workspace / NAME).exists()
    assert download() == {NAME: hub.files[NAME]}
    assert ranges(hub)[-1] == "bytes=20000-"


def test_a_part_of_an_older_upload_is_dropped(hub, download):
    hub.faults = [("cut", 20_000), ("status", 404)]
    with pytest.raises(HubError, match="HTTP 404"):
        download()
    hub.files[NAME] = gguf("new")
    assert download() == {NAME: gguf("new")}


def test_a_server_that_ignores_the_range_starts_the_file_anew(hub, download):
    hub.faults = [("cut", 20_000), "no range"]
    assert download() == {NAME: hub.files[NAME]}


def test_a_damaged_file_is_never_kept(hub, download, workspace):
    hub.faults = ["damage"]
    with pytest.raises(HubError, match="damaged"):
        download()
    assert not list(workspace.iterdir())


def test_a_revision_is_asked_for_by_name(hub, download):
    download("refs/pr/1")
    assert all("/refs%2Fpr%2F1" in path for kind, path, _ in hub.requests if kind != "store")


def test_a_listed_name_cannot_lead_out_of_the_folder(hub, download):
    hub.files = {"../out.gguf": gguf(1), "/out.gguf": gguf(2)}
    with pytest.raises(UsageError, match="holds no GGUF"):
        download()


@pytest.mark.parametrize(
    ("step", "refusal", "said"),
    [
        ("tree", (401, ""), r"refused acme/Coder-GGUF \(HTTP 401\); check the name"),
        ("tree", (404, "RevisionNotFound"), r"\(HTTP 404\); check the name"),
        ("tree", (403, ""), r"\(HTTP 403\).*HF_ENDPOINT"),
        ("tree", (200, ""), "did not answer with a list of files"),
        ("resolve", (401, "GatedRepo"), "accept the model's terms.*set HF_TOKEN"),
        ("resolve", (429, ""), "try again later"),
    ],
)
def test_a_refusal_names_the_way_out(hub, download, step, refusal, said):
    hub.refusals[step] = refusal
    with pytest.raises(HubError, match=said):
        download()


def test_an_unreachable_hub_is_named(download, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("HF_ENDPOINT", f"http://{host}/")
        with pytest.raises(HubError, match=f"Cannot reach {host}"):
            download()


@pytest.mark.parametrize("name", ["HF_ENDPOINT", "HF_TOKEN"])
def test_an_odd_variable_is_named(hub, download, monkeypatch, name):
    monkeypatch.setenv(name, "“not this”")
    with pytest.raises(UsageError, match=name):
        download()
    assert not hub.requests
