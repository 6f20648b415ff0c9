"""The command line and the slash commands.

argparse's own help is not used, as it varies with Python's version and the terminal's width. It
has no public way to list what a parser takes.
"""

import argparse
from collections.abc import Iterator

from bob_tui.actions import ACTIONS
from bob_tui.cli.arguments import build_parser
from docs.generate.markdown import code, plain, table

_OPENING = """\
# Commands

Run [the `bob` commands](#bob) in your shell, and type [the slash commands](#slash-commands) in the
chat. `bob-tui` and `python -m bob_tui` are the same program as `bob`, and every command takes
`--help`. [Scripting](../scripting.md) has the exit codes and the output formats."""


def blocks() -> Iterator[str]:
    yield _OPENING
    parser = build_parser()
    yield from _command(parser, "bob", parser.description or "", set())
    yield "## Slash commands"
    yield table(
        ("Command", "Key", "Does"),
        ((code(action.usage), action.key_labels, plain(action.help)) for action in ACTIONS),
    )


def _command(
    parser: argparse.ArgumentParser, name: str, about: str, told: set[tuple[str, str]]
) -> Iterator[str]:
    """An option that `bob` itself has is explained there, and only named under the others."""
    below = next((a for a in parser._actions if isinstance(a, argparse._SubParsersAction)), None)
    own = [a for a in parser._actions if a is not below and a.dest != "help"]
    rows = [(code(_usage(action)), _meaning(action)) for action in own]
    if rows or not (below and below.required):
        yield f"## {name}"
        yield plain(_capital(about).removesuffix(".")) + "."
        if new := [row for row in rows if row not in told]:
            yield table(("Argument", "Meaning"), new)
        if shared := [row[0].split()[0].strip("`") for row in rows if row in told]:
            yield f"It takes these as [`bob`](#bob) does: {', '.join(map(code, shared))}."
    if below:
        summaries = {choice.dest: choice.help for choice in below._choices_actions}
        for word, inner in below.choices.items():
            about = inner.description or summaries[word] or ""
            yield from _command(inner, f"{name} {word}", about, told or set(rows))


def _usage(action: argparse.Action) -> str:
    value = "|".join(action.choices) if action.choices else str(action.metavar or action.dest)
    forms = {None: value, 0: "", "?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}
    return f"{', '.join(action.option_strings)} {forms[action.nargs]}".strip()


def _meaning(action: argparse.Action) -> str:
    has_default = action.choices and action.default in action.choices
    default = f"{code(action.default)} by default" if has_default else ""
    return "; ".join(filter(None, (plain(_capital(action.help or "")), default)))


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
