import re

import pytest

from bob_tui.core.mcp_server.environment import Environment, looks_secret
from bob_tui.core.settings.model import Settings


@pytest.mark.parametrize(
    "name",
    [
        *("OPENAI_API_KEY", "github_token", "PGPASSWORD", "MYSQL_PWD", "DB_PASS", "apiKey"),
        *("AWS_SECRET_ACCESS_KEY", "AZURE_DEVOPS_EXT_PAT", "npm_config__auth", "SENTRY_DSN"),
        *("BW_SESSION", "KEY2", "signingKey"),
    ],
)
def test_a_name_can_tell_a_secret(name):
    assert looks_secret(name, "abc")


@pytest.mark.parametrize(
    "value",
    [
        *("postgres://shop:hunter2@db/shop", "redis://:p/w@cache", "https://a1b2@git.test/x"),
        *("me:hunter2@proxy:8080", "Server=db;Pwd=x", "https://a.test/?sig=1", '{"token": "x"}'),
        *("-Ddb.password=x", "Bearer abcdefgh", "-----BEGIN RSA PRIVATE KEY-----\nx"),
        *("ghp_" + "a" * 36, "sk-" + "a" * 20, "AKIA" + "A" * 16, "0a" * 16),
        *("eyJhbGciOiJI.eyJzdWIiOiIx.x", "q7Xv2LmP9aRt4ZkB8wNc3HyD"),
    ],
)
def test_a_value_can_tell_a_secret(value):
    assert looks_secret("SETTING", value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("PWD", "/srv"), ("OLDPWD", "/"), ("PATH", "/opt/Tool2/bin:/usr/bin"), ("API_KEY", "")),
        *(("SSH_AUTH_SOCK", "/tmp/ssh-x/agent.1"), ("GIT_AUTHOR_EMAIL", "test@example.com")),
        *(("KEYBOARD", "de"), ("TOKENIZERS_PARALLELISM", "false"), ("GITHUB_SHA", "0a" * 20)),
        *(("HTTP_PROXY", "http://proxy:8080"), ("REMOTE", "ssh://git@host/shop")),
        *(("JAVA_HOME", "/Library/Java/JavaVirtualMachines/jdk-21.jdk"), ("LANG", "de_DE.UTF-8")),
    ],
)
def test_everyday_variables_are_shown(name, value):
    assert not looks_secret(name, value)


def test_a_variable_that_the_settings_name_is_a_secret(monkeypatch):
    monkeypatch.setenv("WORK", "abc")
    profile = {"name": "A", "endpoint": "http://localhost", "model": "m", "api_key_env": "WORK"}
    assert Environment(Settings(models=[profile])).value("WORK") == "[hidden]"


@pytest.fixture
def variables(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "PRIVATE-and-long")
    monkeypatch.setenv("DATABASE_URL", "postgres://shop:PRIVATE@db/shop")
    monkeypatch.setenv("BOB_PASSPHRASE", "PRIVATE")
    monkeypatch.setenv("COPY", "of PRIVATE-and-long")
    monkeypatch.setenv("GREETING", "hello\nthere \udcff")


def test_secrets_are_hidden_one_by_one_and_in_the_list(served, variables):
    server = served()
    assert server("get_env", name=" SHOP_TOKEN ") == "[hidden]"
    assert server("get_env", name="GREETING") == "hello\nthere \ufffd"
    assert "Did you mean HOME?" in server("get_env", name="home")
    listing = server("get_env", name=None)
    assert {"DATABASE_URL=[hidden]", "LANG=C.UTF-8"} <= set(listing.split("\n"))
    assert "PRIVATE" not in listing


def test_allowed_commands_never_get_the_secrets(served, variables):
    shown = served(allowed_commands=["printenv", "tr"]).output("printenv | tr A-Z a-z")
    assert "lang=c.utf-8" in shown
    assert not re.search("private[-@]|=private", shown)


def test_with_all_commands_they_get_them_and_the_output_is_masked(served, variables):
    server = served(allow_all_commands=True)
    assert server.output("echo ${#SHOP_TOKEN} $SHOP_TOKEN $BOB_PASSPHRASE") == "16 [key]\n"
