"""What people type to name a model, and which files that means.

A profile's `model` is a GGUF's path, or OWNER/NAME[@REVISION][:QUANT or FILE] on the hub.
"""

import os
import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

from bob_tui.core.errors import UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.settings.folders import Folders
from bob_tui.core.wording import home_relative

_REPOSITORY = r"(?P<repository>[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*)"
_REFERENCE = re.compile(rf"{_REPOSITORY}(?:@(?P<revision>[^:]+))?\s*(?::(?P<choice>.*))?")
_HUB_ADDRESS = r"(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co)|hf:/"
_HUB_PAGE = re.compile(
    r"(?P<reference>[^/]+/[^/]+)"
    r"(?:/(?:blob|resolve|tree|raw)/(?P<revision>[^/]+))?(?:/(?P<file>.+))?"
)
_PART = re.compile(r"-\d{5}(-of-(\d{5})\.gguf)$", re.IGNORECASE)
_NO_MODEL = re.compile(r"(^|[/._-])mmproj|(^|/)imatrix[^/]*$", re.IGNORECASE)
_PREFERRED_QUANTS = ("Q4_K_M", "Q4_K_S", "Q4_0", "Q5_K_M", "Q8_0")
_FORMS = "name a .gguf file, or a Hugging Face repository as OWNER/NAME[:QUANT]"


@frozen
class HubModel:
    repository: str
    choice: str = ""
    revision: str = "main"

    def __str__(self) -> str:
        revision = "" if self.revision == "main" else f"@{self.revision}"
        return self.repository + revision + (f":{self.choice}" if self.choice else "")

    def folder(self, folders: Folders) -> Path:
        name = f"{self.repository.lower()}@{quote(self.revision, safe='')}"
        return folders.data / "local/models" / name


def hub_endpoint() -> str:
    return os.environ.get("HF_ENDPOINT", "").strip().rstrip("/") or "https://huggingface.co"


def parse_source(text: str) -> Path | HubModel:
    text = text.strip().strip("'\"")
    if address := re.match(rf"(?:{re.escape(hub_endpoint())}|{_HUB_ADDRESS})/", text, re.I):
        return _parse_page(text[address.end() :])
    if "://" in text or "\0" in text:
        raise UsageError(f"{text} is not on Hugging Face; {_FORMS}.")
    # A terminal escapes the spaces of a file that is dropped on it.
    for spelling in (text, re.sub(r"\\(.)", r"\1", text)):
        if os.path.isfile(path := os.path.expanduser(spelling)):  # noqa: PTH111, PTH113
            return Path(path).absolute()
    is_file_name = text.lower().endswith(".gguf") and ":" not in text
    if not is_file_name and (reference := _REFERENCE.fullmatch(text)):
        return _hub_model(reference)
    raise UsageError(f"There is no file {text}; {_FORMS}.")


def _parse_page(rest: str) -> HubModel:
    url = urlsplit("/" + rest.lstrip("/"))
    page = _HUB_PAGE.fullmatch(url.path.strip("/"))
    if not page or not (reference := _REFERENCE.fullmatch(page["reference"])):
        raise UsageError(f"That address is not a model's page; {_FORMS}.")
    model = _hub_model(reference)
    file = parse_qs(url.query).get("show_file_info", [unquote(page["file"] or "")])[0]
    revision = unquote(page["revision"] or model.revision)
    return HubModel(model.repository, file or model.choice, revision)


def _hub_model(found: re.Match[str]) -> HubModel:
    choice = (found["choice"] or "").strip()
    return HubModel(found["repository"], choice, found["revision"] or "main")


def parts_of(name: str) -> list[str]:
    """Every file of the model that this file belongs to. A server is given the first."""
    split = _PART.search(name)
    if not split or not int(split[2]):
        return [name]
    return [f"{name[: split.start()]}-{n:05}{split[1]}" for n in range(1, int(split[2]) + 1)]


def choose(model: HubModel, names: Collection[str]) -> list[str]:
    """The parts of the one complete GGUF among `names` that the user means."""
    ggufs = {name for name in names if name.lower().endswith(".gguf")}
    firsts = {_PART.sub(r"-00001\1", name) for name in ggufs if not _NO_MODEL.search(name)}
    models = sorted(name for name in firsts if ggufs.issuperset(parts_of(name)))
    if not models:
        raise UsageError(
            f"{model.repository} holds no GGUF model; look for a conversion of it, whose name "
            "usually ends in -GGUF."
        )
    wanted = [model.choice] if model.choice else _PREFERRED_QUANTS
    matches = (_matching(choice, models) for choice in wanted)
    found = next(filter(None, matches), [] if model.choice else models)
    if len(found) == 1:
        return parts_of(found[0])
    problem = "has several models" if found else f"has no {model.choice}"
    raise UsageError(
        f"{model.repository} {problem}; add one of these after a colon: "
        f"{', '.join(found or models)}."
    )


def _matching(choice: str, models: list[str]) -> list[str]:
    file = parts_of(choice)[0].lower()
    quant = re.compile(rf"(?<![a-z0-9]){re.escape(file)}(?!\w)", re.IGNORECASE)
    return [m for m in models if m.lower() == file] or [m for m in models if quant.search(m)]


def find_download(model: HubModel, folders: Folders) -> str | None:
    """The name of its first file, if the whole model is here."""
    folder = model.folder(folders)
    try:
        return choose(model, [str(path.relative_to(folder)) for path in folder.rglob("*")])[0]
    except UsageError:
        return None


def check_gguf(path: Path) -> Path:
    """The file to give a server, once each part is known to be a GGUF."""
    parts = [path.with_name(name) for name in parts_of(path.name)]
    for part in parts:
        shown = home_relative(part)
        try:
            with part.open("rb") as file:
                mark = file.read(4)
        except OSError as error:
            raise UsageError(f"Cannot read {shown} ({error.strerror}); check the path.") from None
        if mark != b"GGUF":
            raise UsageError(f"{shown} is not a GGUF file; {_FORMS}.")
    return parts[0]
