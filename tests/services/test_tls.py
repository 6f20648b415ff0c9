"""The real program and a server whose certificate comes from a private authority."""

import ssl

import pytest
import trustme

from tests.core.network.servers import secure
from tests.support.model import says


@pytest.fixture(autouse=True)
def secured(model, host, private_ca, configure):
    secure(model, private_ca.issue_cert("model.corp.test"))
    configure('authMethod = "none"', f"https://{host}/v1")
    model.script(says("Trusted."))


def test_ssl_cert_file_makes_the_authority_trusted(ask, host, model, monkeypatch):
    with monkeypatch.context() as unset:
        unset.delenv("SSL_CERT_FILE")
        refused = ask()
    assert refused.returncode == 1
    assert refused.stderr.startswith(f"The certificate of {host} is not trusted")
    assert not model.requests
    assert ask().stdout == "Trusted.\n"


def test_a_certificate_for_another_name_is_refused(ask, model, private_ca):
    secure(model, private_ca.issue_cert("other.corp.test"))
    assert "is for another name" in ask().stderr
    assert not model.requests


@pytest.mark.parametrize("variable", ["", "other.pem"])
def test_the_systems_store_counts_with_or_without_ssl_cert_file(ask, home, monkeypatch, variable):
    trustme.CA().cert_pem.write_to_path(home / "other.pem")
    monkeypatch.delenv("SSL_CERT_FILE")
    store = ssl.get_default_verify_paths().openssl_cafile
    if variable:
        monkeypatch.setenv("SSL_CERT_FILE", str(home / variable))
    # The store is replaced for this one process.
    script = 'mount --bind "$0" "$1"; shift; exec "$@"'
    assert (
        ask("unshare", "--mount", "sh", "-ec", script, home / "ca.pem", store).stdout
        == "Trusted.\n"
    )
