"""The one table behind slash commands, keys, the palette and the help."""

import difflib
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Action:
    """`ChatActions` carries it out in the method `action_<name>`."""

    name: str
    help: str
    key: str = ""
    argument: str = ""

    @property
    def method(self) -> str:
        return self.name.replace("-", "_")

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.argument}".rstrip()

    @property
    def key_label(self) -> str:
        return self.key.title()


QUIT = Action("quit", "Leave BOB", "ctrl+q")
NEWEST = Action("newest", "Scroll to the newest message", "ctrl+end")
ACTIONS = (
    Action("help", "Show keys and commands", "f1"),
    Action("mode", "Switch to a mode, or to the next", "shift+tab", "[agent|plan|ask]"),
    Action("auto-approve", "Turn auto-approve on or off", "ctrl+f"),
    Action("model", "Choose or add a model", argument="[profile]"),
    Action("prompt", "Choose a system prompt", argument="[name]"),
    Action("settings", "Change settings, profiles and prompts"),
    Action("key", "Set the API key of the model in use"),
    Action("changes", "Accept or revert what BOB changed", "f2"),
    Action("undo", "Take back the last turn"),
    Action("rewind", "Take back all since an earlier prompt"),
    Action("redo", "Restore what was taken back"),
    Action("new", "Start another chat, and keep this one"),
    Action("clear", "Empty this conversation"),
    Action("sessions", "Find, open, rename and delete chats", argument="[words]"),
    Action("rename", "Give this chat a title", argument="[title]"),
    Action("delete", "Delete this chat"),
    Action("export", "Save this chat as Markdown or JSON", argument="[md|json|file]"),
    Action("context", "Show what fills the model's window"),
    Action("compact", "Summarise the chat to free the window", argument="[what to keep]"),
    Action("memory", "Show and edit the project's memory", argument="[file]"),
    Action("init", "Explore the project and write its memory"),
    Action("todos", "Show the todos and TASKS.md", "f3"),
    Action("agents", "Watch and cancel sub-agents", "f4"),
    Action("gate", "Have reviewers check each change first", argument="[on|off]"),
    Action("review", "Have reviewers look for faults", argument="[git|all|BRANCH] [PATH]"),
    Action("findings", "Fix or dismiss what reviews found", "f5"),
    Action("terminals", "Show and stop BOB's terminals"),
    Action("permissions", "List and revoke rules and grants"),
    Action("details", "Open tool output and reasoning", "ctrl+o"),
    NEWEST,
    Action("copy", "Copy the selection or the last answer"),
    Action("continue", "Go on with a stopped turn or open tasks"),
    Action("interrupt", "Stop what BOB is doing", "escape"),
    Action("trust", "Trust this folder, or stop trusting it", argument="[on|off]"),
    Action("palette", "Search the commands", "ctrl+p"),
    Action("detach", "Leave, and let the work go on"),
    QUIT,
)

_SLASH_COMMAND = re.compile(r"/([A-Za-z-]+)(?:[ \t]+(.*))?")


def parse_slash(text: str) -> tuple[str, str] | None:
    """The command's name and argument. A path such as /etc/hosts is not a command."""
    match = _SLASH_COMMAND.fullmatch(text.strip())
    return (match[1].lower(), match[2] or "") if match else None


def find(name: str) -> Action | None:
    return next((action for action in ACTIONS if action.name == name), None)


def for_key(key: str) -> Action | None:
    return next((action for action in ACTIONS if key and action.key == key), None)


def nearest(name: str) -> str:
    names = [action.name for action in ACTIONS]
    return next(iter(difflib.get_close_matches(name, names, n=1, cutoff=0.65)), "")


def starting_with(prefix: str) -> list[Action]:
    return [action for action in ACTIONS if action.name.startswith(prefix.lower())]


def search(words: str) -> list[Action]:
    wanted = words.lower().replace("/", " ").split()
    found = [a for a in ACTIONS if all(word in f"{a.name} {a.help}".lower() for word in wanted)]
    return sorted(found, key=lambda action: not action.name.startswith("".join(wanted)))
