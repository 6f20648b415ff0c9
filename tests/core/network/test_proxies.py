import os
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.network.client import Network
from bob_tui.core.network.proxies import proxy_for_url
from bob_tui.core.settings.model import ProxySettings

ODD_TEXT = st.text("ab1 .:/@[]*,%#?-é\t", max_size=20)


def proxy_for(url, configured="", **variables):
    with patch.dict(os.environ, variables):
        return Network(ProxySettings(url=configured)).proxy_for(url)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, ""),
        ({"HTTPS_PROXY": "http://a:1"}, "http://a:1"),
        ({"https_proxy": " a:1/ \r"}, "http://a:1"),
        ({"https_proxy": "a:1", "HTTPS_PROXY": "b:1"}, "http://a:1"),
        ({"https_proxy": "", "HTTPS_PROXY": "b:1"}, "http://b:1"),
        ({"HTTP_PROXY": "a:1"}, ""),
        ({"ALL_PROXY": "a:1"}, "http://a:1"),
        ({"all_proxy": "socks5://a:1", "HTTPS_PROXY": "b:1"}, "http://b:1"),
        ({"HTTPS_PROXY": "me:p@ss@a:1"}, "http://a:1"),
        ({"HTTPS_PROXY": "http://me:p/s#s@a:1"}, "http://a:1"),
    ],
)
def test_the_usual_variables_name_the_proxy(variables, expected):
    assert proxy_for("https://api.example/v1", **variables) == expected


def test_the_setting_wins_over_the_variables_but_keeps_no_proxy():
    assert proxy_for("https://api.example", "set:1", https_proxy="a:1") == "http://set:1"
    assert proxy_for("https://api.example", "set:1", NO_PROXY="example") == ""


@pytest.mark.parametrize(
    "host",
    ["localhost", "LOCALHOST.", "a.localhost", "127.9.0.1", "[::1]", "0.0.0.0", "169.254.1.2"],
)
def test_loopback_and_link_local_are_never_proxied(host):
    assert proxy_for(f"http://{host}:8080/v1", "set:1") == ""


@pytest.mark.parametrize(
    ("entries", "host", "exempt"),
    [
        ("*", "api.corp", True),
        ("other, *", "api.corp", True),
        ("corp", "api.corp", True),
        (".corp", "corp", True),
        ("*.CORP", "api.corp.", True),
        ("corp", "megacorp", False),
        ("api.corp", "api.corp.evil", False),
        ('"a; api.corp ,,"', "api.corp", True),
        ("https://api.corp/", "api.corp", True),
        ("api.corp:443", "api.corp", True),
        ("api.corp:8443", "api.corp", False),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.0.0.0/8", "11.1.2.3", False),
        ("10.1.*", "10.1.2.3", True),
        ("10.1.*", "10.1.evil.example", False),
        ("2.3", "10.1.2.3", False),
        ("fd00::/8", "[fd00::1]", True),
        ("[fd00::1]:443", "[fd00::1]", True),
        ("<local>,[::1,.,:,10.0.0.0/99", "api.corp", False),
    ],
)
@pytest.mark.parametrize("name", ["no_proxy", "NO_PROXY"])
def test_no_proxy_as_people_write_it(name, entries, host, exempt):
    assert (proxy_for(f"https://{host}/", "set:1", **{name: entries}) == "") is exempt


@given(ODD_TEXT, ODD_TEXT, ODD_TEXT)
def test_no_value_raises_or_shows_its_password(password, host, entries):
    variables = {"ALL_PROXY": f"me:{password}SECRET{password}@{host}", "NO_PROXY": entries}
    with patch.dict(os.environ, variables):
        assert proxy_for_url("", "http://localhost/") is None
        if proxy := proxy_for_url("", "https://api.example/"):
            assert "secret" not in f"{proxy} {proxy.shown} {proxy.address}".lower()
