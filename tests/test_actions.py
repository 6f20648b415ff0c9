import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui import actions, keys
from bob_tui.actions import ACTIONS, parse_slash
from bob_tui.screens.chat_actions import ChatActions
from bob_tui.screens.drafting import Drafting
from bob_tui.screens.looks import Looks
from bob_tui.screens.navigation import Navigation


@pytest.mark.parametrize("action", ACTIONS, ids=lambda action: action.name)
def test_each_action_has_a_method(action):
    owners = (Navigation, ChatActions, Looks, Drafting)
    assert sum(f"action_{action.method}" in vars(owner) for owner in owners) == 1


@pytest.mark.parametrize(
    ("text", "parsed"),
    [(" /Mode  ask ", ("mode", "ask")), ("/etc/hosts", None), ("/a.py is broken", None)],
)
def test_a_path_is_not_a_command(text, parsed):
    assert parse_slash(text) == parsed


def test_each_default_key_is_free_and_could_be_chosen_on_a_german_keyboard_in_tmux():
    defaults = [key for action in (*ACTIONS, *actions.KEYS_ONLY) for key in action.default_keys]
    assert len(defaults) == len(set(defaults))
    assert [key for key in defaults if keys.parse(key) != (key,) or key == "ctrl+b"] == []


@pytest.fixture
def rebind():
    yield lambda **entries: actions.rebind(entries.items())
    actions.rebind(())


@pytest.mark.parametrize(
    ("written", "bound"),
    [
        *(
            (text, ("ctrl+k",))
            for text in ("Ctrl+K", "ctrl-k", " CTRL + k ", "^K", "C-k", "Strg+K")
        ),
        ("F7", ("f7",)),
        ("f7, Alt+K,,f7", ("f7", "alt+k")),
        ("Shift+Ctrl+Page Up", ("ctrl+shift+pageup",)),
        ("Ctrl+Space", ("ctrl+space", "ctrl+@")),
        (" ", ()),
    ],
)
def test_keys_are_taken_as_people_write_them(rebind, written, bound):
    assert rebind(**{"Auto_Approve ": written}) == []
    assert actions.keys_of("auto-approve") == bound
    assert actions.for_key("ctrl+f") is None


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        *((key, "typing") for key in ("k", "Shift+K", "ö", "?", "Enter", "Space", "Up", "Del")),
        ("Ctrl+Alt+Q", "AltGr"),
        ("Ctrl+H", "Backspace"),
        ("Ctrl+C", "quits"),
        ("Ctrl+1", "does not arrive"),
        ("Esc", "closes"),
        *((key, "not a key") for key in ("Ctrl+", "Hyper+K", "F99", "Ctrl+]", "F7 F9")),
        ("F7, F2", "F2 is the key of changes"),
    ],
)
def test_a_bad_entry_is_named_and_keeps_its_default(rebind, written, reason):
    [problem] = rebind(help=written, todos="F9")
    assert problem.startswith("ui.keys.help ")
    assert reason in problem
    assert (actions.hint("help"), actions.hint("todos")) == ("F1", "F9")


def test_keys_can_be_swapped_but_a_refusal_can_undo_the_swap(rebind):
    assert rebind(help="F2", changes="F1") == []
    assert actions.for_key("f1").name == "changes"
    assert len(rebind(help="F2", changes="F3")) == 2
    assert actions.for_key("f1").name == "help"
    assert "The nearest is help" in rebind(hlep="F7")[0]


_NAMES = st.sampled_from([action.name for action in ACTIONS[:12]])
_WRITTEN = st.sampled_from(["F1", "F2", "F7", "F7, F2", "ctrl+f", "shift+tab", ""]) | st.text()


@given(st.lists(st.tuples(_NAMES, _WRITTEN)))
def test_no_setting_gives_one_key_to_two_actions(pairs):
    try:
        actions.rebind(pairs)
        bound = [key for action in ACTIONS for key in action.keys]
    finally:
        actions.rebind(())
    assert len(bound) == len(set(bound))
