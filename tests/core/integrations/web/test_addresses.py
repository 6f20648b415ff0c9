"""Nothing here opens a connection."""

from contextlib import suppress
from ipaddress import IPv4Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.errors import ToolError
from bob_tui.core.integrations.web.addresses import private_kind, typed_target

KINDS = {
    "loopback": "127.0.0.1 127.9.9.9 0.0.0.0 ::1 :: ::ffff:127.0.0.1 2002:7f00:1::",
    "link-local": "169.254.0.7 fe80::1 ::ffff:169.254.0.7 64:ff9b::a9fe:7",
    "private": "10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 0.1.2.3 224.0.0.1 "
    "255.255.255.255 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b:1::1",
    "": "93.184.216.34 172.32.0.1 2606:2800:220:1::1 ::ffff:93.184.216.34 64:ff9b::5db8:d822",
}


@pytest.mark.parametrize("kind", KINDS)
def test_addresses_are_told_apart(kind):
    addresses = KINDS[kind].split()
    assert {a: private_kind(ip_address(a)) for a in addresses} == dict.fromkeys(addresses, kind)


@given(st.ip_addresses(v=4))
def test_every_spelling_of_an_address_is_judged_like_it(address):
    number, (first, *_) = int(address), address.packed
    for host in (number, hex(number), f"0{number:o}", f"{first}.{number % 2**24}", f"{address}."):
        target = typed_target(f"http://{host}/")
        assert (target.host, target.url.host) == (str(address), str(address))
        assert target.addresses == (address,)
    (mapped,) = typed_target(f"http://[::ffff:{address}]/").addresses
    assert private_kind(mapped) == private_kind(address)


@pytest.mark.parametrize("name", ["localhost", "LocalHost.", "app.localhost"])
def test_localhost_needs_no_lookup(name):
    assert typed_target(f"http://{name}/").addresses[0] == IPv4Address("127.0.0.1")


@pytest.mark.parametrize(
    ("typed", "url", "host"),
    [
        (" HTTPS://Docs.Example:443/a b#part\r\n", "https://docs.example/a%20b", "docs.example"),
        ("<https://docs.example:8443/>", "https://docs.example:8443/", "docs.example:8443"),
        ("docs.example/a?b=c", "https://docs.example/a?b=c", "docs.example"),
        ("//docs.example./", "https://docs.example./", "docs.example"),
        ("localhost:3000/api", "http://localhost:3000/api", "localhost:3000"),
        ("[::1]:81/", "http://[::1]:81/", "[::1]:81"),
        ("https://аpple.example/", "https://xn--pple-43d.example/", "xn--pple-43d.example"),
    ],
)
def test_a_url_as_people_write_it(typed, url, host):
    target = typed_target(typed)
    assert (str(target.url), target.host) == (url, host)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("file:///notes.txt", "Only http and https"),
        ("ftp://files.example/", "Only http and https"),
        ("data:text/plain,x", "Only http and https"),
        ("https://docs.example@other.example/", "user name"),
        ("", "not a valid URL"),
        ("https://", "not a valid URL"),
        ("two words", "not a valid URL"),
        ("http://0177.0.0.1/", "not a valid URL"),
        ("http://%31%32%37.0.0.1/", "not a valid URL"),
        ("http://docs.example:99999/", "not a valid URL"),
        ("http://docs.example/\r\nHost: other", "not a valid URL"),
        pytest.param("http://docs.example/" + "a" * 8000, "limit of 8,000", id="long"),
    ],
)
def test_what_cannot_be_fetched_is_named(typed, cause):
    with pytest.raises(ToolError, match=cause):
        typed_target(typed)


@given(st.lists(st.sampled_from([*"/:@.[]%\\ é0aß", "http://", "xn--", "::1", "0x"])).map("".join))
def test_any_text_is_a_target_or_a_clear_error(text):
    with suppress(ToolError):
        target = typed_target(text)
        assert target.url.scheme in ("http", "https")
        assert target.host.isascii()
        assert target.url.raw_host.decode() == target.name
