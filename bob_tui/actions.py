"""The one table behind slash commands, keys, the palette and the help."""

import re
from collections.abc import Iterable

from bob_tui import keys
from bob_tui.core.errors import BobError
from bob_tui.core.frozen import frozen
from bob_tui.core.wording import meant_command

_rebound: dict[str, tuple[str, ...]] = {}
"""What `ui.keys` has changed. A process has one keyboard, so it has one such table."""


@frozen
class Action:
    """`ChatActions` carries it out in the method `action_<name>`."""

    name: str
    help: str
    key: str = ""
    """Its default keys, comma-separated. `keys` are those in force."""
    argument: str = ""

    @property
    def method(self) -> str:
        return self.name.replace("-", "_")

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.argument}".rstrip()

    @property
    def default_keys(self) -> tuple[str, ...]:
        return tuple(self.key.replace(",", " ").split())

    @property
    def keys(self) -> tuple[str, ...]:
        return _rebound.get(self.name, self.default_keys)

    @property
    def key_label(self) -> str:
        """Of its first key. Empty without one."""
        return keys.label(self.keys[0]) if self.keys else ""

    @property
    def key_labels(self) -> str:
        return ", ".join(dict.fromkeys(map(keys.label, self.keys)))

    @property
    def hint(self) -> str:
        """The shortest way to it: its key, or else its command."""
        return self.key_label or f"/{self.name}"


QUIT = Action("quit", "Leave BOB", "ctrl+q")
NEWEST = Action("newest", "Scroll to the newest message", "ctrl+end")
NEW_LINE = Action("newline", "Start a new line in the draft", "ctrl+j, shift+enter")
INTERRUPT = Action("interrupt", "Stop what BOB is doing", "escape")
ACTIONS = (
    Action("help", "Show keys and commands", "f1"),
    Action("mode", "Switch the mode", "shift+tab", "[agent|plan|ask]"),
    Action("auto-approve", "Turn auto-approve on or off", "ctrl+f"),
    Action("model", "Choose or add a model", argument="[profile]"),
    Action("prompt", "Choose a system prompt", argument="[name]"),
    Action("settings", "Change settings, profiles and prompts"),
    Action("theme", "Choose the colours", argument="[name]"),
    Action("mouse", "Let the terminal select text, or not", argument="[on|off]"),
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
    Action("skills", "List instructions, commands and skills"),
    Action("init", "Explore the project and write its memory"),
    Action("todos", "Show the todos and TASKS.md", "f3"),
    Action("agents", "Watch and cancel sub-agents", "f4"),
    Action("gate", "Have reviewers check each change first", argument="[on|off]"),
    Action("review", "Have reviewers look for faults", argument="[git|all|BRANCH] [PATH]"),
    Action("findings", "Fix or dismiss what reviews found", "f5"),
    Action("terminals", "Show and stop BOB's terminals"),
    Action("mcp", "Show and restart MCP servers"),
    Action("permissions", "List and revoke rules and grants"),
    Action("details", "Open tool output and reasoning", "ctrl+o"),
    NEWEST,
    Action("search", "Search this chat", "ctrl+s", "[words]"),
    Action("pane", "Move the focus to the next pane", "f6"),
    Action("sidebar", "Hide or show the side panes", "f8"),
    Action("copy", "Copy the last answer or a code block", argument="[all|number]"),
    Action("continue", "Go on with a stopped turn or open tasks"),
    INTERRUPT,
    NEW_LINE,
    Action("history", "Search your earlier prompts", "ctrl+r", "[words]"),
    Action("editor", "Write the draft in your own editor", "ctrl+g"),
    Action("queue", "Edit, move and remove queued messages"),
    Action("trust", "Trust this folder, or stop trusting it", argument="[on|off]"),
    Action("palette", "Search the commands", "ctrl+p"),
    Action("detach", "Leave, and let the work go on"),
    QUIT,
)

KEYS_ONLY = (Action("empty-auto-approve", "In an empty draft: auto-approve on or off", "alt+f"),)
"""They have no command, and whoever takes the key asks for `keys_of` them."""

_BINDABLE = {action.name: action for action in (*ACTIONS, *KEYS_ONLY)}
_SLASH_COMMAND = re.compile(r"/([A-Za-z-]+)(?:[ \t]+(.*))?")


# This and `starting_with` were released, and stay for the programs that call them.
def parse_slash(text: str) -> tuple[str, str] | None:
    """The command's name and argument. A path such as /etc/hosts is not a command."""
    match = _SLASH_COMMAND.fullmatch(text.strip())
    return (match[1].lower(), match[2] or "") if match else None


def find(name: str) -> Action | None:
    return next((action for action in ACTIONS if action.name == name), None)


def for_key(key: str) -> Action | None:
    return next((action for action in ACTIONS if key in action.keys), None)


def keys_of(name: str) -> tuple[str, ...]:
    return _BINDABLE[name].keys


def label(name: str) -> str:
    return _BINDABLE[name].key_label


def hint(name: str) -> str:
    return _BINDABLE[name].hint


def new_line_hint() -> str:
    return NEW_LINE.key_label or "\\ Enter"


def rebind(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Put `ui.keys` in force, and return its problems. A bad entry keeps its default."""
    wanted: dict[str, tuple[str, ...]] = {}
    problems = []
    for name, written in pairs:
        try:
            action = _named(name)
            if action.name in wanted:
                raise BobError(f"{action.name} is named twice")
            wanted[action.name] = _read_keys(action, written)
        except BobError as error:
            problems.append(f"ui.keys.{name.strip()} is ignored: {error}.")
    # An entry that is dropped gets its default back, which can clash with another entry.
    while clash := _find_clash(wanted):
        name, key, owner = clash
        del wanted[name]
        problems.append(
            f"ui.keys.{name} is ignored: {keys.label(key)} is the key of {owner}. "
            f'Give {owner} another key, or "" for none.'
        )
    _rebound.clear()
    _rebound.update(wanted)
    return problems


def _named(written: str) -> Action:
    letters = re.sub(r"[\s/_-]", "", written.lower())
    for action in _BINDABLE.values():
        if action.name.replace("-", "") == letters:
            return action
    advice = f"The nearest is {near}" if (near := nearest(letters)) else "/help lists them"
    raise BobError(f"there is no such command. {advice}")


def _read_keys(action: Action, written: str) -> tuple[str, ...]:
    listed = filter(str.strip, written.split(","))
    chosen = tuple(dict.fromkeys(key for each in listed for key in keys.parse(each)))
    if "escape" in chosen and action != INTERRUPT:
        raise BobError("Esc closes whatever is open")
    return chosen


def _find_clash(wanted: dict[str, tuple[str, ...]]) -> tuple[str, str, str] | None:
    """An entry, its key, and the action with the better right: by default, or by coming first."""
    owners = {
        key: action.name
        for action in _BINDABLE.values()
        for key in action.default_keys
        if key in wanted.get(action.name, action.default_keys)
    }
    for name, chosen in wanted.items():
        for key in chosen:
            if owners.setdefault(key, name) != name:
                return name, key, owners[key]
    return None


def nearest(name: str) -> str:
    names = [action.name for action in ACTIONS]
    return meant_command(name, names)


def starting_with(prefix: str) -> list[Action]:
    return [action for action in ACTIONS if action.name.startswith(prefix.lower())]


def search(words: str, among: Iterable[Action] = ACTIONS) -> list[Action]:
    wanted = words.lower().replace("/", " ").split()
    texts = ((each, f"{each.name} {each.help} {each.key_labels}".lower()) for each in among)
    found = [action for action, text in texts if all(word in text for word in wanted)]
    return sorted(found, key=lambda action: not action.name.startswith("".join(wanted)))
