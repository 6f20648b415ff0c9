"""The command line."""

import argparse
import math
import re

from bob_tui import __version__
from bob_tui.core.state import MODES

DEFAULT_TASKS = 20
REVIEW_FORMATS = ("pretty", "json", "sarif", "markdown")
LOG_LEVELS = ("error", "warn", "info", "debug", "trace")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bob",
        description="A terminal coding agent that shows every change before it lands.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"bob {__version__}")
    parser.add_argument("--show-license", action="store_true", help="print the licence")
    parser.add_argument(
        "--list-tasks",
        nargs="?",
        const=DEFAULT_TASKS,
        type=_task_count,
        metavar="N|all",
        help=f"list this folder's saved sessions, newest first ({DEFAULT_TASKS} by default)",
    )
    parser.add_argument("--limit", type=_whole_number, metavar="N", help="list at most N sessions")
    _add_session_options(parser)
    _add_chat_options(parser, default=None)

    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    # Without SUPPRESS a command's defaults would overwrite options given before its name.
    shared = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    _add_session_options(shared)
    chat = commands.add_parser(
        "chat", parents=[shared], allow_abbrev=False, help="open the full-screen app (the default)"
    )
    _add_chat_options(chat, default=argparse.SUPPRESS)
    run = commands.add_parser(
        "run", parents=[shared], allow_abbrev=False, help="do one task without a screen"
    )
    run.add_argument("prompt", nargs="*", metavar="PROMPT", help="piped input is added to it")
    run.add_argument(
        "--format",
        type=str.lower,
        choices=("pretty", "json", "stream-json"),
        default="pretty",
        help="json prints the result alone, stream-json each event",
    )
    run.add_argument(
        "--max-turns", type=_whole_number, metavar="N", help="stop after N tool rounds"
    )
    run.add_argument("--max-cost", type=_amount, metavar="USD", help="stop once this is spent")
    about = "have the reviewers read changes or files, for CI and pull requests"
    review = commands.add_parser(
        "review", argument_default=argparse.SUPPRESS, allow_abbrev=False, help=about
    )
    _add_review(review)
    about = "list and stop the chats that run in the background"
    _add_instances(commands.add_parser("instances", allow_abbrev=False, help=about))
    about = "find, show and import settings"
    _add_config(commands.add_parser("config", allow_abbrev=False, help=about))
    _add_secret(commands.add_parser("secret", allow_abbrev=False, help="store and remove keys"))
    about = "run a model on this machine, with no account and no server"
    _add_local(commands.add_parser("local", parents=[shared], allow_abbrev=False, help=about))
    about = "offer this folder's files and commands to another program"
    _add_mcp(commands.add_parser("mcp", allow_abbrev=False, help=about))
    about = "check settings, model, keyring, proxy and terminal"
    doctor = commands.add_parser(
        "doctor", argument_default=argparse.SUPPRESS, allow_abbrev=False, help=about
    )
    _add_model_options(doctor)
    return parser


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = build_parser()
    arguments, rest = parser.parse_known_args(argv)
    # argparse takes only the first run of words when options stand between them.
    are_words = not any(word.startswith("-") for word in rest)
    if arguments.command == "run" and are_words:
        arguments.prompt += rest
    elif arguments.command == "review" and are_words:
        arguments.paths += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if arguments.limit and not arguments.list_tasks:
        parser.error("--limit goes with --list-tasks")
    if arguments.instance_id and arguments.command not in (None, "chat"):
        parser.error("--instance-id goes with bob chat")
    if arguments.plain and arguments.command not in (None, "chat"):
        parser.error("--plain goes with bob chat")
    is_for_session = arguments.resume or arguments.mode or arguments.auto_approve or arguments.trust
    if arguments.command == "mcp" and is_for_session:
        parser.error("bob mcp serve has no session or mode; the mcp.* settings say what it allows")
    if arguments.command == "review":
        if arguments.resume or arguments.mode or arguments.auto_approve:
            parser.error("--resume, --mode and --auto-approve go with bob chat and bob run")
        if "" in arguments.paths:
            parser.error("a PATH is empty; leave it out, or give . for the whole folder")
    return arguments


def starting_flags(arguments: argparse.Namespace) -> list[str]:
    """Those given that count only when a session starts."""
    names = ("resume", "trust", "auto_approve", "team_id", "log_level")
    given = {f"--{name.replace('_', '-')}": getattr(arguments, name) for name in names}
    return [flag if value is True else f"{flag} {value}" for flag, value in given.items() if value]


def _add_session_options(parser: argparse.ArgumentParser) -> None:
    _add_model_options(parser)
    parser.add_argument("--mode", type=str.lower, choices=MODES, help="plan and ask only read")
    parser.add_argument("--resume", metavar="ID|latest", help="go on with a saved session")
    parser.add_argument("--trust", action="store_true", help="trust this folder from now on")
    parser.add_argument(
        "--auto-approve",
        action="store_true",
        help="run edits and commands without asking, in a trusted folder",
    )


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="PROFILE", help="the model profile to use")
    parser.add_argument("--team-id", type=_team_id, metavar="ID", help="send this with requests")
    parser.add_argument("--log-level", type=str.lower, choices=LOG_LEVELS, help="write a log")


def _add_review(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", default=[], metavar="PATH", help="only these files and folders")
    scopes = parser.add_mutually_exclusive_group()
    for name, about in (("git", "changes (the default in a repository)"), ("all", "source files")):
        scopes.add_argument(
            f"--{name}", dest="scope", action="store_const", const=name, default="", help=about
        )
    about = "review what has changed since the merge base with REF"
    add("--base", type=_ref, default=None, metavar="REF", help=about)
    about = "review this commit or branch, without a checkout"
    add("--head", type=_ref, default=None, metavar="REF", help=about)
    add("--format", type=str.lower, choices=REVIEW_FORMATS, default="pretty", help="of the report")
    about = "exit with 3 if an open finding is this bad or worse"
    add("--fail-on", type=str.lower, choices=("error", "warning", "info"), default=None, help=about)
    add("--trust", action="store_true", help="trust this folder from now on")
    _add_model_options(parser)


def _add_chat_options(parser: argparse.ArgumentParser, default: str | None) -> None:
    about = "chat line by line, for screen readers and dumb terminals"
    parser.add_argument("--plain", action="store_true", default=default, help=about)
    parser.add_argument(
        "--instance-id",
        type=_instance_name,
        default=default,
        metavar="ID",
        help="attach to this background instance, or start it",
    )


def _add_instances(parser: argparse.ArgumentParser) -> None:
    stop = parser.add_subparsers(dest="action").add_parser("stop", help="end one; its chat is kept")
    stop.add_argument("name", type=_instance_name, metavar="ID", help="as bob instances lists it")


def _add_config(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("path", help="print where your config.toml is, or would be")
    about = "list each setting's value and where it came from, with secrets hidden"
    show = actions.add_parser(
        "show", argument_default=argparse.SUPPRESS, allow_abbrev=False, help=about
    )
    show.add_argument("--model", metavar="PROFILE", help="as with this flag on a chat")
    show.add_argument("--trust", action="store_true", help="as if this folder were trusted")
    about = "take over the bob.* settings and keys of VS Code; your own are kept"
    actions.add_parser("import", help=about).add_argument(
        "file", nargs="?", metavar="FILE", help="a settings.json; by default, VS Code's own"
    )


def _add_secret(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    store = actions.add_parser("set", help="store a key, typed at a prompt or piped in")
    about = "the profile, backlog connection or search provider that uses it"
    store.add_argument("name", metavar="NAME", help=about)
    actions.add_parser("list", help="list the stored keys' names and places")
    remove = actions.add_parser("rm", help="remove a key")
    remove.add_argument("name", metavar="NAME", help="as bob secret list shows it")


def _add_mcp(parser: argparse.ArgumentParser) -> None:
    parser.add_subparsers(dest="action", required=True).add_parser(
        "serve",
        help="run the MCP server on stdio",
        description="Offer the current folder to an MCP client, on stdio. The mcp.* settings in "
        "your own config.toml say what it may reach and run.",
    )


def _add_local(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        nargs="?",
        default="",
        metavar="GGUF",
        help="a .gguf file, or a Hugging Face repository as OWNER/NAME[:QUANT]",
    )
    parser.add_argument("--yes", action="store_true", help="install and download without asking")
    parser.add_argument("--no-chat", action="store_true", help="set up only; do not open the chat")


def _instance_name(text: str) -> str:
    """It names files, and some disks do not tell letter case apart."""
    if not re.fullmatch(r"\w[\w.-]{0,39}", text.strip(), re.ASCII):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a name of 1 to 40 letters (a-z), digits, dots, dashes and "
            "underscores, with no dot or dash first"
        )
    return text.strip().lower()


def _ref(text: str) -> str:
    """An unset variable in a script must not turn into a review of nothing."""
    if not text.strip():
        raise argparse.ArgumentTypeError("it is empty; name a branch, a tag or a commit")
    return text.strip()


def _team_id(text: str) -> str:
    if not (text.strip().isascii() and text.strip().isprintable()):
        raise argparse.ArgumentTypeError(f"{text!r} holds characters that no header can carry")
    return text.strip()


def _whole_number(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _task_count(text: str) -> float:
    return math.inf if text.lower() == "all" else _whole_number(text)


def _amount(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not an amount above 0, such as 0.50")
