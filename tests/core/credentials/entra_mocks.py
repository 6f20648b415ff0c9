"""What azure-identity talks to: an `az`, a managed identity endpoint and an authority."""

import base64
import json
import os
import time

from tests.core.network.servers import Server

SCOPE = "https://ai.azure.com/.default"


def encode(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def jwt(**claims):
    return f"{encode({'alg': 'none'})}.{encode(claims)}.unsigned"


class Az:
    """An `az` on PATH that gives Ada a new token each time."""

    def __init__(self, home, monkeypatch):
        self._folder = home / "az"
        self._folder.mkdir()
        monkeypatch.setenv("PATH", f"{self._folder}:{os.environ['PATH']}")
        self.tokens = [jwt(upn="ada@corp.example", tid="corp", serial=n) for n in range(3)]
        (self._folder / "tokens").write_text("\n".join(self.tokens))
        self.behave()

    def behave(self, first=":", seconds=3600):
        """`first` is shell code to run before answering."""
        (self._folder / "az").write_text(
            f"""#!/bin/sh
cd '{self._folder}'; env > environment; echo "$@" >> calls
{first}
token=$(sed -n "$(wc -l < calls)p" tokens)
echo '{{"accessToken": "'$token'", "expires_on": {int(time.time()) + seconds}}}'
"""
        )
        (self._folder / "az").chmod(0o755)

    @property
    def calls(self):
        path = self._folder / "calls"
        return path.read_text().splitlines() if path.exists() else []

    @property
    def environment(self):
        return (self._folder / "environment").read_text().splitlines()


class ManagedIdentity(Server):
    def __init__(self, monkeypatch, host):
        super().__init__(self._answer)
        self.tokens = []
        monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential")
        monkeypatch.setenv("IDENTITY_ENDPOINT", f"http://{host}:{self.port}/token")
        monkeypatch.setenv("IDENTITY_HEADER", "test")

    def _answer(self, _):
        self.tokens.append(jwt(appid="robot", serial=len(self.tokens)))
        expiry = str(int(time.time()) + 3600)
        return 200, {}, {"access_token": self.tokens[-1], "expires_on": expiry}


class Authority(Server):
    """Entra ID's device code, refresh and client secret flows."""

    def __init__(self, monkeypatch, host, certificate):
        super().__init__(self._answer, certificate=certificate)
        self.url = f"https://{host}:{self.port}"
        self.tokens = []
        self.error = ""  # such as authorization_pending
        monkeypatch.setenv("AZURE_AUTHORITY_HOST", self.url)

    @property
    def grants(self):
        return [
            s.form["grant_type"].rpartition(":")[2] for s in self.seen if "grant_type" in s.form
        ]

    def _answer(self, seen):
        tenant = seen.target.split("/")[1]
        base = f"{self.url}/{tenant}"
        if "openid-configuration" in seen.target:
            names = ("authorization", "token", "device_authorization")
            return 200, {}, {"issuer": base} | {f"{n}_endpoint": f"{base}/{n}" for n in names}
        if "device_authorization" in seen.target:
            codes = {"user_code": "ABCD-1234", "device_code": "device", "interval": 1}
            return 200, {}, codes | {"verification_uri": f"{self.url}/device", "expires_in": 900}
        if self.error:
            return (
                400,
                {},
                {"error": self.error, "error_description": "AADSTS1: No.\r\nTrace ID: 7"},
            )
        self.tokens.append(jwt(upn="ada@corp.example", tid=tenant, serial=len(self.tokens)))
        answer = {"access_token": self.tokens[-1], "token_type": "Bearer", "expires_in": 3600}
        if seen.form["grant_type"] != "client_credentials":
            person = {"sub": "ada", "preferred_username": "ada@corp.example", "tid": tenant}
            times = {"iat": int(time.time()), "exp": int(time.time()) + 3600}
            answer |= {
                "refresh_token": "refresh",
                "client_info": encode({"uid": "ada", "utid": tenant}),
                "id_token": jwt(iss=base, aud=seen.form["client_id"], **person, **times),
            }
        return 200, {}, answer
