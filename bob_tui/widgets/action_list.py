"""A short list of actions to pick from."""

from rich.text import Text

from bob_tui.actions import ACTIONS, Action
from bob_tui.widgets import theme
from bob_tui.widgets.choice_list import ChoiceList
from bob_tui.widgets.render.layout import spread

_USAGE_WIDTH = max(len(action.usage) for action in ACTIONS) + 2


def describe(action: Action, width: int) -> Text:
    left = Text.assemble((action.usage.ljust(_USAGE_WIDTH), theme.accent), action.help)
    return spread(left, Text(action.key_label, theme.muted), width)


class ActionList(ChoiceList[Action]):
    def __init__(self) -> None:
        super().__init__(lambda action, width: describe(action, min(width, 78) - 1))
