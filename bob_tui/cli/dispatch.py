"""Runs the command that was asked for. Each one's module loads only then."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from bob_tui.cli import console
from bob_tui.cli.arguments import starting_flags
from bob_tui.core.errors import BobError, UsageError

if TYPE_CHECKING:
    from bob_tui.cli.early_draft import EarlyDraft
    from bob_tui.cli.waiter import Waiter


def report(error: BaseException) -> int:
    """Tell the user, and return the exit code."""
    if isinstance(error, KeyboardInterrupt):
        return console.INTERRUPTED
    if isinstance(error, BobError):
        console.say(str(error))
    elif isinstance(error, BrokenPipeError):
        # Python flushes stdout once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    else:
        from bob_tui.core import crash_log

        console.say(crash_log.report(error))
    return console.USAGE if isinstance(error, UsageError) else console.FAILED


def dispatch(
    arguments: argparse.Namespace, waiter: "Waiter | None", early: "EarlyDraft | None"
) -> int:
    if arguments.show_license:
        from importlib.metadata import distribution

        print(distribution("bob-tui").read_text("licenses/LICENSE"), end="")
        return console.DONE
    if arguments.list_tasks:
        from bob_tui.cli.tasks import list_tasks

        return list_tasks(_workspace(), arguments.limit or arguments.list_tasks)
    if arguments.command == "instances":
        from bob_tui.cli.instances import list_instances, stop_instance

        return stop_instance(arguments.name) if arguments.action else list_instances()
    if arguments.log_level:
        from bob_tui.core.logs import start_log

        start_log(arguments.log_level)
    if arguments.command == "mcp":
        from bob_tui.cli.mcp import serve_mcp

        return serve_mcp(_workspace())
    if arguments.command == "local":
        from bob_tui.cli.terminal import has_terminal
        from bob_tui.cli.waiter import Waiter

        if has_terminal() and not arguments.no_chat:
            waiter = Waiter()  # the set-up may start threads
        from bob_tui.cli.local import prepare

        arguments.model = prepare(arguments.source, assume_yes=arguments.yes)
        if arguments.no_chat:
            return console.DONE
    if arguments.command == "secret":
        from bob_tui.cli.secret import secret

        return secret(arguments.action, getattr(arguments, "name", ""))
    if arguments.command == "config":
        from bob_tui.cli import config

        if arguments.action == "show":
            return config.show(_workspace(), arguments.model or "", as_trusted=arguments.trust)
        return config.import_from(arguments.file) if arguments.action == "import" else config.path()
    from bob_tui.actions import ACTIONS
    from bob_tui.core.options import SessionOptions

    options = SessionOptions(
        _workspace(),
        model=arguments.model or "",
        mode=arguments.mode,
        resume=arguments.resume or "",
        trust=arguments.trust,
        auto_approve=arguments.auto_approve,
        needs_profile=arguments.command in ("run", "review"),
        is_unattended=arguments.command == "run",
        max_rounds=getattr(arguments, "max_turns", None),
        max_cost=getattr(arguments, "max_cost", None),
        team_id=arguments.team_id or "",
        instance=arguments.instance_id or "",
        built_in_commands=frozenset(action.name for action in ACTIONS),
    )
    if arguments.command == "run":
        from bob_tui.cli.run import run

        return run(options, arguments.prompt, arguments.format)
    if arguments.command == "review":
        from bob_tui.cli.review import review
        from bob_tui.core.reviews import ReviewRequest

        refs = arguments.base or "", arguments.head or ""
        request = ReviewRequest(arguments.scope, tuple(arguments.paths), *refs)
        return review(options, request, arguments.format, arguments.fail_on)
    if arguments.command == "doctor":
        from bob_tui.cli.doctor import doctor

        return doctor(options)
    from bob_tui.cli.chat import chat

    return chat(
        options, starting_flags(arguments), waiter, is_plain=bool(arguments.plain), early=early
    )


def _workspace() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise UsageError("The current folder no longer exists; change to one that does.") from None
