"""The tool that loads a skill."""

import threading

from bob_tui.core.tools.base import Arguments, Context, Outcome, Tool, acts
from bob_tui.core.wording import count


class UseSkill(Arguments):
    name: str

    def subject(self) -> str:
        return self.name


def use_skill(arguments: UseSkill, context: Context, _: threading.Event) -> Outcome:
    text = context.library.skill_for_model(arguments.name, context.result_chars)
    return Outcome(text, count(text.count("\n") + 1, "line"))


TOOLS = (
    Tool(
        "use_skill",
        "Skill",
        "skill",
        "Load a skill's instructions, by its name in the list of skills.",
        UseSkill,
        acts(use_skill),
        reads=True,
    ),
)
