"""How servers' resources and prompts are written in a message: @server:name and /server:name."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

from bob_tui.core.draft_queries import FoundFiles
from bob_tui.core.errors import UsageError
from bob_tui.core.integrations.mcp.offer import Prompt
from bob_tui.core.integrations.mcp.server import Server
from bob_tui.core.library_queries import Offered
from bob_tui.core.limits import prompt_fits
from bob_tui.core.sanitise import well_formed
from bob_tui.core.wording import abridged, listed

if TYPE_CHECKING:
    from bob_tui.core.integrations.mcp.link import Link

ANSWER_SECONDS = 60
_CALL = re.compile(r"\s*/([\w-]+):(\S+)(.*)", re.DOTALL)
_ARGUMENT = re.compile(r"""(?:([\w-]+)=)?(?:(?:"([^"]*)"|'([^']*)')(?!\S)|(\S+))""")
_UNLISTED = re.compile(r"[^\W\d]\S*(?<![,;:.!?)\]}>\"'*])")
_MOST_WORDS, _MOST_OFFERED = 100, 50


def resources_of(servers: Iterable[Server]) -> dict[str, tuple[Server, str]]:
    """Each with its URI, which stands in for a name that is taken or cannot be typed."""
    found: dict[str, tuple[Server, str]] = {}
    for server in servers:
        for resource in server.offer.resources:
            name = f"{server.config.name}:{resource.name.strip().rstrip('/')}"
            if name in found or not name.isprintable() or '"' in name:
                name = f"{server.config.name}:{resource.uri}"
            found[name] = server, resource.uri
    return found


class Resources:
    def __init__(self, servers: list[Server]) -> None:
        self._servers = {server.config.name.casefold(): server for server in servers}
        self._listed = resources_of(servers)
        self._in_any_case = {name.casefold(): place for name, place in self._listed.items()}

    def among(self, readings: list[str]) -> str:
        """Also what only looks like one, so that a slip is reported and not sent as text."""
        known = (each for each in readings if each.casefold() in self._in_any_case)
        return next(chain(known, filter(self._looks_like_one, readings)), "")

    def offered_with(self, files: FoundFiles, letters: str) -> FoundFiles:
        """They come before the files only once a server's whole name is typed."""
        owner, _, rest = letters.casefold().partition(":")
        if owner in self._servers:
            own = (n for n in self._listed if n.casefold().startswith(f"{owner}:"))
            names = sorted((n for n in own if rest in n[len(owner) + 1 :].casefold()), key=len)
        else:
            names = [n for n in self._listed if letters.casefold() in n.casefold()]
        names = names[:_MOST_OFFERED]
        comes_first = owner in self._servers and not files.is_exact
        paths = (*names, *files.paths) if comes_first else (*files.paths, *names)
        is_exact = files.is_exact or letters.casefold() in self._in_any_case
        return replace(files, paths=paths, is_exact=is_exact)

    def _looks_like_one(self, written: str) -> bool:
        owner, _, rest = written.casefold().partition(":")
        return owner in self._servers and bool(_UNLISTED.fullmatch(rest))

    async def read(self, written: str) -> str:
        owner, _, rest = written.partition(":")
        known = self._listed.get(written) or self._in_any_case.get(written.casefold())
        if not (known or owner.casefold() in self._servers):
            raise UsageError(f'The MCP server "{owner}" is no longer set up.')
        server, uri = known or (self._servers[owner.casefold()], rest)
        if not known and ":" not in uri and server.state == "running":
            names = listed([each.name for each in server.offer.resources], 8) or "none"
            raise UsageError(f'{owner} has no resource named "{rest}". It has: {names}.')
        return await _in_time(server, lambda link: link.read(uri))


async def expand(servers: list[Server], text: str) -> str | None:
    """The text of the prompt that `/server:name arguments` stands for."""
    if not (call := _CALL.match(text)):
        return None
    owner = next((s for s in servers if _as_command(s.config.name) == call[1].lower()), None)
    if not owner:
        return None
    command = f"{call[1]}:{call[2]}".lower()
    prompts = {offered.name: prompt for offered, _, prompt in prompts_of([owner])}
    if not (prompt := prompts.get(command)):
        names = listed([f"/{name}" for name in prompts], 8) or "none"
        raise UsageError(owner.why_absent or f"There is no /{command}. That server has: {names}.")
    arguments = arguments_for(prompt, command, call[3])
    expanded = await _in_time(owner, lambda link: link.prompt(prompt.name, arguments))
    if not (expanded.strip() and prompt_fits(expanded)):
        fault = "is over the limit of a message" if expanded.strip() else "is empty"
        raise UsageError(f"The server's text for /{command} {fault}, so nothing was sent.")
    return well_formed(expanded)


async def _in_time(server: Server, request: Callable[["Link"], Awaitable[str]]) -> str:
    try:
        return await asyncio.wait_for(server.ask(request), ANSWER_SECONDS)
    except TimeoutError:
        name = server.config.name
        raise UsageError(f'The MCP server "{name}" gave no answer in {ANSWER_SECONDS}s.') from None


def _as_command(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name.lower())


def prompts_of(servers: Iterable[Server]) -> Iterator[tuple[Offered, Server, Prompt]]:
    for server in servers:
        for prompt in server.offer.prompts:
            name = f"{_as_command(server.config.name)}:{_as_command(prompt.name)}"
            source = f"the MCP server {server.config.name}"
            about = abridged(prompt.description, 200)
            yield Offered(name, about, source, hint(prompt), is_served=True), server, prompt


def hint(prompt: Prompt) -> str:
    return " ".join(f"<{n}>" if n in prompt.required else f"[{n}]" for n in prompt.arguments)


def arguments_for(prompt: Prompt, command: str, typed: str) -> dict[str, str]:
    """In order or as name=value. The last one takes the rest of the text."""
    values: dict[str, str] = {}
    words = list(islice(_ARGUMENT.finditer(typed), _MOST_WORDS))
    for word in words:
        still_open = [name for name in prompt.arguments if name not in values]
        text = "".join(word.groups("")[1:])
        if word[1] in still_open:
            values[word[1]] = text
        elif not still_open:
            raise UsageError(f"That is too much for /{command} {hint(prompt)}".rstrip() + ".")
        elif len(still_open) == 1 and word is not words[-1]:
            values[still_open[0]] = typed[word.start() :].strip()
            break
        else:
            values[still_open[0]] = word[0] if word[1] else text
    if missing := [name for name in prompt.arguments if name in prompt.required - values.keys()]:
        raise UsageError(f"/{command} needs {listed(missing)}: /{command} {hint(prompt)}")
    return values
