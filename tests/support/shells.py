"""The terminal tools with real shells, called directly so that a test can stop or attend them."""

from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.model import Settings, TerminalSettings
from bob_tui.core.tools import execute
from bob_tui.core.tools.base import Context
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.terminals import Terminals

_TOOLS = {tool.name: tool for tool in execute.TOOLS}


class Shells:
    def __init__(self, root):
        self.root = root
        self.shell = ""
        self.shown = []
        self.overviews = []
        self.workspace = Workspace(root, Folders.locate(), root.parent / "output")
        self.terminals = Terminals(
            root,
            self.workspace.output_folder,
            lambda: self.overviews.append(self.terminals.overview()),
        )

    def propose(self, tool, /, **given):
        arguments = _TOOLS[tool].arguments(**given)
        context = Context(
            self.workspace,
            self.terminals,
            tracker=None,
            settings=Settings(terminal=TerminalSettings(shell=self.shell)),
            place=arguments.reach(self.workspace, self.terminals).place,
            may_quote=True,
            result_chars=5000,
            show_output=self.shown.append,
            publish=self.shown.append,
            memory=None,
            todos=None,
            spawn=None,
            library=None,
            access=None,
            plans=None,
            permit=None,
        )
        return _TOOLS[tool].propose(arguments, context)

    async def use(self, tool, /, **given):
        return (await self.propose(tool, **given).apply()).text

    async def run(self, command, **given):
        return await self.use("run_command", command=command, **given)

    async def output(self, command, **given):
        """Of a command that must succeed."""
        told = await self.run(command, **given)
        assert told.endswith("[exit code 0]"), told
        return told.removesuffix("[exit code 0]").removesuffix("\n")
