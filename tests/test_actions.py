import pytest
from pydantic.alias_generators import to_camel

from bob_tui.actions import ACTIONS, parse_slash
from bob_tui.core.settings.model import Profile, Settings
from bob_tui.core.tools.catalogue import TOOLS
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


def test_the_docs_name_every_action_tool_and_setting(request):
    docs = "".join(page.read_text("utf-8") for page in request.config.rootpath.glob("docs/*.md"))
    names = [
        *(f"/{action.name}" for action in ACTIONS),
        *TOOLS,
        *map(to_camel, Profile.model_fields),
    ]
    for section, field in Settings.model_fields.items():
        inner = getattr(field.annotation, "model_fields", ())
        names += [f"{to_camel(section)}.{to_camel(name)}" for name in inner]
    assert [name for name in names if f"`{name}" not in docs] == []
