"""Lists and downloads a model's files through the Hugging Face hub's HTTP API.

A file gets its own name only once its size and hash are right.
"""

import glob
import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import httpx
from pydantic import TypeAdapter, ValidationError

from bob_tui.core import redaction
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.local.sources import HubModel, choose, hub_endpoint
from bob_tui.core.network.faults import explain_network, is_lasting
from bob_tui.core.settings.values import Endpoint, host_of

_RETRY_SECONDS = (0.5, 1, 2, 4)
_TIMEOUT_SECONDS = 30


class HubError(BobError):
    """The hub did not deliver. A file from elsewhere would do."""


@frozen
class HubFile:
    url: str
    name: str
    size: int
    sha256: str
    target: Path

    @property
    def partial(self) -> Path:
        # The hash in the name keeps two versions of a file from being joined.
        return self.target.with_name(f"{self.target.name}.{self.sha256[:12]}.part")

    def bytes_here(self) -> int:
        if self.target.exists():
            return self.size
        return self.partial.stat().st_size if self.partial.exists() else 0


class Hub:
    def __init__(self, client: httpx.Client) -> None:
        self._client = client
        try:
            self._endpoint = TypeAdapter(Endpoint).validate_python(hub_endpoint())
        except ValidationError:
            raise UsageError("HF_ENDPOINT should be a URL such as https://hub.example.") from None
        self.host = host_of(self._endpoint)
        self._token = os.environ.get("HF_TOKEN", "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise UsageError("HF_TOKEN holds characters that no token has; copy it again.")
        redaction.remember(self._token)

    def files(self, model: HubModel, folder: Path) -> list[HubFile]:
        revision = quote(model.revision, safe="")
        try:
            listed = self._list(f"{self._endpoint}/api/models/{model.repository}/tree/{revision}")
        except httpx.HTTPStatusError as error:
            raise self._refusal(error.response, model.repository) from None
        except httpx.HTTPError as error:
            fault = explain_network(error, self._endpoint)
            raise HubError(f"{fault} HF_ENDPOINT can name another hub.") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise HubError(
                f"{self.host} did not answer with a list of files; check HF_ENDPOINT, and whether "
                "your network wants you to sign in."
            ) from None
        base = f"{self._endpoint}/{model.repository}/resolve/{revision}"
        return [
            HubFile(f"{base}/{quote(name)}", name, *listed[name], folder / name)
            for name in choose(model, listed)
        ]

    def _list(self, url: str) -> dict[str, tuple[int, str]]:
        """Each file's size and hash."""
        listed: dict[str, tuple[int, str]] = {}
        query = b"recursive=true"
        while True:
            response = self._open(httpx.URL(url, query=query), {}, stream=False)
            for entry in response.raise_for_status().json():
                name, sha256 = entry["path"], entry.get("lfs", {}).get("oid", "")
                if entry["type"] == "file" and not {"", ".."} & set(name.split("/")):
                    listed[name] = int(entry["size"]), bytes.fromhex(sha256).hex()
            if "next" not in response.links:
                return listed
            # Only the query is taken, because a mirror's links may lead to another host.
            query = httpx.URL(response.links["next"]["url"]).query

    def download(self, file: HubFile, progress: Callable[[], None]) -> None:
        """Go on from where an earlier attempt ended, in this run or another."""
        if file.target.exists():
            return
        file.target.parent.mkdir(parents=True, exist_ok=True)
        for stale in file.target.parent.glob(f"{glob.escape(file.target.name)}.*.part"):
            if stale != file.partial:
                stale.unlink()
        file.partial.touch()
        pauses, furthest = iter(_RETRY_SECONDS), 0
        while file.bytes_here() < file.size:
            try:
                self._fetch(file, progress)
                fault = HubError(f"{self.host} sent only a part of {file.name}; try again later.")
            except httpx.HTTPStatusError as error:
                fault = self._refusal(error.response, file.name)
                if not _is_passing(error.response):
                    raise fault from None
            except httpx.HTTPError as error:
                fault = HubError(explain_network(error, self._endpoint))
                if is_lasting(error):
                    raise fault from None
            if file.bytes_here() > furthest:
                pauses, furthest = iter(_RETRY_SECONDS), file.bytes_here()
            elif (pause := next(pauses, None)) is None:
                raise fault
            else:
                time.sleep(pause)
        if not _is_intact(file):
            file.partial.unlink()
            raise HubError(f"{file.name} arrived damaged and was removed; run bob local again.")
        file.partial.replace(file.target)

    def _fetch(self, file: HubFile, progress: Callable[[], None]) -> None:
        headers = {"Range": f"bytes={file.bytes_here()}-", "Accept-Encoding": "identity"}
        response = self._open(file.url, headers, stream=True)
        try:
            is_resumed = response.raise_for_status().status_code == httpx.codes.PARTIAL_CONTENT
            with file.partial.open("ab" if is_resumed else "wb") as output:
                for data in response.iter_bytes():
                    output.write(data)
                    if output.tell() > file.size:
                        break
                    progress()
                output.flush()
                os.fsync(output.fileno())
        finally:
            response.close()

    def _open(self, url: httpx.URL | str, headers: dict[str, str], stream: bool) -> httpx.Response:
        if self._token:  # httpx drops it when a redirect leaves the hub
            headers = headers | {"Authorization": f"Bearer {self._token}"}
        request = self._client.build_request("GET", url, headers=headers, timeout=_TIMEOUT_SECONDS)
        return self._client.send(request, stream=stream, follow_redirects=True)

    def _refusal(self, response: httpx.Response, subject: str) -> HubError:
        token = "check HF_TOKEN" if self._token else "set HF_TOKEN"
        if response.headers.get("X-Error-Code") == "GatedRepo":
            fix = f"accept the model's terms on its page, and {token}"
        elif response.status_code in (401, 404):  # the hub answers 401 for unknown names too
            fix = f"check the name, and {token} if the repository is private"
        elif _is_passing(response):
            fix = "try again later"
        else:
            fix = "if your network blocks the hub, set HF_ENDPOINT to a mirror"
        return HubError(f"{self.host} refused {subject} (HTTP {response.status_code}); {fix}.")


def _is_passing(response: httpx.Response) -> bool:
    return response.status_code == httpx.codes.TOO_MANY_REQUESTS or response.is_server_error


def _is_intact(file: HubFile) -> bool:
    if file.bytes_here() != file.size:
        return False
    with file.partial.open("rb") as content:
        return file.sha256 in ("", hashlib.file_digest(content, "sha256").hexdigest())
